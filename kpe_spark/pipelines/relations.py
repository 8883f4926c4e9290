"""Operations on whole tables of `Rows`, in this process or on Spark."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import StorageLevel
from pyspark.sql import functions as F

from kpe_spark.formats.batch import BATCH_ROWS
from kpe_spark.pipelines.job import Job
from kpe_spark.pipelines.rows import LocalRows, Rows, SparkRows, spark_schema


def local_rows(table: pa.Table) -> LocalRows:
    return LocalRows(table.schema, lambda: iter(table.to_batches(BATCH_ROWS)))


def collected(rows: Rows) -> pa.Table:
    """On the driver: only for rows that are local already, or few."""
    if isinstance(rows, SparkRows):
        return rows.frame.toArrow().cast(rows.schema)
    return pa.Table.from_batches(rows.stream(), rows.schema)


def kept(job: Job, rows: Rows) -> Rows:
    """Rows that are computed once, however often the job reads them."""
    if isinstance(rows, LocalRows):
        return local_rows(collected(rows))
    frame = rows.frame.persist(StorageLevel.DISK_ONLY)
    job.defer(frame.unpersist)
    return SparkRows(rows.schema, frame)


def totals(counts: Rows, at_least: int = 1) -> Rows:
    """The second of two columns, added up by the first."""
    key, count = counts.schema.names
    if isinstance(counts, SparkRows):
        sums = counts.frame.groupBy(key).agg(F.sum(count).alias(count))
        return SparkRows(counts.schema, sums.where(F.col(count) >= at_least))
    table = collected(counts).group_by(key, use_threads=False).aggregate([(count, "sum")])
    return local_rows(table.rename_columns([key, count]).filter(pc.field(count) >= at_least))


def matching(rows: Rows, column: str, value: str) -> Rows:
    if isinstance(rows, LocalRows):
        return local_rows(collected(rows).filter(pc.field(column) == value))
    return SparkRows(rows.schema, rows.frame.where(F.col(column) == value))


def ordered(rows: Rows, **order: Literal["ascending", "descending"]) -> Rows:
    if isinstance(rows, LocalRows):
        return local_rows(collected(rows).sort_by(list(order.items())))
    ascending = [direction == "ascending" for direction in order.values()]
    return SparkRows(rows.schema, rows.frame.sort(*order, ascending=ascending))


def full_join(rows: Rows, table: pa.Table, key: str) -> Rows:
    schema = pa.unify_schemas([rows.schema, table.schema])
    if isinstance(rows, LocalRows):
        joined = collected(rows).join(table, key, join_type="full outer")
        return local_rows(joined.select(schema.names))
    other = rows.source.sparkSession.createDataFrame(table, spark_schema(table.schema))
    return SparkRows(schema, rows.frame.join(other, key, "full").select(schema.names))


def without(rows: Rows, others: Rows, key: str) -> Rows:
    """The rows whose `key` none of `others` has."""
    if isinstance(rows, SparkRows) and isinstance(others, SparkRows):
        left = rows.frame.join(others.frame.select(key), key, "left_anti")
        return SparkRows(rows.schema, left.select(rows.schema.names))
    taken = collected(others)[key].combine_chunks()
    return local_rows(collected(rows).filter(~pc.field(key).isin(taken)))


def union(first: Rows, second: Rows) -> Rows:
    if isinstance(first, SparkRows) and isinstance(second, SparkRows):
        return SparkRows(first.schema, first.frame.union(second.frame))
    return local_rows(pa.concat_tables([collected(first), collected(second)]))


def delivered(job: Job, save: Callable[[Path], None]) -> Callable[[], Path]:
    """Gets a file to wherever the job's steps run. A step calls the result to find it."""
    if job.spark:
        from kpe_spark.udfs.shipping import received, send

        return partial(received, send(job.spark, save))
    path = job.scratch() / "delivered"
    save(path)
    return partial(Path, path)
