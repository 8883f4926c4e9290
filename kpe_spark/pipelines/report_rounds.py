"""Rounds of tasks that hand one another Arrow tables, in this process or through Spark's shuffle.

The tables travel packed, so the JVM moves a few large values and never sees a row.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from kpe_spark.pipelines.relations import collected, local_rows
from kpe_spark.pipelines.rows import Batches, LocalRows, Rows, SparkRows, pack, unpack
from kpe_spark.report.shares import Share, Tables

_SHARES = pa.schema({"name": pa.string(), "task": pa.int32(), "content": pa.binary()})


def first_round(rows: Rows, step: Callable[[Batches], Iterable[Share]], tasks: int) -> Rows:
    if isinstance(rows, SparkRows):
        # Reading is planned for costlier steps, whose tasks would be too short for this one.
        rows = SparkRows(rows.schema, rows.source.coalesce(tasks), rows.steps)
    return rows.map(partial(_first, step), _SHARES)


def next_round(shares: Rows, step: Callable[[Tables], Iterable[Share]], tasks: int = 1) -> Rows:
    """Call `step` once for each of the `tasks` that was sent anything."""
    if isinstance(shares, SparkRows):
        shares = SparkRows(_SHARES, shares.frame.repartitionById(tasks, "task"))
    return shares.map(partial(_next, step), _SHARES)


def named(shares: Rows, names: Iterable[str]) -> Rows:
    if isinstance(shares, LocalRows):
        return local_rows(collected(shares).filter(pc.field("name").isin(list(names))))
    return SparkRows(_SHARES, shares.frame.where(F.col("name").isin(*names)))


def on_driver(shares: Rows) -> Tables:
    return _opened(collected(shares).to_batches())


def _first(step: Callable[[Batches], Iterable[Share]], batches: Batches) -> Batches:
    return _packed(step(batches))


def _next(step: Callable[[Tables], Iterable[Share]], batches: Batches) -> Batches:
    tables = _opened(batches)
    return _packed(step(tables) if tables else ())


def _packed(shares: Iterable[Share]) -> Batches:
    for name, rows, task in shares:
        for batch in rows.combine_chunks().to_batches():
            if len(batch):
                yield pa.record_batch([[name], [task], [pack(batch)]], schema=_SHARES)


def _opened(batches: Iterable[pa.RecordBatch]) -> Tables:
    parts = defaultdict(list)
    for batch in batches:
        for name, content in zip(batch["name"].to_pylist(), batch["content"], strict=True):
            parts[name].append(unpack(content.as_buffer()))
    return {name: pa.Table.from_batches(it) for name, it in parts.items()}
