"""Tokens cut at their hyphens, so that a term can be found in "aspirin-induced"."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.text.characters import HYPHEN, Text
from kpe_spark.text.spans import Spans
from kpe_spark.text.tokens import (
    IN_HASHTAG,
    LINK,
    LONGEST_WORD,
    NUMBER,
    OPENS_HASHTAG,
    OPENS_SENTENCE,
    PUNCTUATION,
    WORD,
    Tokens,
)
from kpe_spark.text.words import Words, WordTable

# What stands before a piece. No term goes across a BREAK.
SPACE, HYPHENED, SAME_HASHTAG, BREAK = range(4)


class Pieces(NamedTuple):
    """Piece `p` is part of token `token_of[p]`, and is row `ids[p]` of `words`.

    `tokens` has a row a piece. Links and mentions have no pieces.
    """

    tokens: Tokens
    token_of: np.ndarray
    gaps: np.ndarray
    ids: np.ndarray
    words: Words


def pieces_of(text: Text, tokens: Tokens, table: WordTable) -> Pieces:
    pieces, token_of, gaps = _cut(text, tokens)
    ids = table.identify(text, pieces)
    return Pieces(pieces, token_of, gaps, ids, table.words())


@step
def _gap_before(text: Text, tokens: Tokens, token: int) -> int:
    flags, before = tokens.flags[token], token - 1
    # A full stop has a piece, which a term may hold too. A line break has none.
    if flags & OPENS_SENTENCE and tokens.kinds[before] != PUNCTUATION:
        return BREAK
    if flags & OPENS_HASHTAG:
        return BREAK if tokens.flags[before] & IN_HASHTAG else SPACE
    if flags & IN_HASHTAG:
        return SAME_HASHTAG
    return HYPHENED if _is_joiner(text, tokens, before) else SPACE


@step
def _is_joiner(text: Text, tokens: Tokens, token: int) -> bool:
    """A hyphen or an underscore that is a token, though it has no space on either side."""
    start, end = tokens.starts[token], tokens.ends[token]
    if tokens.kinds[token] != PUNCTUATION or token == 0 or token + 1 == len(tokens.starts):
        return False
    touches = tokens.ends[token - 1] == start and tokens.starts[token + 1] == end
    is_double = text.data[start] == text.data[start + 1]
    return touches and not is_double and _is_joining(text, start)


@step
def _is_joining(text: Text, at: int) -> bool:
    return text.classes[at] == HYPHEN or text.data[at] == ord("_")


@kernel
def _cut(text: Text, tokens: Tokens) -> tuple[Tokens, np.ndarray, np.ndarray]:
    most = len(text.data)
    starts, ends = np.empty(most, np.int32), np.empty(most, np.int32)
    token_of, gaps = np.empty(most, np.int32), np.empty(most, np.uint8)
    offsets = np.zeros(len(tokens.offsets), np.int32)
    count = 0
    for passage in range(len(offsets) - 1):
        is_broken = True
        for token in range(tokens.offsets[passage], tokens.offsets[passage + 1]):
            start, end, kind = tokens.starts[token], tokens.ends[token], tokens.kinds[token]
            if kind >= LINK or end - start > LONGEST_WORD:
                is_broken = True
                continue
            if _is_joiner(text, tokens, token):
                continue
            gap = BREAK if is_broken else _gap_before(text, tokens, token)
            for at in range(start + 1, end - 1 if kind in (WORD, NUMBER) else start):
                if _is_joining(text, at):
                    if at > start:
                        starts[count], ends[count] = start, at
                        token_of[count], gaps[count] = token, gap
                        count += 1
                    start, gap = at + 1, HYPHENED
            starts[count], ends[count], token_of[count], gaps[count] = start, end, token, gap
            count, is_broken = count + 1, False
        offsets[passage + 1] = count
    # As words, long numbers and symbols get entries of their own in the word table.
    kinds, flags = np.full(count, WORD, np.uint8), tokens.flags[token_of[:count]]
    pieces = Tokens(starts[:count], ends[:count], kinds, flags, offsets)
    return pieces, token_of[:count], gaps[:count]


@kernel
def as_tokens(tokens: Tokens, pieces: Pieces, spans: Spans) -> tuple[Tokens, Spans]:
    """The tokens that some spans of pieces cover, trimmed to them, and the spans among those."""
    firsts, lasts = pieces.token_of[spans.starts], pieces.token_of[spans.ends - 1]
    ends = np.cumsum(lasts - firsts + 1).astype(np.int32)
    starts = (ends - (lasts - firsts + 1)).astype(np.int32)
    covered = np.empty(ends[-1] if len(ends) else 0, np.int32)
    for span in range(len(starts)):
        for at in range(starts[span], ends[span]):
            covered[at] = firsts[span] + at - starts[span]
    first_bytes, last_bytes = tokens.starts[covered], tokens.ends[covered]
    for span in range(len(starts)):
        first_bytes[starts[span]] = pieces.tokens.starts[spans.starts[span]]
        last_bytes[ends[span] - 1] = pieces.tokens.ends[spans.ends[span] - 1]
    kinds = np.full(len(covered), WORD, np.uint8)
    trimmed = Tokens(first_bytes, last_bytes, kinds, tokens.flags[covered], spans.offsets)
    return trimmed, Spans(starts, ends, spans.offsets)
