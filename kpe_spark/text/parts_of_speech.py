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
from kpe_spark.columnar.layers import BLOCK, Layer, apply
from kpe_spark.columnar.simd import add_scaled, load, positive_part, prefetch, store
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
_SHARES = -(-WINDOW * HIDDEN // BLOCK) * BLOCK
_AHEAD, _AT_ONCE = 8, 128  # tokens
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
        projection = np.pad(weights.projection, [(0, 0), (0, _SHARES - WINDOW * HIDDEN)])
        self._projection = Layer.of(
            projection, np.zeros(_SHARES), PROJECTION_SHIFT, _range_of(np.int16)
        )
        self._output = Layer.of(weights.output, weights.output_bias, 0, _range_of(np.int32))
        self._vectors, self._hidden_bias = weights.vectors, weights.hidden_bias
        self._rows = Numbering.of(weights.attributes)

    def describe(self, words: Words) -> np.ndarray:
        """What each word adds to the hidden layer: a column for the word table."""
        return _project(self._rows.find(attributes(words)), self._vectors, self._projection)

    def tag(
        self, shares: np.ndarray, ids: np.ndarray, flags: np.ndarray, wanted: np.ndarray
    ) -> np.ndarray:
        """A tag for each wanted token, and UNTAGGED for the others."""
        chosen = wanted.nonzero()[0]
        return _tag(shares, windows(ids, flags), chosen, self._hidden_bias, self._output)


def _range_of(kind: type[np.integer]) -> tuple[int, int]:
    return np.iinfo(kind).min, np.iinfo(kind).max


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
def _project(rows: np.ndarray, by_attribute: np.ndarray, projection: Layer) -> np.ndarray:
    vectors = np.zeros((len(rows), VECTOR), np.int16)
    for word in range(len(rows)):
        sums = load(vectors, word * VECTOR, VECTOR)
        for i in range(ATTRIBUTES):
            row = rows[word, i]
            sums = add_scaled(sums, by_attribute, max(row, 0) * VECTOR, row >= 0)
        store(vectors, word * VECTOR, sums)
    shares = np.empty((len(rows), _SHARES), np.int16)
    apply(projection, vectors, np.arange(len(rows)).reshape(-1, 1), shares)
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


@step
def _share_at(around: np.ndarray, token: int, place: int) -> int:
    return around[token, place] * _SHARES + place * HIDDEN


@step
def _add_shares(
    shares: np.ndarray, around: np.ndarray, tokens: np.ndarray, bias: np.ndarray, hidden: np.ndarray
) -> None:
    """The hidden layer of as many `tokens` as it has room for."""
    for i in range(min(len(hidden), len(tokens))):
        sums, soon = load(bias, 0, HIDDEN), tokens[min(i + _AHEAD, len(tokens) - 1)]
        for place in range(WINDOW):
            prefetch(shares, _share_at(around, soon, place))
            prefetch(shares, _share_at(around, soon, place) + HIDDEN - 1)
            sums = add_scaled(sums, shares, _share_at(around, tokens[i], place), 1)
        store(hidden, i * HIDDEN, positive_part(sums))


@kernel
def _tag(
    shares: np.ndarray, around: np.ndarray, chosen: np.ndarray, bias: np.ndarray, output: Layer
) -> np.ndarray:
    tags = np.full(len(around), UNTAGGED, np.uint8)
    hidden = np.empty((_AT_ONCE, HIDDEN), np.int16)
    scores, rows = np.empty((_AT_ONCE, TAG_LANES), np.int32), np.arange(_AT_ONCE).reshape(-1, 1)
    for first in range(0, len(chosen), _AT_ONCE):
        count = min(_AT_ONCE, len(chosen) - first)
        _add_shares(shares, around, chosen[first:], bias, hidden)
        apply(output, hidden, rows[:count], scores)
        for i in range(count):
            best = scores[i, 0] * TAG_LANES
            for tag in range(1, UNTAGGED):
                best = max(best, scores[i, tag] * TAG_LANES + tag)
            tags[chosen[first + i]] = best & (TAG_LANES - 1)
    return tags
