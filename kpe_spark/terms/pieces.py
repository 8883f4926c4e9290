"""Tokens cut at their hyphens, so that a term can be found in "aspirin-induced"."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kpe_spark.columnar import strings
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.terms.clues import describe_clues
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.characters import HYPHEN, Text, classify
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
from kpe_spark.text.words import STAND_INS, Words, WordTable

# What stands before a piece. No term goes across a BREAK.
SPACE, HYPHENED, SAME_HASHTAG, BREAK = range(4)

_BATCH_WORDINGS = 10_000
# Twitter and Reddit write AT&T as AT&amp;T. Product lists have the marks that posts leave off.
_ESCAPED_AND, _REGISTERED, _TM = (
    np.frombuffer(sign.encode(), np.uint8) for sign in ("&amp;", "®", "™")
)


class Pieces(NamedTuple):
    """Piece `p` has `clues[ids[p]]`. Passage `s` has pieces `offsets[s]:offsets[s + 1]`."""

    clues: np.ndarray
    ids: np.ndarray
    gaps: np.ndarray
    in_hashtag: np.ndarray
    offsets: np.ndarray


class Cuts(NamedTuple):
    """Piece `p` is bytes `starts[p]:ends[p]`, in token `token_of[p]`. A link is a break."""

    starts: np.ndarray
    ends: np.ndarray
    token_of: np.ndarray
    is_whole: np.ndarray
    gaps: np.ndarray
    offsets: np.ndarray


def pieces_of_batch(
    batch: Analysis, cuts: Cuts, spare: WordTable, describe: Callable[[Words], np.ndarray]
) -> Pieces:
    """The pieces that the batch's table has no entry for go in `spare`, to keep that one small."""
    ids = batch.ids.take(cuts.token_of)
    odd = np.flatnonzero(~cuts.is_whole | (ids < len(STAND_INS)))
    odd_ids = identify(batch.text, cuts.starts.take(odd), cuts.ends.take(odd), spare)
    clues = batch.table.derive(describe).take(ids)
    clues[odd] = spare.derive(describe).take(odd_ids)
    in_hashtag = batch.tokens.flags.take(cuts.token_of) & IN_HASHTAG > 0
    return Pieces(clues, np.arange(len(ids), dtype=np.int32), cuts.gaps, in_hashtag, cuts.offsets)


def pieces_of_list(wordings: pa.StringArray, table: WordTable) -> Pieces:
    """A passage a wording."""
    ids, gaps, lengths = [], [], [np.zeros(1, np.int32)]
    for first in range(0, len(wordings), _BATCH_WORDINGS):
        text = classify(strings.from_arrow(wordings.slice(first, _BATCH_WORDINGS)))
        cuts = cut(text, table.tokenise(text))
        ids.append(identify(text, cuts.starts, cuts.ends, table))
        gaps.append(cuts.gaps.copy())
        lengths.append(np.diff(cuts.offsets))
    every_gap, offsets = np.concatenate(gaps), np.concatenate(lengths).cumsum(dtype=np.int32)
    clues = describe_clues(table.words())
    return Pieces(clues, np.concatenate(ids), every_gap, np.zeros(len(every_gap), bool), offsets)


def identify(text: Text, starts: np.ndarray, ends: np.ndarray, table: WordTable) -> np.ndarray:
    """As words, even long numbers and symbols get entries of their own."""
    kinds, flags = np.full(len(starts), WORD, np.uint8), np.zeros(len(starts), np.uint8)
    return table.identify(text, Tokens(starts, ends, kinds, flags, np.zeros(1, np.int32)))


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


@step
def _is_sign(text: Text, start: int, end: int, sign: np.ndarray) -> bool:
    same = end - start == len(sign)
    for at in range(len(sign) if same else 0):
        same &= text.data[start + at] == sign[at]
    return same


@kernel
def cut(text: Text, tokens: Tokens) -> Cuts:
    most = len(text.data)
    starts, ends = np.empty(most, np.int32), np.empty(most, np.int32)
    token_of, gaps = np.empty(most, np.int32), np.empty(most, np.uint8)
    offsets = np.zeros(len(tokens.offsets), np.int32)
    count = 0
    for passage in range(len(offsets) - 1):
        is_broken = True
        for token in range(tokens.offsets[passage], tokens.offsets[passage + 1]):
            start, end, kind = tokens.starts[token], tokens.ends[token], tokens.kinds[token]
            if _is_sign(text, start, end, _ESCAPED_AND):
                end = start + 1
            elif kind >= LINK or end - start > LONGEST_WORD:
                is_broken = True
                continue
            is_mark = _is_sign(text, start, end, _REGISTERED) or _is_sign(text, start, end, _TM)
            if is_mark or _is_joiner(text, tokens, token):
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
    is_whole = np.empty(count, np.bool_)
    for piece, token in enumerate(token_of[:count]):
        is_whole[piece] = ends[piece] - starts[piece] == tokens.ends[token] - tokens.starts[token]
    return Cuts(starts[:count], ends[:count], token_of[:count], is_whole, gaps[:count], offsets)


@kernel
def as_tokens(tokens: Tokens, cuts: Cuts, spans: Spans) -> tuple[Tokens, Spans]:
    """The tokens that some spans of pieces cover, trimmed to them, and the spans among those."""
    firsts, lasts = cuts.token_of[spans.starts], cuts.token_of[spans.ends - 1]
    ends = np.cumsum(lasts - firsts + 1).astype(np.int32)
    starts = (ends - (lasts - firsts + 1)).astype(np.int32)
    covered = np.empty(ends[-1] if len(ends) else 0, np.int32)
    for span in range(len(starts)):
        for at in range(starts[span], ends[span]):
            covered[at] = firsts[span] + at - starts[span]
    first_bytes, last_bytes = tokens.starts[covered], tokens.ends[covered]
    for span in range(len(starts)):
        first_bytes[starts[span]] = cuts.starts[spans.starts[span]]
        last_bytes[ends[span] - 1] = cuts.ends[spans.ends[span] - 1]
    kinds, flags = tokens.kinds[covered], tokens.flags[covered]
    trimmed = Tokens(first_bytes, last_bytes, kinds, flags, spans.offsets)
    return trimmed, Spans(starts, ends, spans.offsets)
