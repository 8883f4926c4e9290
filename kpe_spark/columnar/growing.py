"""Tables that grow batch by batch."""

import numpy as np

from kpe_spark.columnar.hashing import find_slot, first_slot
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.simd import AHEAD, empty_aligned, prefetch
from kpe_spark.columnar.strings import Strings


class GrowingArray:
    """An array that is appended to in amortised constant time."""

    def __init__(self, first: np.ndarray, expected: int = 0) -> None:
        """Room for `expected` rows is set aside at once. It takes memory only as it fills."""
        self._buffer = empty_aligned((expected, *first.shape[1:]), first.dtype)
        self.values = self._buffer[:0]
        self.append(first)

    def append(self, rows: np.ndarray) -> None:
        used, needed = len(self.values), len(self.values) + len(rows)
        if needed > len(self._buffer):
            self._buffer = empty_aligned((2 * needed, *rows.shape[1:]), self.values.dtype)
            self._buffer[:used] = self.values
        self._buffer[used:needed] = rows
        self.values = self._buffer[:needed]


class GrowingStrings:
    def __init__(self) -> None:
        self._data = GrowingArray(np.empty(0, np.uint8))
        self._offsets = GrowingArray(np.zeros(1, np.int32))

    def append(self, strings: Strings) -> None:
        self._offsets.append(strings.offsets[1:] + len(self._data.values))
        self._data.append(strings.data[: strings.offsets[-1]])

    @property
    def values(self) -> Strings:
        return Strings(self._data.values, self._offsets.values)

    def since(self, first: int) -> Strings:
        return Strings(self._data.values, self._offsets.values[first:])


class Numbering:
    """Numbers distinct hashes from 0, in the order in which they arrive."""

    def __init__(self) -> None:
        self._hashes = GrowingArray(np.empty(0, np.uint64))
        self._slots = np.zeros(1, np.uint64)
        self._numbers = np.full(1, -1, np.int32)

    def __len__(self) -> int:
        return len(self._hashes.values)

    def add(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each hash's number, and the positions at which new hashes first stand."""
        most = len(self) + len(hashes)
        if 2 * most > len(self._slots):
            self._slots = np.zeros(1 << (3 * most).bit_length(), np.uint64)
            self._numbers = np.full(len(self._slots), -1, np.int32)
            _number(self._slots, self._numbers, 0, self._hashes.values)
        numbers, new = _number(self._slots, self._numbers, len(self), hashes)
        self._hashes.append(hashes[new])
        return numbers, new

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """Each hash's number, or -1."""
        return _find(self._slots, self._numbers, hashes.ravel()).reshape(hashes.shape)

    @classmethod
    def of(cls, distinct_hashes: np.ndarray) -> "Numbering":
        numbering = cls()
        numbering.add(distinct_hashes)
        return numbering


@step
def _look_ahead(slots: np.ndarray, slot_numbers: np.ndarray, hashes: np.ndarray, i: int) -> None:
    """A large table is mostly out of the cache, so ask early for a slot that is needed soon."""
    slot = first_slot(len(slots), hashes[min(i + AHEAD, len(hashes) - 1)])
    prefetch(slots, slot)
    prefetch(slot_numbers, slot)


@kernel
def _find(slots: np.ndarray, slot_numbers: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    numbers = np.empty(len(hashes), np.int32)
    for i in range(len(hashes)):
        _look_ahead(slots, slot_numbers, hashes, i)
        numbers[i] = slot_numbers[find_slot(slots, len(slots), hashes[i])]
    return numbers


@kernel
def _number(
    slots: np.ndarray, slot_numbers: np.ndarray, known: int, hashes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    numbers = np.empty(len(hashes), np.int32)
    new = np.empty(len(hashes), np.int32)
    added = 0
    for i in range(len(hashes)):
        _look_ahead(slots, slot_numbers, hashes, i)
        slot = find_slot(slots, len(slots), hashes[i])
        if slots[slot] != hashes[i]:
            slots[slot] = hashes[i]
            slot_numbers[slot] = known + added
            new[added] = i
            added += 1
        numbers[i] = slot_numbers[slot]
    return numbers, new[:added]
