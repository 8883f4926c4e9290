"""Layers of small networks, in integers, so that any machine and any batch give the same result."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.jit import kernel
from kpe_spark.columnar.simd import add_two_rows, aligned, load, paired_rows, store

BLOCK = 32  # A layer's width is a multiple of this.
_TOGETHER = 4


class Layer(NamedTuple):
    """It gives `(inputs @ weight + bias) >> shift`, held between `lowest` and `highest`."""

    weight: np.ndarray
    bias: np.ndarray
    shift: int
    lowest: int
    highest: int

    @classmethod
    def of(
        cls, weight: np.ndarray, bias: np.ndarray, shift: int, limits: tuple[int, int]
    ) -> "Layer":
        """`weight` is inputs by outputs. It is laid out in the order in which it is read."""
        blocks = np.hsplit(weight, weight.shape[1] // BLOCK)
        paired = aligned(np.stack([paired_rows(it) for it in blocks]))
        return cls(paired, bias.astype(np.int32), shift, *limits)


@kernel
def apply(layer: Layer, table: np.ndarray, rows: np.ndarray, outputs: np.ndarray) -> None:
    """Output `i` is of the int16 rows `table[rows[i]]`, laid side by side."""
    size, width, last = table.shape[1], len(layer.bias), len(rows) - 1
    sums, flat = np.empty(_TOGETHER * width, np.int32), outputs.reshape(-1)
    shift, lowest, highest = np.int32(layer.shift), np.int32(layer.lowest), np.int32(layer.highest)
    # Four outputs at a time, so that a weight is loaded once for four products.
    for first in range(0, len(rows), _TOGETHER):
        at = 0
        for block in range(0, width, BLOCK):
            a = b = c = d = load(layer.bias, block, BLOCK)
            for place in range(rows.shape[1]):
                of_a, of_b = rows[first, place] * size, rows[min(first + 1, last), place] * size
                of_c = rows[min(first + 2, last), place] * size
                of_d = rows[min(first + 3, last), place] * size
                for i in range(0, size, 2):
                    a = add_two_rows(a, layer.weight, at, table, of_a + i)
                    b = add_two_rows(b, layer.weight, at, table, of_b + i)
                    c = add_two_rows(c, layer.weight, at, table, of_c + i)
                    d = add_two_rows(d, layer.weight, at, table, of_d + i)
                    at += 2 * BLOCK
            store(sums, block, a)
            store(sums, width + block, b)
            store(sums, 2 * width + block, c)
            store(sums, 3 * width + block, d)
        target = flat[first * width : min(first + _TOGETHER, len(rows)) * width]
        for i in range(len(target)):
            target[i] = min(max(np.int32(sums[i] >> shift), lowest), highest)
