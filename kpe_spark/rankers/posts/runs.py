"""A post's runs of words, each under a hash of its letters alone.

So "climate change", #ClimateChange and "climate-change" are one phrase to the model's counts.
"""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.hashing import finish
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.roles import hashtag_end
from kpe_spark.text.spans import Spans
from kpe_spark.text.tokens import IN_HASHTAG, NUMBER, OPENS_SENTENCE, WORD, Tokens
from kpe_spark.text.words import Words

LONGEST_RUN = 6
_BASE = np.uint64(0x9E3779B97F4A7C15)
_SIGNS = np.isin(np.arange(256), list(b"-_.'"))


class Runs(NamedTuple):
    """By start, then end. A hashtag is one run, and part of no other.

    Passage `p` may close with hashtags that are no part of a sentence: from token `tails[p]` on.
    """

    spans: Spans
    hashes: np.ndarray
    tails: np.ndarray


def find_runs(batch: Analysis) -> Runs:
    letters = batch.table.derive(_letter_hashes)
    return _find(batch.tokens, batch.passages.offsets, batch.ids, letters)


@kernel
def _letter_hashes(words: Words) -> np.ndarray:
    """Each word's polynomial and the power that follows it, from which runs' hashes are made."""
    data, offsets = words.lower
    hashes = np.empty((len(offsets) - 1, 2), np.uint64)
    for word in range(len(hashes)):
        value, power = np.uint64(0), np.uint64(1)
        for at in range(offsets[word], offsets[word + 1]):
            if not _SIGNS[data[at]]:
                value, power = value * _BASE + np.uint64(data[at]), power * _BASE
        hashes[word, 0], hashes[word, 1] = value, power
    return hashes


@step
def _is_plain_word(tokens: Tokens, token: int) -> bool:
    kind = tokens.kinds[token]
    return ((kind == WORD) | (kind == NUMBER)) & (tokens.flags[token] & IN_HASHTAG == 0)


@step
def _tail(tokens: Tokens, first: int, end: int) -> int:
    tail = end
    while end > first and not _is_plain_word(tokens, end - 1):
        end -= 1
        tail = end if tokens.flags[end] & IN_HASHTAG else tail
    return tail


@step
def _extend(state: np.uint64, letters: np.ndarray, word: int) -> np.uint64:
    return state * letters[np.uint32(word), 1] + letters[np.uint32(word), 0]


@kernel
def _find(tokens: Tokens, documents: np.ndarray, ids: np.ndarray, letters: np.ndarray) -> Runs:
    most = len(ids) * LONGEST_RUN
    starts, ends = np.empty(most, np.int32), np.empty(most, np.int32)
    hashes = np.empty(most, np.uint64)
    offsets = np.zeros(len(tokens.offsets), np.int32)
    tails = np.empty(len(offsets) - 1, np.int32)
    count = np.uint32(0)
    for passage in range(len(tails)):
        start, last = int(tokens.offsets[passage]), int(tokens.offsets[passage + 1])
        tails[passage] = _tail(tokens, start, last)
        while start < last:
            state, end = np.uint64(0), start
            if tokens.flags[start] & IN_HASHTAG:
                end = hashtag_end(tokens.flags, start)
                for token in range(start, end):
                    state = _extend(state, letters, ids[token])
                starts[count], ends[count], hashes[count] = start, end, finish(state)
                start, count = end, np.uint32(count + 1)
                continue
            while end < min(last, start + LONGEST_RUN) and _is_plain_word(tokens, end):
                if end > start and tokens.flags[end] & OPENS_SENTENCE:
                    break
                state, end = _extend(state, letters, ids[end]), end + 1
                starts[count], ends[count], hashes[count] = start, end, finish(state)
                count = np.uint32(count + 1)
            start += 1
        offsets[passage + 1] = count
    return Runs(Spans(starts[:count], ends[:count], offsets[documents]), hashes[:count], tails)
