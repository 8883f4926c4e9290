"""The 64-bit hash that stands for a string: FNV-1a, then MurmurHash3's final mix.

Stored tables hold these hashes, so the function is part of their formats.
"""

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.simd import eight_bytes
from kpe_spark.columnar.strings import Strings

SEED = np.uint64(0xCBF29CE484222325)
NO_HASH = np.uint64(0)
_LOW_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)


@step
def add_byte(state: np.uint64, byte: int) -> np.uint64:
    return (state ^ np.uint64(byte)) * np.uint64(0x100000001B3)


@step
def add_bytes(state: np.uint64, data: np.ndarray, start: int, end: int) -> np.uint64:
    for i in range(np.uint32(start), np.uint32(end)):
        state = add_byte(state, data[i])
    return state


@step
def finish(state: np.uint64) -> np.uint64:
    """Spread the state evenly over all values but `NO_HASH`."""
    shift = np.uint64(33)
    state = (state ^ (state >> shift)) * np.uint64(0xFF51AFD7ED558CCD)
    state = (state ^ (state >> shift)) * np.uint64(0xC4CEB9FE1A85EC53)
    return max(state ^ (state >> shift), np.uint64(1))


@step
def hash_bytes(data: np.ndarray, start: int, end: int) -> np.uint64:
    return finish(add_bytes(SEED, data, start, end))


@step
def _add_eight(state: np.uint64, data: np.ndarray, start: int, end: int) -> np.uint64:
    return finish(state ^ (eight_bytes(data, start) & _LOW_BYTES[min(max(end - start, 0), 8)]))


@step
def quick_hash(data: np.ndarray, start: int, end: int) -> np.uint64:
    """Another hash, which is never stored. It reads up to 16 bytes past `end`."""
    state = SEED * np.uint64(end - start)
    while True:
        state = _add_eight(_add_eight(state, data, start, end), data, start + 8, end)
        start += 16
        if start >= end:
            return state


@kernel
def hash_strings(strings: Strings) -> np.ndarray:
    hashes = np.empty(len(strings.offsets) - 1, np.uint64)
    for i in range(len(hashes)):
        hashes[i] = hash_bytes(strings.data, strings.offsets[i], strings.offsets[i + 1])
    return hashes


@step
def table_size(items: int) -> int:
    """The power of two that keeps an open-addressing table at most half full."""
    size = 8
    while size < 2 * items:
        size *= 2
    return size


@step
def first_slot(size: int, value: np.uint64) -> np.uint64:
    return np.uint64(value) & np.uint64(size - 1)


@step
def find_slot(slots: np.ndarray, size: int, value: np.uint64) -> int:
    """The slot among the first `size` that holds `value`, or the empty one where it belongs."""
    slot = first_slot(size, value)
    # One test for both ends of the search, since no processor can predict which it will be.
    while min(slots[slot] ^ value, slots[slot]) != NO_HASH:
        slot = first_slot(size, slot + np.uint64(1))
    return int(np.int64(slot))


@step
def find_sorted(hashes: np.ndarray, value: np.uint64) -> int:
    """The index of `value` in sorted hashes, or -1.

    Hashes are evenly spread, so the gap between two values says how far to jump.
    """
    low, high = 0, len(hashes) - 1
    density = len(hashes) / 2.0**64
    guess = int(float(value) * density)
    while low <= high:
        guess = min(max(guess, low), high)
        found = hashes[guess]
        if found == value:
            return guess
        if found < value:
            low = guess + 1
        else:
            high = guess - 1
        guess += int((float(value) - float(found)) * density)
    return -1


@kernel
def look_up(sorted_hashes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The index of each value in `sorted_hashes`, or -1."""
    rows = np.empty(len(values), np.int64)
    for i in range(len(values)):
        rows[i] = find_sorted(sorted_hashes, values[i])
    return rows
