"""Arrow strings as the two arrays that kernels read and write."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.simd import load, store

_SHORT = 16


class Strings(NamedTuple):
    """String `i` is the UTF-8 bytes `data[offsets[i]:offsets[i + 1]]`."""

    data: np.ndarray
    offsets: np.ndarray


def from_arrow(strings: pa.StringArray) -> Strings:
    """Copy the buffers out: Arrow's are read-only, which would compile every kernel twice."""
    if len(strings) == 0:
        return Strings(np.empty(0, np.uint8), np.zeros(1, np.int32))
    _, offset_buffer, data = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(strings) + 1, 4 * strings.offset)
    used = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    return Strings(used.copy(), offsets - offsets[0])


def from_list(strings: list[str]) -> Strings:
    return from_arrow(pa.array(strings, pa.string()))


def to_arrow(strings: Strings) -> pa.StringArray:
    return pa.StringArray.from_buffers(
        len(strings.offsets) - 1, pa.py_buffer(strings.offsets), pa.py_buffer(strings.data)
    )


def to_list(strings: Strings) -> list[str]:
    return to_arrow(strings).to_pylist()


def packed(words: str) -> np.ndarray:
    """Words of up to seven ASCII letters as integers, which kernels compare at once."""
    return np.array([int.from_bytes(word.encode()) for word in words.split()], np.int64)


@step
def copy_bytes(source: np.ndarray, start: int, end: int, target: np.ndarray, at: int) -> int:
    """Write `source[start:end]` at `target[at]`, and give the position after it.

    The bytes after that position may be overwritten: one move is quicker than a loop of any length.
    """
    if 0 <= end - start <= _SHORT <= min(len(source) - start, len(target) - at):
        store(target, at, load(source, start, _SHORT))
        return at + end - start
    for i in range(start, end):
        target[at] = source[i]
        at += 1
    return at


@step
def are_equal(strings: Strings, one: int, other: int) -> bool:
    data, offsets = strings
    size = offsets[one + 1] - offsets[one]
    equal = size == offsets[other + 1] - offsets[other]
    for i in range(size if equal else 0):
        equal &= data[offsets[one] + i] == data[offsets[other] + i]
    return equal


@kernel
def take(strings: Strings, chosen: np.ndarray) -> Strings:
    offsets = np.zeros(len(chosen) + 1, np.int32)
    for i, row in enumerate(chosen):
        offsets[i + 1] = offsets[i] + strings.offsets[row + 1] - strings.offsets[row]
    data = np.empty(offsets[-1], np.uint8)
    for i, row in enumerate(chosen):
        copy_bytes(strings.data, strings.offsets[row], strings.offsets[row + 1], data, offsets[i])
    return Strings(data, offsets)


def concatenate(first: Strings, second: Strings) -> Strings:
    """Of strings that fill their `data`."""
    offsets = np.concatenate([first.offsets[:-1], second.offsets + len(first.data)])
    return Strings(np.concatenate([first.data, second.data]), offsets)


@kernel
def lengths(strings: Strings) -> np.ndarray:
    """In code points."""
    counts = np.zeros(len(strings.offsets) - 1, np.int32)
    for i in range(len(counts)):
        for at in range(np.uint32(strings.offsets[i]), np.uint32(strings.offsets[i + 1])):
            counts[i] += strings.data[at] & 0xC0 != 0x80
    return counts
