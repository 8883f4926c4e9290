"""The network that gives each run a logit. It reads no capitals and no `#`.

A token's vector adds up its word's, its use's, its place's and that of the counts of it and the
word before. Two convolutions then show it three words on either side, and the post's mean. A run's
hidden layer adds up its first token's share, its last token's, every token's, its length's and
that of its counts.
"""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.growing import Numbering
from kpe_spark.columnar.jit import kernel
from kpe_spark.columnar.layers import Layer, apply
from kpe_spark.columnar.simd import add_scaled, dot, load, positive_part, store
from kpe_spark.rankers.posts.counts import MOST_CODES
from kpe_spark.rankers.posts.runs import LONGEST_RUN, Runs
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.parts_of_speech import UNTAGGED, attributes
from kpe_spark.text.spans import Spans
from kpe_spark.text.tokens import OPENS_SENTENCE
from kpe_spark.text.words import Words
from kpe_spark.training.corpus import Arrays, stored

WIDTH, RUN_WIDTH = 64, 32
NEAR, FAR = 1, 2
_USES, _SIDE = 2 * (UNTAGGED + 1), 7
# A token's use, place and pair are rows of one table.
_PLACES, PAIRS = _USES, _USES + _SIDE * _SIDE
CIRCUMSTANCES = PAIRS + MOST_CODES
_DOUBLINGS = np.frexp(np.arange(1 << _SIDE - 1))[1]

# Fixed point. A run's sum has LONGEST_RUN + 4 terms, so each is held to a tenth of an int16.
ONE, WEIGHT_SHIFT, VECTOR_STEP = 128, 12, 8
LARGEST = np.iinfo(np.int16).max // (LONGEST_RUN + 4)
LOGIT_ONE = ONE << WEIGHT_SHIFT

_STRETCH = 512  # tokens


class _Inputs(NamedTuple):
    """Token `t`'s vector is `words[ids[t]]`, plus the `circumstances` in `rows[t]`."""

    words: np.ndarray
    ids: np.ndarray
    circumstances: np.ndarray
    rows: np.ndarray


class _Head(NamedTuple):
    """`counts` has a row for each code of the model's counts, and `lengths` one a length."""

    counts: np.ndarray
    lengths: np.ndarray
    output: np.ndarray


def caseless_attributes(words: Words) -> np.ndarray:
    return attributes(words._replace(written=words.lower))


def uses(batch: Analysis) -> np.ndarray:
    """Each token's part of speech, and whether it opens a sentence."""
    return 2 * batch.tags + (batch.tokens.flags & OPENS_SENTENCE)


@kernel
def circumstances(
    used: np.ndarray, passages: np.ndarray, tails: np.ndarray, runs: Spans, codes: np.ndarray
) -> np.ndarray:
    """Each token's use, distances from the running text's ends, and code of the pair it closes."""
    rows, farthest = np.empty((len(used), 3), np.int32), len(_DOUBLINGS) - 1
    for passage, tail in enumerate(tails):
        for token in range(passages[passage], passages[passage + 1]):
            before = _DOUBLINGS[min(token - passages[passage], farthest)]
            after = _DOUBLINGS[min(max(tail - token - 1, 0), farthest)]
            rows[token, 0], rows[token, 1] = used[token], _PLACES + _SIDE * before + after
            rows[token, 2] = PAIRS
    for run, code in enumerate(codes):
        last = np.uint32(runs.ends[run] - 1)
        rows[last, 2] += code * (last == runs.starts[run] + 1)
    return rows


class Network:
    def __init__(self, arrays: Arrays) -> None:
        def layer(name: str, rows: int, outputs: int, lowest: int) -> Layer:
            weight = stored(arrays, f"{name}.weight", np.int16, rows * WIDTH, outputs)
            bias = stored(arrays, f"{name}.bias", np.int32, outputs)
            return Layer.of(weight, bias, WEIGHT_SHIFT, (lowest, LARGEST))

        self._attributes = Numbering.of(stored(arrays, "attributes", np.uint64, None))
        self._vectors = stored(arrays, "vectors", np.int8, len(self._attributes), WIDTH)
        self._circumstances = stored(arrays, "circumstances", np.int8, CIRCUMSTANCES, WIDTH)
        self._layers = (
            layer("near", 3, WIDTH, 0),
            layer("far", 4, WIDTH, 0),
            layer("shares", 3, 3 * RUN_WIDTH, -LARGEST),
        )
        self._head = _Head(
            stored(arrays, "counts", np.int16, MOST_CODES, RUN_WIDTH),
            stored(arrays, "lengths", np.int16, LONGEST_RUN, RUN_WIDTH),
            stored(arrays, "output", np.int16, RUN_WIDTH),
        )

    def logits(self, batch: Analysis, runs: Runs, codes: np.ndarray) -> np.ndarray:
        """In units of `1 / LOGIT_ONE`."""
        passages, words = batch.tokens.offsets, batch.table.derive(self._describe)
        rows = circumstances(uses(batch), passages, runs.tails, runs.spans, codes)
        inputs = _Inputs(words, batch.ids, self._circumstances, rows)
        return _read(inputs, passages, runs, codes, self._layers, self._head)

    def _describe(self, words: Words) -> np.ndarray:
        rows = self._attributes.find(caseless_attributes(words))
        return _add_rows(self._vectors, rows, np.zeros((len(rows), WIDTH), np.int16))


@kernel
def _add_rows(vectors: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Add `vectors[rows[i]]` to `sums[i]`, in place. Row -1 is none."""
    for i in range(len(rows)):
        total = load(sums, i * WIDTH, WIDTH)
        for j in range(rows.shape[1]):
            row = rows[i, j]
            total = add_scaled(total, vectors, max(row, 0) * WIDTH, VECTOR_STEP * (row >= 0))
        store(sums, i * WIDTH, total)
    return sums


@kernel
def neighbours(passages: np.ndarray, tails: np.ndarray, reach: int) -> np.ndarray:
    """Each token between those `reach` away, counting from 1. Beyond the running text stands 0."""
    rows = np.zeros((passages[-1], 3), np.int32)
    for passage, tail in enumerate(tails):
        for token in range(passages[passage], tail):
            rows[token, 0] = (token - reach + 1) * (token - reach >= passages[passage])
            rows[token, 1] = token + 1
            rows[token, 2] = (token + reach + 1) * (token + reach < tail)
    return rows


@kernel
def _shares(
    vectors: np.ndarray,
    passages: np.ndarray,
    tails: np.ndarray,
    near: Layer,
    far: Layer,
    last: Layer,
) -> np.ndarray:
    """What each token adds to a run that it opens, closes or is in."""
    # Each depth's states follow a row of zeros. The passages' means come last.
    size = len(vectors) + 1
    states = np.empty((3 * size + len(tails), WIDTH), np.int16)
    states[0] = states[size] = states[2 * size] = 0
    for token in range(len(vectors)):
        store(states, (token + 1) * WIDTH, load(vectors, token * WIDTH, WIDTH))
    apply(near, states, neighbours(passages, tails, NEAR), states[size + 1 :])
    around, rows = neighbours(passages, tails, FAR), np.empty((len(vectors), 4), np.int32)
    sums = np.empty(WIDTH, np.int64)
    for passage, tail in enumerate(tails):
        first, mean = passages[passage], 3 * size + passage
        sums[:] = 0
        for token in range(first, tail):
            store(sums, 0, add_scaled(load(sums, 0, WIDTH), states, (size + token + 1) * WIDTH, 1))
        share = 1 / max(tail - first, 1)
        for unit in range(len(sums)):
            states[mean, unit] = sums[unit] * share + 0.5
        for token in range(first, passages[passage + 1]):
            for place in range(3):
                rows[token, place] = size + around[token, place]
            rows[token, 3] = mean
    apply(far, states, rows, states[2 * size + 1 :])
    rows = around
    for token in range(len(rows)):
        for depth in range(3):
            rows[token, depth] = depth * size + token + 1
    shares = np.empty((len(rows), 3 * RUN_WIDTH), np.int16)
    apply(last, states, rows, shares)
    return shares


@kernel
def _vectors(inputs: _Inputs, start: int, end: int) -> np.ndarray:
    vectors = np.empty((end - start, WIDTH), np.int16)
    for i in range(len(vectors)):
        store(vectors, i * WIDTH, load(inputs.words, inputs.ids[start + i] * WIDTH, WIDTH))
    return _add_rows(inputs.circumstances, inputs.rows[start:end], vectors)


@kernel
def _read(
    inputs: _Inputs,
    passages: np.ndarray,
    runs: Runs,
    codes: np.ndarray,
    layers: tuple[Layer, Layer, Layer],
    head: _Head,
) -> np.ndarray:
    """The logits, a few passages at a time, so that their states stay in the processor's cache."""
    logits, first = np.empty(len(codes), np.int32), 0
    starts, ends, _ = runs.spans
    for last in range(1, len(passages)):
        start, end = passages[first], passages[last]
        if end - start >= _STRETCH or last == len(passages) - 1:
            bounds, tails = passages[first : last + 1] - start, runs.tails[first:last] - start
            shares = _shares(_vectors(inputs, start, end), bounds, tails, *layers)
            own = slice(np.searchsorted(starts, start), np.searchsorted(starts, end))
            logits[own] = _logits(shares, starts[own] - start, ends[own] - start, codes[own], head)
            first = last
    return logits


@kernel
def _logits(
    shares: np.ndarray, starts: np.ndarray, ends: np.ndarray, codes: np.ndarray, head: _Head
) -> np.ndarray:
    logits = np.empty(len(codes), np.int32)
    size, opened, reached = shares.shape[1], -1, 0
    inside = load(head.output, 0, RUN_WIDTH)
    for run, code in enumerate(codes):
        start, end = starts[run], ends[run]
        length = min(end - start, LONGEST_RUN)
        if start != opened:
            inside, opened, reached = load(shares, start * size, RUN_WIDTH), start, start
        while reached < start + length:
            inside = add_scaled(inside, shares, reached * size + 2 * RUN_WIDTH, 1)
            reached += 1
        hidden = add_scaled(inside, shares, (end - 1) * size + RUN_WIDTH, 1)
        hidden = add_scaled(hidden, head.lengths, (length - 1) * RUN_WIDTH, 1)
        hidden = add_scaled(hidden, head.counts, code * RUN_WIDTH, 1)
        logits[run] = dot(positive_part(hidden), head.output)
    return logits
