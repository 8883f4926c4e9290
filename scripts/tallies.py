"""Counting hashes, alone or with a number such as their document's."""

import numpy as np

from kpe_spark.columnar.hashing import look_up

_SPREAD = np.uint64(0xD1B54A32D192ED03)


class Tally:
    def __init__(self, hashes: np.ndarray) -> None:
        self.hashes, counts = np.unique(hashes, return_counts=True)
        self._counts = np.append(counts, 0).astype(np.int32)

    def __getitem__(self, hashes: np.ndarray) -> np.ndarray:
        return self._counts[look_up(self.hashes, hashes)]


def paired(hashes: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return hashes + (numbers + 1).astype(np.uint64) * _SPREAD
