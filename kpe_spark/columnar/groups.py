"""Equal items within each document of a batch."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.hashing import NO_HASH, find_slot, table_size
from kpe_spark.columnar.jit import kernel, step


class Groups(NamedTuple):
    """Document `d` has groups `offsets[d]:offsets[d + 1]`, in order of first appearance.

    `of` gives each item's group, or -1; `first` and `counts` give each first item and size.
    """

    of: np.ndarray
    first: np.ndarray
    counts: np.ndarray
    offsets: np.ndarray


@step
def longest_run(offsets: np.ndarray) -> int:
    longest = 0
    for i in range(len(offsets) - 1):
        longest = max(longest, offsets[i + 1] - offsets[i])
    return longest


@kernel
def group_by_document(hashes: np.ndarray, documents: np.ndarray) -> Groups:
    """Group items `documents[d]:documents[d + 1]` by hash, passing over `NO_HASH`."""
    of = np.empty(len(hashes), np.int32)
    first = np.empty(len(hashes), np.int32)
    counts = np.zeros(len(hashes), np.int32)
    offsets = np.zeros(len(documents), np.int32)
    slots = np.empty(table_size(longest_run(documents)), np.uint64)
    slot_groups = np.empty(len(slots), np.int32)
    groups = 0
    for document in range(len(documents) - 1):
        size = table_size(documents[document + 1] - documents[document])
        for slot in range(size):
            slots[slot] = NO_HASH
        for item in range(documents[document], documents[document + 1]):
            if hashes[item] == NO_HASH:
                of[item] = -1
                continue
            slot = find_slot(slots, size, hashes[item])
            if slots[slot] == NO_HASH:
                slots[slot] = hashes[item]
                slot_groups[slot] = groups
                first[groups] = item
                groups += 1
            of[item] = slot_groups[slot]
            counts[slot_groups[slot]] += 1
        offsets[document + 1] = groups
    return Groups(of, first[:groups], counts[:groups], offsets)
