"""Deciding from their keys which rows must go. The outcome never depends on the order of arrival.

A post is known by its day, namespace and id. Of its rows only those with the latest `updated_at`
stand, and of those one for each text. A deletion holds for every day.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kpe_spark.formats.posts.mastodon import ANY_SERVER, SERVER_NAMESPACES
from kpe_spark.nightly.keys import (
    DELETED_SCHEMA,
    HASH_RANGE,
    KeyFile,
    Role,
    Scan,
    read_range,
    scan_keys,
    write_sorted,
)
from kpe_spark.nightly.storage import DELETED, Desk
from kpe_spark.nightly.workers import Workers
from kpe_spark.pipelines.tasks import groups

_TASK_KEYS = 2_000_000
# What a key costs to scan and to judge, in bytes of text to tag.
_SCAN_WEIGHT, _JUDGE_WEIGHT = 4, 16
_POST = ["day", "namespace", "id"]


@dataclass
class Verdicts:
    files: list[KeyFile] = field(default_factory=list)  # `holder` and `row` of each row that goes
    dropped: Counter[int] = field(default_factory=Counter)  # how many rows, by holder
    deleted: dict[str, int] = field(default_factory=dict)  # files of the new deletions
    counts: Counter[str] = field(default_factory=Counter)


def scan(
    desk: Desk, workers: Workers, scans: Sequence[Scan], wanted: Sequence[KeyFile] | None = None
) -> list[KeyFile]:
    """The keys of `scans`, or at least those that share an id with the `wanted` ones."""
    if wanted is not None and not wanted:
        return []
    fits_a_task = sum(it.rows for it in wanted or ()) <= _TASK_KEYS
    rows = sum(it.rows for it in scans)
    share = min(rows / workers.slots(rows * _SCAN_WEIGHT, is_light=True), _TASK_KEYS)
    task = partial(scan_keys, desk, wanted if wanted and fits_a_task else ())
    found = workers.map(task, groups(scans, lambda it: it.rows, share), rows * _SCAN_WEIGHT, True)
    return [file for files in found for file in files]


def judge(desk: Desk, workers: Workers, keys: Sequence[KeyFile]) -> Verdicts:
    rows = sum(file.rows for file in keys)
    weight = rows * _JUDGE_WEIGHT
    count = max(workers.slots(weight, is_light=True), -(-rows // _TASK_KEYS)) if rows else 0
    ranges = [(HASH_RANGE * n // count, HASH_RANGE * (n + 1) // count - 1) for n in range(count)]
    total = Verdicts()
    for part in workers.map(partial(_judge_range, desk, keys), ranges, weight, is_light=True):
        total.files += part.files
        total.dropped.update(part.dropped)
        total.deleted |= part.deleted
        total.counts.update(part.counts)
    return total


def _judge_range(desk: Desk, files: Sequence[KeyFile], hashes: tuple[int, int]) -> Verdicts:
    keys = _contested(read_range(desk.root, files, "hash", *hashes))
    verdicts = Verdicts()
    if not len(keys):
        return verdicts
    frame = keys.to_pandas(use_threads=False).sort_values(["role", "holder", "row"])
    is_deletion = frame.role >= Role.DELETED
    deletions = frame[is_deletion].drop_duplicates(DELETED_SCHEMA.names)
    dropped, verdicts.counts = decide(frame[~is_deletion], deletions)
    if len(dropped):
        places = dropped[["holder", "row"]].drop_duplicates().sort_values("holder")
        verdicts.files = [write_sorted(desk, pa.table(dict(places.items())), "holder")]
        verdicts.dropped = Counter(places.holder.value_counts().to_dict())
    if len(notices := deletions[deletions.role == Role.NOTICE]):
        verdicts.deleted = write_deleted(desk, pa.Table.from_pandas(notices, DELETED_SCHEMA))
    return verdicts


def write_deleted(desk: Desk, ids: pa.Table) -> dict[str, int]:
    path = desk.new_path(DELETED, ".parquet")
    with desk.create(path) as file:
        pq.write_table(ids.replace_schema_metadata(), file)
    return {path: len(ids)}


def _contested(keys: pa.Table) -> pa.Table:
    """Without the keys that share their hash with no other, which are nearly all."""
    hashes = keys["hash"].to_numpy()
    ordered = np.sort(hashes)
    shared = pc.is_in(keys["hash"], pa.array(ordered[1:][ordered[1:] == ordered[:-1]]))
    return keys.filter(pc.or_(shared, pc.equal(keys["role"], int(Role.NOTICE))))


def decide(rows: pd.DataFrame, deletions: pd.DataFrame) -> tuple[pd.DataFrame, Counter[str]]:
    """The rows that go, and the counts. Of equal rows the first stands."""
    streamed = rows.namespace[rows.id.isin(deletions.id[deletions.namespace == ANY_SERVER])]
    is_deleted = (
        rows.id.isin(deletions.id[deletions.namespace.isna()])
        | _names(rows).isin(_names(deletions))
        | rows.index.isin(streamed.index[streamed.str.fullmatch(SERVER_NAMESPACES, na=False)])
        | ((rows.role == Role.LINE) & rows.id.isin(deletions.id))
    )
    deleted, posts = rows[is_deleted], rows[~is_deleted & (rows.role <= Role.NEW)]
    posts = posts.assign(post=posts.groupby(_POST, sort=False).ngroup())
    is_stale = posts.updated < posts.groupby("post").updated.transform("max")
    stale, latest = posts[is_stale], posts[~is_stale]
    is_repeat = latest.duplicated(["post", "text_hash"]) & (latest.role == Role.NEW)
    repeats, standing = latest[is_repeat], latest[~is_repeat]
    counts = {
        "repeated": len(repeats) + (stale.role == Role.NEW).sum(),
        "replaced": (stale.role == Role.STORED).sum(),
        "conflicts": (standing.duplicated("post") & (standing.role == Role.NEW)).sum(),
        "deleted": (deleted.role <= Role.NEW).sum(),
        "kept_out": (deleted.role == Role.NEW).sum(),
    }
    places = [part[["holder", "row"]] for part in (deleted, stale, repeats)]
    return pd.concat(places), Counter({name: int(count) for name, count in counts.items()})


def _names(keys: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(keys[DELETED_SCHEMA.names])
