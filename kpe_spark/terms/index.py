"""Finding a list's wordings in a text, with one hash table whatever the list's length.

A run of pieces is hashed by its keys, in three ways:

    OPEN      a hyphen is a space: "x-ray" is "x ray"
    CLOSED    hyphens, dots and possessives are nothing: "e-mail" is "email"
    HASHTAG   spaces are nothing too, which only a hashtag may use: #lungcancer

No way has a space between a letter and a digit, or beside a sign: "B 12" is "B12". The table also
holds each wording's beginnings, so that the search from most words ends at the first look.
"""

from typing import Any, NamedTuple

import numpy as np

from kpe_spark.columnar.hashing import NO_HASH, finish, table_size
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.terms.clues import BASE, DIGIT, SIGN
from kpe_spark.terms.pieces import BREAK, HYPHENED, SAME_HASHTAG, Pieces
from kpe_spark.text.spans import Spans

OPEN, CLOSED, HASHTAG, _BY_SPELLING, _BY_KEY = range(5)
_NONE = -1
_SLOT = np.dtype([("hash", np.uint64), ("wording", np.int32), ("begins", bool)], align=True)


class Index(NamedTuple):
    """A slot holds the hash of a wording, of the beginning of longer ones, or of both.

    `sieve` has a bit for each hash, and is small enough to stay in the processor's cache.
    A wording is `contested` if another term has one with the same keys.
    """

    slots: np.ndarray
    sieve: np.ndarray
    contested: np.ndarray
    in_capitals: np.ndarray
    longest: int  # no match has more pieces


class Matches(NamedTuple):
    """Spans of pieces by start, and then by length, with the wording that each is."""

    spans: Spans
    wordings: np.ndarray


def build_index(pieces: Pieces, terms: np.ndarray, longest: int) -> Index:
    """`pieces` has a passage for each wording, and `terms` says which term each stands for."""
    hashes, wordings = _entries(pieces)
    slots = np.zeros(_slots_for(len(hashes)), _SLOT)
    contested, in_capitals = np.zeros((2, len(terms)), bool)
    index = Index(slots, np.zeros(len(slots) // 4, np.uint8), contested, in_capitals, longest)
    _fill(index, pieces, terms, hashes, wordings)
    return index


@kernel
def _slots_for(entries: int) -> int:
    """A wording has two entries at least, and gains two if it is contested."""
    return table_size(entries + 1)


@step
def _seed(way: int) -> np.uint64:
    """OPEN and CLOSED share a seed, since either may match the other."""
    return np.uint64(max(way, CLOSED))


@step
def _is_spaced(last_kind: int, clue: Any, gap: int, way: int) -> bool:
    if last_kind == SIGN or last_kind != clue.first_kind:
        return False
    return last_kind == DIGIT or way == OPEN or (way == CLOSED and gap != HYPHENED)


@step
def _add_space(state: np.uint64) -> np.uint64:
    return state * BASE + np.uint64(ord(" "))


@step
def _add_key(state: np.uint64, clue: Any, way: int) -> tuple[np.uint64, int]:
    """The new state, and the kind of its last byte."""
    if way == OPEN:
        return state * clue.scale + clue.hash, clue.last_kind
    return state * clue.closed_scale + clue.closed_hash, clue.closed_last_kind


@step
def _hash_closely(pieces: Pieces, start: int, end: int, way: int) -> np.uint64:
    """For contested wordings: CAT is not "cat", and `_BY_SPELLING`, "Windows" is not "window"."""
    state = _seed(way)
    for piece in range(start, end):
        clue = pieces.clues[pieces.ids[piece]]
        word = clue.spelling if way == _BY_SPELLING else clue.hash
        state = finish(state * BASE + word) + np.uint64(clue.in_capitals)
    return finish(state)


@step
def _list_entries(
    pieces: Pieces, wording: int, way: int, hashes: np.ndarray, wordings: np.ndarray, count: int
) -> tuple[int, bool]:
    """Add a wording and its beginnings. Gives the new count, and whether CLOSED would differ."""
    start, end = pieces.offsets[wording], pieces.offsets[wording + 1]
    state, last_kind, differs = _seed(way), SIGN, False
    for piece in range(start, end):
        clue, gap = pieces.clues[pieces.ids[piece]], pieces.gaps[piece]
        # A text may leave out the comma of "Diabetes Mellitus, Type 2", but may not add one.
        optional = start < piece < end - 1 and (clue.is_possessive or clue.is_comma)
        differs |= optional or gap == HYPHENED or clue.hash != clue.closed_hash
        if optional and way != OPEN:
            continue
        if _is_spaced(last_kind, clue, gap, way):
            hashes[count], wordings[count] = finish(state), _NONE
            state, count = _add_space(state), count + 1
        state, last_kind = _add_key(state, clue, way)
    if end > start:
        hashes[count], wordings[count] = finish(state), wording
        count += 1
    return count, differs


@kernel
def _entries(pieces: Pieces) -> tuple[np.ndarray, np.ndarray]:
    """Every wording's OPEN hashes come before any other, since the first to claim a slot wins."""
    hashes = np.empty(3 * len(pieces.ids), np.uint64)
    wordings = np.empty(len(hashes), np.int32)
    differs = np.empty(len(pieces.offsets) - 1, np.bool_)
    count = 0
    for wording in range(len(differs)):
        count, differs[wording] = _list_entries(pieces, wording, OPEN, hashes, wordings, count)
    for wording in range(len(differs)):
        if differs[wording]:
            count, _ = _list_entries(pieces, wording, CLOSED, hashes, wordings, count)
        count, _ = _list_entries(pieces, wording, HASHTAG, hashes, wordings, count)
    return hashes[:count], wordings[:count]


@step
def _sieve_bit(index: Index, value: np.uint64) -> tuple[np.uint64, int]:
    byte = value >> np.uint64(35) & np.uint64(len(index.sieve) - 1)
    return byte, 1 << int(np.int64(value >> np.uint64(32) & np.uint64(7)))


@step
def _slot_of(index: Index, value: np.uint64) -> Any:
    mask = np.uint64(len(index.slots) - 1)
    at = value & mask
    while index.slots[at].hash != value and index.slots[at].hash != NO_HASH:
        at = (at + np.uint64(1)) & mask
    return index.slots[at]


@step
def _put(index: Index, terms: np.ndarray, value: np.uint64, wording: int) -> None:
    slot = _slot_of(index, value)
    if slot.hash == NO_HASH:
        slot.hash, slot.wording = value, _NONE
        byte, bit = _sieve_bit(index, value)
        index.sieve[byte] |= bit
    if wording == _NONE:
        slot.begins = True
    elif slot.wording == _NONE:
        slot.wording = wording
    elif terms[slot.wording] != terms[wording]:
        index.contested[slot.wording] = index.contested[wording] = True


@kernel
def _fill(
    index: Index, pieces: Pieces, terms: np.ndarray, hashes: np.ndarray, wordings: np.ndarray
) -> None:
    for entry in range(len(hashes)):
        _put(index, terms, hashes[entry], wordings[entry])
    for wording in range(len(terms)):
        start, end = pieces.offsets[wording], pieces.offsets[wording + 1]
        index.in_capitals[wording] = (
            end - start == 1 and pieces.clues[pieces.ids[start]].in_capitals
        )
        if index.contested[wording]:
            _put(index, terms, _hash_closely(pieces, start, end, _BY_SPELLING), wording)
            _put(index, terms, _hash_closely(pieces, start, end, _BY_KEY), wording)


@step
def _look_up(index: Index, value: np.uint64) -> tuple[int, bool]:
    """The wording, if any, and whether longer ones begin so."""
    byte, bit = _sieve_bit(index, value)
    if index.sieve[byte] & bit:
        slot = _slot_of(index, value)
        if slot.hash == value:
            return slot.wording, slot.begins
    return _NONE, False


@step
def _settle(index: Index, pieces: Pieces, start: int, end: int, wording: int) -> int:
    """Of contested wordings, the one that is closest to the text. "who" is never WHO."""
    if index.contested[wording]:
        closest, _ = _look_up(index, _hash_closely(pieces, start, end, _BY_SPELLING))
        if closest == _NONE:
            closest, _ = _look_up(index, _hash_closely(pieces, start, end, _BY_KEY))
        wording = wording if closest == _NONE else closest
    clue = pieces.clues[pieces.ids[start]]
    if end - start == 1 and clue.is_common and not clue.in_capitals and index.in_capitals[wording]:
        return _NONE
    return wording


@step
def _search(
    index: Index, pieces: Pieces, start: int, way: int, found: np.ndarray
) -> tuple[int, bool]:
    """Note in `found[n]` the wording that is the `n + 1` pieces from `start`, if it has none.

    Gives the most pieces that matched, and whether CLOSED would have hashed anything differently.
    """
    state, last_kind, begins, most, differs = _seed(way), SIGN, False, 0, False
    for piece in range(np.uint32(start), np.uint32(min(len(pieces.ids), start + len(found)))):
        clue, gap = pieces.clues[np.uint32(pieces.ids[piece])], pieces.gaps[piece]
        if piece > start:
            if gap == BREAK or (way == HASHTAG and gap != SAME_HASHTAG):
                break
            differs |= gap == HYPHENED or clue.is_possessive
            if clue.is_possessive and way != OPEN:
                continue
            if _is_spaced(last_kind, clue, gap, way):
                if not begins:
                    break
                state = _add_space(state)
        state, last_kind = _add_key(state, clue, way)
        differs |= clue.hash != clue.closed_hash
        wording, begins = _look_up(index, finish(state))
        if wording != _NONE and found[piece - start] == _NONE:
            found[piece - start], most = wording, piece - start + 1
    return most, differs


@kernel
def find(index: Index, pieces: Pieces, documents: np.ndarray) -> Matches:
    """Every place of every wording. Document `d` has pieces `documents[d]:documents[d + 1]`."""
    found = np.full(index.longest, _NONE, np.int32)
    rows = np.empty((len(pieces.ids) + len(found), 3), np.int32)
    start, count = 0, 0
    while True:
        start, count = _find_from(index, pieces, start, found, rows, count)
        if start == len(pieces.ids):
            break
        rows = np.concatenate((rows, rows))
    starts, ends, wordings = [rows[:count, column].copy() for column in range(3)]
    offsets = np.searchsorted(starts, documents).astype(np.int32)
    return Matches(Spans(starts, ends, offsets), wordings)


@kernel
def hash_runs(pieces: Pieces, spans: Spans) -> np.ndarray:
    """Spans with the same key get the same hash."""
    hashes = np.empty(len(spans.starts), np.uint64)
    for span in range(len(hashes)):
        state = _seed(OPEN)
        for piece in range(spans.starts[span], spans.ends[span]):
            state, _ = _add_key(state, pieces.clues[pieces.ids[piece]], OPEN)
        hashes[span] = finish(state)
    return hashes


@step
def _find_from(
    index: Index, pieces: Pieces, start: int, found: np.ndarray, rows: np.ndarray, count: int
) -> tuple[int, int]:
    """Add a row a match, until the pieces end or the rows may. Gives how far each has got."""
    while start < len(pieces.ids) and count + len(found) <= len(rows):
        most, differs = _search(index, pieces, start, OPEN, found)
        # CLOSED reads an apostrophe as nothing, and would take in the quotation mark of 'aspirin'.
        if differs and not pieces.clues[pieces.ids[start]].is_possessive:
            most = max(most, _search(index, pieces, start, CLOSED, found)[0])
        if pieces.in_hashtag[start]:
            most = max(most, _search(index, pieces, start, HASHTAG, found)[0])
        for end in range(start + 1, start + most + 1):
            rival, found[end - start - 1] = found[end - start - 1], _NONE
            if rival != _NONE:
                wording = _settle(index, pieces, start, end, rival)
                rows[count, 0], rows[count, 1], rows[count, 2] = start, end, wording
                count += wording != _NONE
        start += 1
    return start, count
