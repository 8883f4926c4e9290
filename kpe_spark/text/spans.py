"""Runs of tokens, and their keys and wording."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.groups import Groups, group_by_document
from kpe_spark.columnar.hashing import SEED, add_byte, add_bytes, finish
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.strings import Strings, copy_bytes
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.tokens import IN_HASHTAG, Tokens

_SPACE = ord(" ")


class Spans(NamedTuple):
    """Span `s` is the tokens `starts[s]:ends[s]`. Document `d` has `offsets[d]:offsets[d + 1]`."""

    starts: np.ndarray
    ends: np.ndarray
    offsets: np.ndarray


class Phrases(NamedTuple):
    """Each document's distinct spans by key: where each first stands, and how often."""

    spans: Spans
    key_hashes: np.ndarray
    counts: np.ndarray


class Spelling(NamedTuple):
    """What it takes to spell a span: the batch's bytes and tokens, and each token's word."""

    data: np.ndarray
    tokens: Tokens
    ids: np.ndarray
    keys: Strings


def spelling_of(batch: Analysis) -> Spelling:
    return Spelling(batch.text.data, batch.tokens, batch.ids, batch.words.keys)


def distinct(batch: Analysis, spans: Spans) -> tuple[Phrases, Groups]:
    """The phrases, and which of them each span is."""
    hashes = hash_keys(spelling_of(batch), spans)
    groups = group_by_document(hashes, spans.offsets)
    firsts = Spans(spans.starts.take(groups.first), spans.ends.take(groups.first), groups.offsets)
    return Phrases(firsts, hashes.take(groups.first), groups.counts), groups


@step
def _spaced(tokens: Tokens, token: int) -> bool:
    return tokens.starts[token] > tokens.ends[token - 1] or tokens.flags[token] & IN_HASHTAG != 0


@step
def key_range(spelling: Spelling, token: int) -> tuple[int, int]:
    word = np.uint32(spelling.ids[token])
    return spelling.keys.offsets[word], spelling.keys.offsets[word + 1]


@kernel
def hash_keys(spelling: Spelling, spans: Spans) -> np.ndarray:
    """The same hashes as the spelt keys would have."""
    hashes = np.empty(len(spans.starts), np.uint64)
    state, reached = SEED, -1
    for span in range(len(hashes)):
        start, end = spans.starts[span], spans.ends[span]
        if span == 0 or start != spans.starts[span - 1] or end < reached:
            state, reached = SEED, start
        for token in range(reached, end):
            if token > start and _spaced(spelling.tokens, token):
                state = add_byte(state, _SPACE)
            first, last = key_range(spelling, token)
            state = add_bytes(state, spelling.keys.data, first, last)
        hashes[span], reached = finish(state), end
    return hashes


@step
def _byte_range(spelling: Spelling, token: int, as_key: bool) -> tuple[int, int]:
    if as_key:
        return key_range(spelling, token)
    return spelling.tokens.starts[token], spelling.tokens.ends[token]


@kernel
def spell(spelling: Spelling, spans: Spans, as_key: bool) -> Strings:
    """Each span's key, or its words as written, with single spaces between them."""
    data = spelling.keys.data if as_key else spelling.data
    size = 0
    for span in range(len(spans.starts)):
        for token in range(spans.starts[span], spans.ends[span]):
            first, last = _byte_range(spelling, token, as_key)
            size += last - first + 1
    spelt = np.empty(size, np.uint8)
    offsets = np.zeros(len(spans.starts) + 1, np.int32)
    at = 0
    for span in range(len(spans.starts)):
        for token in range(spans.starts[span], spans.ends[span]):
            if token > spans.starts[span] and _spaced(spelling.tokens, token):
                spelt[at] = _SPACE
                at += 1
            first, last = _byte_range(spelling, token, as_key)
            at = copy_bytes(data, first, last, spelt, at)
        offsets[span + 1] = at
    return Strings(spelt[:at], offsets)
