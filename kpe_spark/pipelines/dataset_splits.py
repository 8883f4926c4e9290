"""Sharing posts out among train, dev and test, so that no near-copies are parted.

Posts that share a signature join one group, and a hash of the group picks its split. Groups grow
for a fixed number of rounds, so that cost is linear. Where a chain of near-copies is longer than
that, the held-out posts at its seams are dropped.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from kpe_spark.pipelines.relations import at_least, computed, spread
from kpe_spark.pipelines.rows import Rows

SPLITS = ("train", "dev", "test")  # sorted by who keeps a post at a seam
SEAM = "a near-copy is in another split"

_ROUNDS = 3
# A group with more posts, and more than this share of all, would sway a score. It goes to train.
_LARGE_GROUP, _LARGE_SHARE = 20, 0.002


class Shares(NamedTuple):
    dev: float
    test: float
    seed: int


def assign_splits(signed: Rows, count: int, shares: Shares) -> Rows:
    """A `verdict` for each distinct `wording` of `count` posts: a split, or `SEAM`."""
    links = computed(signed, _links, **_numbers("signature wording group own uses"))
    # The great majority of signatures occur once, and link nothing.
    links = at_least(spread(links, "sum", "uses", over="signature"), "uses", 2)
    for _ in range(_ROUNDS):
        links = _least_nearby(links, "group")
    links = spread(links, "sum", "own", over="group", into="size")
    draw = partial(_draw, shares, max(_LARGE_GROUP, _LARGE_SHARE * count))
    links = computed(links, draw, **_numbers("signature wording own split nearby"))
    posts = at_least(_least_nearby(links, "nearby"), "own", 1)
    return computed(posts, _verdicts, wording=pa.int64(), verdict=pa.string())


def _numbers(names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names.split(), pa.int64())


def _links(batch: pa.RecordBatch) -> list:
    """A row for each of a post's signatures, and an `own` row that stands for the post itself."""
    lists, posts = batch["signatures"], batch["wording"]
    signatures = pa.concat_arrays([posts, lists.flatten()])
    wordings = pa.concat_arrays([posts, posts.take(pc.list_parent_indices(lists))])
    own = (np.arange(len(wordings)) < len(posts)).astype(np.int64)
    return [signatures, wordings, wordings, own, 1 + own]


def _least_nearby(links: Rows, column: str) -> Rows:
    """Each post takes the least of its own value and those of its near-copies."""
    return spread(spread(links, "min", column, over="signature"), "min", column, over="wording")


def _draw(shares: Shares, largest: float, batch: pa.RecordBatch) -> list:
    groups = batch["group"].to_pylist()
    hashes = [xxh3_64_intdigest(it.to_bytes(8, signed=True), shares.seed) for it in groups]
    draws = np.array(hashes, np.float64) / 2**64
    splits = (draws < shares.test + shares.dev).astype(np.int64) + (draws < shares.test)
    splits *= batch["size"].to_numpy() <= largest
    return [batch["signature"], batch["wording"], batch["own"], splits, splits]


def _verdicts(batch: pa.RecordBatch) -> list:
    names = pa.array(SPLITS).take(batch["split"])
    return [batch["wording"], pc.if_else(pc.equal(batch["split"], batch["nearby"]), names, SEAM)]
