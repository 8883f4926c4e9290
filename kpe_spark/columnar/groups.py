"""Equal items within each document of a batch."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.hashing import NO_HASH, find_slot, table_size
from kpe_spark.columnar.jit import kernel, step

_SPARSE = 2  # A table this much larger than it need be has few collisions.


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
    of = np.full(len(hashes), -1, np.int32)
    first = np.empty(len(hashes), np.int32)
    counts = np.zeros(len(hashes), np.int32)
    offsets = np.zeros(len(documents), np.int32)
    items = np.empty(longest_run(documents), np.uint32)
    slots = np.empty(table_size(_SPARSE * len(items)), np.uint64)
    slot_groups = np.empty(len(slots), np.uint32)
    groups = 0
    # Neither loop branches on an item, since a wrong guess costs more than the work.
    for document in range(len(documents) - 1):
        count = 0
        for item in range(np.uint32(documents[document]), np.uint32(documents[document + 1])):
            items[count] = item
            count += hashes[item] != NO_HASH
        size = table_size(_SPARSE * count)
        for slot in range(size):
            slots[slot] = NO_HASH
        for i in range(count):
            item = items[i]
            slot = find_slot(slots, size, hashes[item])
            is_new = slots[slot] == NO_HASH
            group = np.uint32(groups * is_new + slot_groups[slot] * (not is_new))
            slots[slot], slot_groups[slot] = hashes[item], group
            of[item], first[groups] = group, item
            counts[group] += 1
            groups += is_new
        offsets[document + 1] = groups
    return Groups(of, first[:groups], counts[:groups], offsets)
