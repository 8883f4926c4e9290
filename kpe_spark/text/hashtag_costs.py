"""The table that says how unlikely an English word is in a hashtag, alone or after another."""

import functools
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from kpe_spark.columnar.hashing import finish
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.models import BUNDLED

COSTS_FILE = BUNDLED / "hashtag-words" / "costs.safetensors"
COSTS_VERSION = 1

# A cost is minus the log of a probability, in eighths. It fits a byte.
PER_NAT, ABSENT = 8, 255

# Tuned costs. The first four are added to a word of a split that is in no known pair.
PENALTIES = {
    "short and last": 16,
    "one letter": 24,
    "two letters": 8,
    "rare and short": 16,
    "unknown word": 104,
    "each letter of an unknown word": 13,
    "unknown word in a split": 8,
}
SHORT_LAST, ONE, TWO, RARE_SHORT, UNKNOWN, LETTER, UNKNOWN_PART = range(len(PENALTIES))

_BUCKET = 4
_MARK = np.uint64(0xFFFFFF00)


class Costs(NamedTuple):
    """`words` and `pairs` are buckets of four slots. A slot is 24 bits of a hash, then a cost."""

    words: np.ndarray
    pairs: np.ndarray
    penalties: np.ndarray


@functools.cache
def english_costs() -> Costs:
    arrays = load_file(COSTS_FILE)
    return Costs(*(arrays[name] for name in Costs._fields))


@step
def pair_hash(first: np.uint64, second: np.uint64) -> np.uint64:
    return finish(first * np.uint64(3) + second)


@step
def _bucket(slots: np.ndarray, value: np.uint64) -> np.uint32:
    half = np.uint64(32)
    return np.uint32(((value >> half) * np.uint64(len(slots) // _BUCKET) >> half) * _BUCKET)


@step
def cost_of(slots: np.ndarray, value: np.uint64) -> int:
    """The cost stored under a hash, or ABSENT. With no branch, look-ups overlap in the CPU."""
    first, mark, least = _bucket(slots, value), np.uint32(value & _MARK), np.uint32(ABSENT)
    for slot in range(_BUCKET):
        least = min(least, np.uint32(slots[np.uint32(first + slot)] ^ mark))
    return int(np.int64(least))


@kernel
def pair_hashes(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    return np.array([pair_hash(firsts[i], seconds[i]) for i in range(len(firsts))])


@kernel
def to_slots(hashes: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """A table two fifths full. About 2% of entries find no room: give the dispensable ones last."""
    slots = np.full(_BUCKET * (1 + len(hashes) * 5 // 8), ABSENT, np.uint32)
    for entry, value in enumerate(hashes):
        first = int(np.int64(_bucket(slots, value)))
        for slot in range(first, first + _BUCKET):
            if slots[slot] == ABSENT:
                slots[slot] = value & _MARK | np.uint64(costs[entry])
                break
    return slots
