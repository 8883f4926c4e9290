"""What the training posts say of each run of letters, as one of a few thousand codes.

A post has some fifty runs to look up, so each look reads one cache line and takes no branch. The
price is that one look in 50,000 finds another run's code, and that a full bucket loses its rarest.
"""

import numpy as np

from kpe_spark.columnar.jit import kernel
from kpe_spark.columnar.simd import AHEAD, prefetch

BUCKETS, BUCKET_SIZE = 1 << 17, 8
# A slot is 18 bits of the hash, and then the code. Code 0 is for a run that was not counted.
MOST_CODES = 1 << 14


@kernel
def find_codes(slots: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    codes = np.empty(len(hashes), np.int64)
    for run, value in enumerate(hashes):
        soon = hashes[min(run + AHEAD, len(hashes) - 1)] % np.uint64(BUCKETS)
        prefetch(slots, soon * np.uint64(BUCKET_SIZE))
        bucket, nearest = value % np.uint64(BUCKETS), np.uint32(MOST_CODES)
        mark = np.uint32(value >> np.uint64(32)) & ~np.uint32(MOST_CODES - 1)
        for slot in range(BUCKET_SIZE):
            nearest = min(nearest, np.uint32(slots[bucket, slot] ^ mark))
        codes[run] = nearest % MOST_CODES
    return codes


def fill_slots(hashes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """`hashes` are in order of importance."""
    order = np.argsort(hashes % BUCKETS, kind="stable")
    buckets = hashes[order] % BUCKETS
    places = np.arange(len(order)) - buckets.searchsorted(buckets)
    fits = places < BUCKET_SIZE
    slots = np.zeros((BUCKETS, BUCKET_SIZE), np.uint32)
    marks = (hashes >> 32).astype(np.uint32) & ~np.uint32(MOST_CODES - 1)
    slots[buckets[fits], places[fits]] = (marks | codes.astype(np.uint32))[order[fits]]
    return slots
