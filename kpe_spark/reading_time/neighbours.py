"""A new word's reading time, from its nearest lexicon words in one embedding space."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from safetensors.numpy import load_file, save_file

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.errors import KpeError
from kpe_spark.reading_time.vectors import as_matrix

NEIGHBOURS = 10

_BLOCK_SCORES = 5_000_000
_LANES = 128


class Anchors(NamedTuple):
    """The lexicon words that have a vector, scaled to length 1, and their times."""

    vectors: np.ndarray
    times: np.ndarray

    @classmethod
    def of(cls, measured: pa.Table, file: str) -> Self:
        """From rows of `word`, `reading_time` and a `vector` that `file` gave."""
        if not len(measured):
            raise KpeError(f"no word of the lexicon has a vector in {file}.")
        measured = measured.sort_by("word")
        return cls(unit(as_matrix(measured["vector"])), measured["reading_time"].to_numpy())

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(**load_file(path))

    def save(self, path: Path) -> None:
        save_file(self._asdict(), path)

    def estimate(self, vectors: np.ndarray) -> np.ndarray:
        """The nearest of ten neighbours weighs 10/55, and the farthest 1/55."""
        times = self.times[nearest(unit(vectors), self.vectors)]
        weights = np.arange(times.shape[1], 0, -1)
        return (times * weights).sum(axis=1) / weights.sum()


def unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.square(vectors, dtype=np.float64).sum(axis=1, keepdims=True))
    return (vectors / lengths).astype(np.float32)


def nearest(queries: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """For each unit vector, the rows of its nearest anchors, in order. Ties go to the earlier."""
    found = np.empty((len(queries), min(NEIGHBOURS, len(anchors))), np.int64)
    rows = max(1, min(len(queries), _BLOCK_SCORES // len(anchors)))
    scores = np.empty((rows, len(anchors)), np.float32)
    for start in range(0, len(queries), rows):
        block = queries[start : start + rows]
        np.matmul(block, anchors.T, out=scores[: len(block)])
        _select(block, anchors, scores, found[start : start + rows])
    return found


@step
def _insert(values: np.ndarray, rows: np.ndarray, value: float, row: int) -> None:
    """Keep the best in order, by falling value and then by rising row."""
    at = len(values)
    while at and (value > values[at - 1] or (value == values[at - 1] and row < rows[at - 1])):
        at -= 1
        if at + 1 < len(values):
            values[at + 1], rows[at + 1] = values[at], rows[at]
        values[at], rows[at] = value, row


@step
def _lane_maxima(scores: np.ndarray, maxima: np.ndarray) -> None:
    """Lane `i` holds every score whose index is `i` modulo the number of lanes."""
    maxima[:] = -np.inf
    for start in range(0, len(scores), _LANES):
        part = scores[start : start + _LANES]
        for lane in range(len(part)):
            maxima[lane] = part[lane] if part[lane] > maxima[lane] else maxima[lane]


@step
def _cosine(query: np.ndarray, anchor: np.ndarray) -> float:
    total = 0.0
    for i in range(len(query)):
        total += np.float64(query[i]) * np.float64(anchor[i])
    return total


@kernel
def _select(
    queries: np.ndarray, anchors: np.ndarray, scores: np.ndarray, found: np.ndarray
) -> None:
    """The tenth best lane's maximum is a floor for the ten best scores, and few others reach it.

    Those few are scored again, since BLAS rounds a sum by the row's place in its block.
    """
    rounding = 2.0**-22 * queries.shape[1]
    maxima, best = np.empty(_LANES, np.float32), np.empty(found.shape[1])
    for query in range(len(queries)):
        row, rows = scores[query], found[query]
        _lane_maxima(row, maxima)
        best[:] = -np.inf
        for lane in range(min(_LANES, len(row))):
            _insert(best, rows, np.float64(maxima[lane]), lane)
        floor = best[-1] - rounding
        best[:] = -np.inf
        for lane in range(_LANES):
            if maxima[lane] >= floor:
                for anchor in range(lane, len(row), _LANES):
                    if row[anchor] >= floor:
                        _insert(best, rows, _cosine(queries[query], anchors[anchor]), anchor)
