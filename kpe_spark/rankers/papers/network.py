"""A small perceptron. Unlike BLAS, it gives a row the same output whatever rows are around it."""

import numpy as np

from kpe_spark.columnar.jit import kernel
from kpe_spark.columnar.simd import add_scaled, aligned, load, positive_part, store

LANES = 64  # Every hidden layer's width is a multiple of this.
_TOGETHER, _CACHED_ROWS = 4, 1024
_BITS_OF_ONE = int(np.float32(1).view(np.int32))


class Network:
    """Layer `i` is `arrays[f"{name}.{i}.weight"]`, inputs by outputs, and `.bias`."""

    def __init__(self, arrays: dict[str, np.ndarray], name: str) -> None:
        depth = sum(key.startswith(f"{name}.") for key in arrays) // 2
        *hidden, self._output = (
            (arrays[f"{name}.{i}.weight"], arrays[f"{name}.{i}.bias"]) for i in range(depth)
        )
        self._hidden = [
            (aligned(np.stack(np.hsplit(weight, len(bias) // LANES))), bias)
            for weight, bias in hidden
        ]

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        logits = np.empty(len(inputs), np.float32)
        for first in range(0, len(inputs), _CACHED_ROWS):
            rows = inputs[first : first + _CACHED_ROWS]
            for blocks, bias in self._hidden:
                rows = _hidden_layer(rows, blocks, bias)
            logits[first : first + _CACHED_ROWS] = _output_layer(rows, *self._output)
        return logits


def logarithms(features: np.ndarray) -> np.ndarray:
    """Roughly log2(1 + x), read off each float's bits, in place. It is x itself up to 1."""
    numbers = features.view(np.float32)
    _logarithms(numbers, numbers.view(np.int32))
    return numbers.reshape(len(features), features.itemsize // numbers.itemsize)


@kernel
def _logarithms(numbers: np.ndarray, bits: np.ndarray) -> None:
    for i in range(len(numbers)):
        numbers[i] += np.float32(1)
    for i in range(len(numbers)):
        bits[i] = np.float32(np.float32(np.int32(bits[i] - _BITS_OF_ONE)) / 2**23).view(np.int32)


@kernel
def probabilities(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits.astype(np.float64)))


@kernel
def _hidden_layer(inputs: np.ndarray, blocks: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """`blocks` holds the weights of LANES outputs after another."""
    (count, size), width = inputs.shape, len(bias)
    outputs = np.empty((count, width), np.float32)
    for block in range(0, width, LANES):
        # Four rows at a time, so that a weight is loaded once for four products.
        for first in range(0, count, _TOGETHER):
            of_a, of_b = first, min(first + 1, count - 1)
            of_c, of_d = min(first + 2, count - 1), min(first + 3, count - 1)
            a = b = c = d = load(bias, block, LANES)
            for i in range(size):
                at = block * size + i * LANES
                a = add_scaled(a, blocks, at, inputs[of_a, i])
                b = add_scaled(b, blocks, at, inputs[of_b, i])
                c = add_scaled(c, blocks, at, inputs[of_c, i])
                d = add_scaled(d, blocks, at, inputs[of_d, i])
            store(outputs, of_a * width + block, positive_part(a))
            store(outputs, of_b * width + block, positive_part(b))
            store(outputs, of_c * width + block, positive_part(c))
            store(outputs, of_d * width + block, positive_part(d))
    return outputs


@kernel
def _output_layer(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    outputs = np.empty(len(inputs), np.float32)
    for row in range(len(inputs)):
        total = bias[0]
        for i in range(inputs.shape[1]):
            total += inputs[row, i] * weight[i, 0]
        outputs[row] = total
    return outputs
