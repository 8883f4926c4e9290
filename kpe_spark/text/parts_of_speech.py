"""The part-of-speech tagger: one hidden layer over a window of five words.

A word's vector is the sum of its attributes' vectors (spelling, affixes, shape). Its share of the
hidden layer at each place in the window goes in the word table, which leaves five additions and
one small product a token. All of it is in integers, so every machine gives the same tags.
"""

import functools
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from kpe_spark.columnar.growing import Numbering
from kpe_spark.columnar.hashing import NO_HASH, SEED, add_byte, add_bytes, finish
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.simd import (
    add_scaled,
    add_two_rows,
    load,
    paired_rows,
    positive_part,
    store,
)
from kpe_spark.models import BUNDLED
from kpe_spark.text.keys import last_part_start
from kpe_spark.text.tokens import OPENS_SENTENCE
from kpe_spark.text.words import EDGE, Words

# Universal Dependencies' tags, and PARTICIPLE for a VERB before the noun that it describes.
TAGS = (
    "NOUN PROPN ADJ PARTICIPLE VERB AUX ADV ADP DET PRON CCONJ SCONJ PART NUM INTJ PUNCT SYM X"
).split()
NOUN, PROPER_NOUN, ADJECTIVE, PARTICIPLE, VERB = range(5)
PARTICLE = TAGS.index("PART")
UNTAGGED = len(TAGS)

WINDOW, VECTOR, HIDDEN, ATTRIBUTES = 5, 48, 48, 12
TAG_LANES = 32
_SHARES = WINDOW * HIDDEN
_BLOCK = 16  # LLVM finds the instruction for add_two_rows only at a power of two
PROJECTION_SHIFT = 8
WEIGHTS_FILE = BUNDLED / "parts-of-speech" / "weights.safetensors"


class Weights(NamedTuple):
    """`vectors` has a row for each of the `attributes`.

    `projection` is (VECTOR, WINDOW * HIDDEN), and `output` is (HIDDEN, TAG_LANES).
    """

    attributes: np.ndarray
    vectors: np.ndarray
    projection: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray


class Tagger:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights._replace(
            projection=paired_rows(weights.projection), output=paired_rows(weights.output)
        )
        self._rows = Numbering.of(weights.attributes)

    def describe(self, words: Words) -> np.ndarray:
        """What each word adds to the hidden layer: a column for the word table."""
        return _project(self._rows.find(attributes(words)), self._weights)

    def tag(
        self, shares: np.ndarray, ids: np.ndarray, flags: np.ndarray, wanted: np.ndarray
    ) -> np.ndarray:
        """A tag for each wanted token, and UNTAGGED for the others."""
        return _tag(shares, windows(ids, flags), wanted, self._weights)


@functools.cache
def english_tagger() -> Tagger:
    return Tagger(Weights(**load_file(WEIGHTS_FILE)))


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
def attributes(words: Words) -> np.ndarray:
    """ATTRIBUTES hashes a word, NO_HASH where one does not apply. The first is the spelling."""
    written, lower = words.written, words.lower
    found = np.full((len(lower.offsets) - 1, ATTRIBUTES), NO_HASH)
    data = lower.data
    for word in range(len(found)):
        row, start, end = found[word], lower.offsets[word], lower.offsets[word + 1]
        last_part = last_part_start(data, start, end)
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
def _project(rows: np.ndarray, weights: Weights) -> np.ndarray:
    vectors = np.zeros((len(rows), VECTOR), np.int16)
    for word in range(len(rows)):
        sums = load(vectors, word * VECTOR, VECTOR)
        for i in range(ATTRIBUTES):
            row = rows[word, i]
            sums = add_scaled(sums, weights.vectors, max(row, 0) * VECTOR, row >= 0)
        store(vectors, word * VECTOR, sums)
    shares = np.empty((len(rows), _SHARES), np.int16)
    totals, zeros = np.empty(_SHARES, np.int32), np.zeros(_BLOCK, np.int32)
    for word in range(len(rows)):
        for block in range(0, len(totals), _BLOCK):
            products = load(zeros, 0, _BLOCK)
            for i in range(0, vectors.shape[1], 2):
                at = i * _SHARES + 2 * block
                products = add_two_rows(
                    products, weights.projection, at, vectors, word * VECTOR + i
                )
            store(totals, block, products)
        for unit in range(len(totals)):
            shares[word, unit] = totals[unit] >> PROJECTION_SHIFT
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
    chosen = np.flatnonzero(wanted)
    # A pass of its own, so that the processor waits for many words' rows at once.
    hidden = np.empty((len(chosen), HIDDEN), np.int16)
    for i, token in enumerate(chosen):
        sums = load(weights.hidden_bias, 0, HIDDEN)
        for place in range(WINDOW):
            sums = add_scaled(sums, shares, around[token, place] * _SHARES + place * HIDDEN, 1)
        store(hidden, i * HIDDEN, positive_part(sums))
    scores = np.empty(TAG_LANES, np.int32)
    for i, token in enumerate(chosen):
        products = load(weights.output_bias, 0, TAG_LANES)
        for unit in range(0, HIDDEN, 2):
            at = unit * TAG_LANES
            products = add_two_rows(products, weights.output, at, hidden, i * HIDDEN + unit)
        store(scores, 0, products)
        best = scores[0] * TAG_LANES
        for tag in range(1, UNTAGGED):
            best = max(best, scores[tag] * TAG_LANES + tag)
        tags[token] = best & (TAG_LANES - 1)
    return tags
