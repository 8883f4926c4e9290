"""The part-of-speech tagger: one hidden layer over a window of five words.

A word's vector is the sum of its attributes' vectors (spelling, affixes, shape). Its share of the
hidden layer at each place in the window goes in the word table, which leaves five additions and
one small product a token. All of it is in integers, so every machine gives the same tags.
"""

import functools
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import NO_HASH, SEED, add_byte, add_bytes, find_sorted, finish
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.strings import Strings
from kpe_spark.models import BUNDLED
from kpe_spark.text.tokens import OPENS_SENTENCE
from kpe_spark.text.words import EDGE, Spellings

# Universal Dependencies' tags, and PARTICIPLE for a VERB before the noun that it describes.
TAGS = ["NOUN", "PROPN", "ADJ", "PARTICIPLE", "VERB", "AUX", "ADV", "ADP", "DET", "PRON", "CCONJ", "SCONJ", "PART", "NUM", "INTJ", "PUNCT", "SYM", "X"]
NOUN, PROPER_NOUN, ADJECTIVE, PARTICIPLE, VERB = range(5)
PARTICLE = TAGS.index("PART")
UNTAGGED = len(TAGS)

WINDOW, VECTOR, HIDDEN, ATTRIBUTES = 5, 48, 32, 12
PROJECTION_SHIFT = 8
WEIGHTS_FILE = BUNDLED / "parts-of-speech" / "weights.safetensors"


class Weights(NamedTuple):
    """`vectors` has a row for each of the sorted `attributes`; `projection` is (WINDOW * HIDDEN,
    VECTOR); `output` is (tags, HIDDEN)."""

    attributes: np.ndarray
    vectors: np.ndarray
    projection: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray


class Tagger:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights

    def describe(self, words: Spellings) -> np.ndarray:
        """What each word adds to the hidden layer: a column for the word table."""
        return _project(attributes(words.written, words.lower), self._weights)

    def tag(
        self, shares: np.ndarray, ids: np.ndarray, flags: np.ndarray, wanted: np.ndarray
    ) -> np.ndarray:
        """A tag for each wanted token, and UNTAGGED for the others."""
        return _tag(shares, windows(ids, flags), wanted, self._weights)


@functools.cache
def english_tagger() -> Tagger:
    return Tagger(Weights(**load_file(WEIGHTS_FILE)))


def attributes(written: list[str], lower: list[str]) -> np.ndarray:
    """ATTRIBUTES hashes a word, NO_HASH where one does not apply. The first is the spelling."""
    return _attributes(strings.from_list(written), strings.from_list(lower))


@step
def _attribute(number: int, data: np.ndarray, start: int, end: int) -> np.uint64:
    return finish(add_bytes(add_byte(SEED, number), data, start, end))


@step
def _shape(data: np.ndarray, start: int, end: int) -> np.uint64:
    """The first runs of capitals, small letters, digits and signs: "Aa-0" for "Covid-19"."""
    state, previous, runs = SEED, 0, 0
    for at in range(start, end):
        byte = int(data[at])
        if ord("A") <= byte <= ord("Z"):
            byte = ord("A")
        elif ord("a") <= byte <= ord("z") or byte >= 0x80:
            byte = ord("a")
        elif ord("0") <= byte <= ord("9"):
            byte = ord("0")
        if byte != previous and runs < 4:
            state, previous, runs = add_byte(state, byte), byte, runs + 1
    return finish(state)


@kernel
def _attributes(written: Strings, lower: Strings) -> np.ndarray:
    found = np.full((len(lower.offsets) - 1, ATTRIBUTES), NO_HASH)
    data = lower.data
    for word in range(len(found)):
        row, start, end = found[word], lower.offsets[word], lower.offsets[word + 1]
        last_part = end
        while last_part > start and data[last_part - 1] != ord("-"):
            last_part -= 1
        row[0] = _attribute(0, data, start, end)
        row[1] = _attribute(1, data, last_part, min(end, last_part + 5))
        row[2] = _attribute(2, data, last_part, end) if last_part > start else NO_HASH
        row[3] = _shape(written.data, written.offsets[word], written.offsets[word + 1])
        row[4] = finish(add_byte(row[3], min(end - start, 6)))
        for length in range(1, min(end - start, 6)):
            row[4 + length] = _attribute(3, data, end - length, end)
        for length in range(2, min(end - start, 4)):
            row[8 + length] = _attribute(4, data, start, start + length)
    return found


@kernel
def _project(found: np.ndarray, weights: Weights) -> np.ndarray:
    shares = np.empty((len(found), WINDOW * HIDDEN), np.int16)
    vector = np.empty(VECTOR, np.int16)
    for word in range(len(found)):
        vector[:] = 0
        for attribute in found[word]:
            row = find_sorted(weights.attributes, attribute) if attribute != NO_HASH else -1
            if row >= 0:
                for i in range(VECTOR):
                    vector[i] += weights.vectors[row, i]
        for unit in range(WINDOW * HIDDEN):
            total = np.int32(0)
            for i in range(VECTOR):
                total = np.int32(total + np.int32(vector[i]) * weights.projection[unit, i])
            shares[word, unit] = total >> PROJECTION_SHIFT
    return shares


@kernel
def windows(ids: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """The ids of the WINDOW words around each token, with EDGE beyond its sentence."""
    around = np.full((len(ids), WINDOW), EDGE, np.int32)
    for token in range(len(ids)):
        around[token, 2] = ids[token]
        if token and not flags[token] & OPENS_SENTENCE:
            around[token, 0], around[token, 1] = around[token - 1, 1], ids[token - 1]
            around[token - 1, 3] = ids[token]
            if token > 1 and not flags[token - 1] & OPENS_SENTENCE:
                around[token - 2, 4] = ids[token]
    return around


@kernel
def _tag(
    shares: np.ndarray, around: np.ndarray, wanted: np.ndarray, weights: Weights
) -> np.ndarray:
    tags = np.full(len(around), UNTAGGED, np.uint8)
    hidden = np.empty(HIDDEN, np.int16)
    for token in range(len(around)):
        if not wanted[token]:
            continue
        for unit in range(HIDDEN):
            total = np.int16(weights.hidden_bias[unit])
            for place in range(WINDOW):
                share = shares[np.uint32(around[token, place]), place * HIDDEN + unit]
                total = np.int16(total + share)
            hidden[unit] = max(total, np.int16(0))
        best = -(1 << 62)
        for tag in range(UNTAGGED):
            score = np.int32(0)
            for unit in range(HIDDEN):
                score = np.int32(score + np.int32(hidden[unit]) * weights.output[tag, unit])
            best = max(best, (score + weights.output_bias[tag]) * 32 + tag)
        tags[token] = best & 31
    return tags
