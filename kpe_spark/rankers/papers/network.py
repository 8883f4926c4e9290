"""A small perceptron. Unlike BLAS, it gives a row the same output whatever rows are around it."""

import numpy as np

from kpe_spark.columnar.jit import kernel
from kpe_spark.columnar.simd import add_scaled, load, positive_part, store

LANES = 64  # Every hidden layer's width is a multiple of this.
_BITS_OF_ONE = int(np.float32(1).view(np.int32))


class Network:
    """Layer `i` is `arrays[f"{name}.{i}.weight"]`, inputs by outputs, and `.bias`."""

    def __init__(self, arrays: dict[str, np.ndarray], name: str) -> None:
        depth = sum(key.startswith(f"{name}.") for key in arrays) // 2
        self._layers = [
            (arrays[f"{name}.{i}.weight"], arrays[f"{name}.{i}.bias"]) for i in range(depth)
        ]

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        for weight, bias in self._layers[:-1]:
            inputs = _hidden_layer(inputs, weight, bias)
        return _output_layer(inputs, *self._layers[-1])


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
def _hidden_layer(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    width = len(bias)
    outputs = np.empty((len(inputs), width), np.float32)
    for block in range(0, width, LANES):
        for row in range(len(inputs)):
            sums = load(bias, block, LANES)
            for i in range(inputs.shape[1]):
                sums = add_scaled(sums, weight, i * width + block, inputs[row, i])
            store(outputs, row * width + block, positive_part(sums))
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
