"""Finding a list's wordings in a text, with one hash table whatever the list's length.

A run of pieces is hashed by its keys, in three ways:

    OPEN      a hyphen is a space: "x-ray" is "x ray"
    CLOSED    hyphens, dots and possessives are nothing: "e-mail" is "email"
    HASHTAG   spaces are nothing too, which only a hashtag may use: #lungcancer

No way has a space between a letter and a digit, or beside a sign: "B 12" is "B12". The table also
holds each wording's beginnings, so that the search from most words ends at the first look.
"""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.hashing import (
    NO_HASH,
    SEED,
    add_byte,
    add_bytes,
    find_slot,
    finish,
    table_size,
)
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.terms.pieces import BREAK, HYPHENED, SAME_HASHTAG, Pieces
from kpe_spark.text.spans import Spans
from kpe_spark.text.tokens import IN_HASHTAG
from kpe_spark.text.words import NAME_LIKE, POSSESSIVE, STOP

OPEN, CLOSED, HASHTAG, _BY_SPELLING, _BY_KEY = range(5)
_SIGN, _LETTER, _DIGIT = range(3)
_KINDS = np.full(256, _LETTER, np.uint8)
_KINDS[:128] = [_LETTER * chr(it).isalpha() + _DIGIT * chr(it).isdigit() for it in range(128)]
_SPACE, _DOT, _COMMA, _APOSTROPHE = b" .,'"
_BEGINNING = -1


class Index(NamedTuple):
    """Slot `s` holds a hash of wording `wordings[s]`, or of a mere beginning.

    A wording is `contested` if another term has one with the same keys.
    """

    slots: np.ndarray
    wordings: np.ndarray
    contested: np.ndarray
    in_capitals: np.ndarray
    longest: int  # bytes


class Matches(NamedTuple):
    """Spans of pieces by start, and then by length, with the wording that each is."""

    spans: Spans
    wordings: np.ndarray


@step
def _seed(way: int) -> np.uint64:
    """OPEN and CLOSED share a seed, since either may match the other."""
    return SEED if way <= CLOSED else add_byte(SEED, way)


@step
def _is_spaced(pieces: Pieces, piece: int, last_byte: int, way: int) -> bool:
    keys = pieces.words.keys
    kind = _KINDS[last_byte]
    if kind == _SIGN or kind != _KINDS[keys.data[keys.offsets[pieces.ids[piece]]]]:
        return False
    return kind == _DIGIT or way == OPEN or (way == CLOSED and pieces.gaps[piece] != HYPHENED)


@step
def _add_key(
    state: np.uint64, last_byte: int, pieces: Pieces, piece: int, way: int
) -> tuple[np.uint64, int, bool]:
    """The new state, the last byte in it, and whether the key has a sign that only OPEN keeps."""
    keys, word = pieces.words.keys, pieces.ids[piece]
    start, end = keys.offsets[word], keys.offsets[word + 1]
    has_sign = False
    for at in range(start, end):
        byte = keys.data[at]
        if byte == _APOSTROPHE or (byte == _DOT and at > start and _KINDS[last_byte] == _LETTER):
            has_sign = True
            if way != OPEN:
                continue
        state, last_byte = add_byte(state, byte), byte
    return state, last_byte, has_sign


@step
def _is_sign(pieces: Pieces, piece: int, sign: int) -> bool:
    keys, word = pieces.words.keys, pieces.ids[piece]
    start = keys.offsets[word]
    return keys.offsets[word + 1] == start + 1 and keys.data[start] == sign


@step
def _is_possessive(pieces: Pieces, piece: int) -> bool:
    is_clitic = pieces.words.traits[pieces.ids[piece]] & POSSESSIVE != 0
    return is_clitic or _is_sign(pieces, piece, _APOSTROPHE)


@step
def _in_capitals(pieces: Pieces, piece: int) -> bool:
    written, word = pieces.words.written, pieces.ids[piece]
    capitals = 0
    for at in range(written.offsets[word], written.offsets[word + 1]):
        if ord("a") <= written.data[at] <= ord("z"):
            return False
        capitals += ord("A") <= written.data[at] <= ord("Z")
    return capitals > 1


@step
def _hash_closely(pieces: Pieces, start: int, end: int, way: int) -> np.uint64:
    """For contested wordings: CAT is not "cat", and `_BY_SPELLING`, "Windows" is not "window"."""
    words = pieces.words.lower if way == _BY_SPELLING else pieces.words.keys
    state = _seed(way)
    for piece in range(start, end):
        word = pieces.ids[piece]
        state = add_bytes(state, words.data, words.offsets[word], words.offsets[word + 1])
        state = add_byte(state, _in_capitals(pieces, piece))
    return finish(state)


@step
def _put(index: Index, terms: np.ndarray, value: np.uint64, wording: int) -> int:
    """The first wording to claim a slot keeps it. Gives that one."""
    slot = find_slot(index.slots, len(index.slots), value)
    if index.slots[slot] == NO_HASH or index.wordings[slot] == _BEGINNING:
        index.slots[slot], index.wordings[slot] = value, wording
    elif wording != _BEGINNING and terms[index.wordings[slot]] != terms[wording]:
        index.contested[index.wordings[slot]] = index.contested[wording] = True
    return index.wordings[slot]


@step
def _enter(index: Index, terms: np.ndarray, pieces: Pieces, wording: int, way: int) -> bool:
    """Gives whether the wording has anything that CLOSED would hash differently."""
    start, end = pieces.tokens.offsets[wording], pieces.tokens.offsets[wording + 1]
    state, last_byte, differs = _seed(way), _SPACE, False
    for piece in range(start, end):
        # A text may leave out the comma of "Diabetes Mellitus, Type 2", but may not add one.
        inner = start < piece < end - 1
        optional = inner and (_is_possessive(pieces, piece) or _is_sign(pieces, piece, _COMMA))
        differs |= optional or pieces.gaps[piece] == HYPHENED
        if optional and way != OPEN:
            continue
        if piece > start and _is_spaced(pieces, piece, last_byte, way):
            _put(index, terms, finish(state), _BEGINNING)
            state = add_byte(state, _SPACE)
        state, last_byte, has_sign = _add_key(state, last_byte, pieces, piece, way)
        differs |= has_sign
    if end > start:
        _put(index, terms, finish(state), wording)
    return differs


@kernel
def build_index(pieces: Pieces, terms: np.ndarray) -> Index:
    """`pieces` has a passage for each wording, and `terms` says which term each stands for."""
    offsets = pieces.tokens.offsets
    longest = 0
    for wording in range(len(terms)):
        start, end = offsets[wording], offsets[wording + 1]
        if end > start:
            longest = max(longest, pieces.tokens.ends[end - 1] - pieces.tokens.starts[start])
    # At most a slot a piece for each way, and two for a contested wording's spellings.
    size = table_size((3 * len(pieces.ids) + 2 * len(terms)) // 2 + 1)
    contested, in_capitals = np.zeros(len(terms), np.bool_), np.zeros(len(terms), np.bool_)
    slots, wordings = np.zeros(size, np.uint64), np.empty(size, np.int32)
    index = Index(slots, wordings, contested, in_capitals, longest)
    differs = np.empty(len(terms), np.bool_)
    for wording in range(len(terms)):
        differs[wording] = _enter(index, terms, pieces, wording, OPEN)
        if offsets[wording + 1] - offsets[wording] == 1:
            in_capitals[wording] = _in_capitals(pieces, offsets[wording])
    for wording in range(len(terms)):
        if differs[wording]:
            _enter(index, terms, pieces, wording, CLOSED)
        _enter(index, terms, pieces, wording, HASHTAG)
    for wording in range(len(terms)):
        start, end = offsets[wording], offsets[wording + 1]
        for way in range(_BY_SPELLING, _BY_KEY + 1 if contested[wording] else 0):
            _put(index, terms, _hash_closely(pieces, start, end, way), wording)
    return index


@step
def _look_up(index: Index, value: np.uint64) -> int:
    """The wording, `_BEGINNING`, or less than that for a hash that the table lacks."""
    slot = find_slot(index.slots, len(index.slots), value)
    return _BEGINNING - 1 if index.slots[slot] == NO_HASH else index.wordings[slot]


@step
def _settle(index: Index, pieces: Pieces, start: int, end: int, wording: int) -> int:
    """Of contested wordings, the one that is closest to the text. "who" is never WHO."""
    words = pieces.words
    if index.contested[wording]:
        exact = _look_up(index, _hash_closely(pieces, start, end, _BY_SPELLING))
        if exact < 0:
            exact = _look_up(index, _hash_closely(pieces, start, end, _BY_KEY))
        wording = exact if exact >= 0 else wording
    is_common = end - start == 1 and words.traits[pieces.ids[start]] & (STOP | NAME_LIKE) != 0
    if is_common and index.in_capitals[wording] and not _in_capitals(pieces, start):
        return _BEGINNING
    return wording


@step
def _search(
    index: Index, pieces: Pieces, start: int, way: int, found: np.ndarray
) -> tuple[int, bool]:
    """Note in `found[n]` the wording that is the `n + 1` pieces from `start`, if it has none.

    Gives the most pieces that matched, and whether CLOSED would have hashed anything differently.
    """
    state, last_byte, wording, most, differs = _seed(way), _SPACE, _BEGINNING, 0, False
    for piece in range(start, min(len(pieces.ids), start + len(found))):
        if piece > start:
            gap = pieces.gaps[piece]
            if gap == BREAK or (way == HASHTAG and gap != SAME_HASHTAG):
                break
            differs |= gap == HYPHENED
            if _is_possessive(pieces, piece):
                differs = True
                if way != OPEN:
                    continue
            if _is_spaced(pieces, piece, last_byte, way):
                if wording < _BEGINNING:
                    break
                state = add_byte(state, _SPACE)
        state, last_byte, has_sign = _add_key(state, last_byte, pieces, piece, way)
        differs |= has_sign
        wording = _look_up(index, finish(state))
        if wording >= 0 and found[piece - start] < 0:
            found[piece - start] = _settle(index, pieces, start, piece + 1, wording)
            most = piece - start + 1
    return most, differs


@kernel
def find(index: Index, pieces: Pieces, documents: np.ndarray) -> Matches:
    """Every place of every wording. Document `d` has pieces `documents[d]:documents[d + 1]`."""
    found = np.full(index.longest + 1, -1, np.int32)
    rows = np.empty((len(pieces.ids) + len(found), 3), np.int32)
    count = 0
    for start in range(len(pieces.ids)):
        most, differs = _search(index, pieces, start, OPEN, found)
        if differs:
            most = max(most, _search(index, pieces, start, CLOSED, found)[0])
        if pieces.tokens.flags[start] & IN_HASHTAG:
            most = max(most, _search(index, pieces, start, HASHTAG, found)[0])
        if count + most > len(rows):
            rows = np.concatenate((rows, rows))
        for length in range(1, most + 1):
            if found[length - 1] >= 0:
                rows[count, 0], rows[count, 1] = start, start + length
                rows[count, 2], found[length - 1] = found[length - 1], -1
                count += 1
    starts, ends, wordings = rows[:count, 0].copy(), rows[:count, 1].copy(), rows[:count, 2].copy()
    offsets = np.searchsorted(starts, documents).astype(np.int32)
    return Matches(Spans(starts, ends, offsets), wordings)
