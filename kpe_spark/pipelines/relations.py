"""Operations on whole tables of `Rows`, in this process or on Spark."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import StorageLevel
from pyspark.sql import Window
from pyspark.sql import functions as F

from kpe_spark.formats.batch import BATCH_ROWS
from kpe_spark.pipelines.job import Job
from kpe_spark.pipelines.rows import Batches, LocalRows, Rows, SparkRows, spark_schema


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


def totals(counts: Rows, minimum: int = 1) -> Rows:
    """The second of two columns, added up by the first."""
    key, count = counts.schema.names
    if isinstance(counts, SparkRows):
        sums = counts.frame.groupBy(key).agg(F.sum(count).alias(count))
        return SparkRows(counts.schema, sums.where(F.col(count) >= minimum))
    table = collected(counts).group_by(key, use_threads=False).aggregate([(count, "sum")])
    return local_rows(table.rename_columns([key, count]).filter(pc.field(count) >= minimum))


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
        both = collected(rows).join(table, key, join_type="full outer")
        return local_rows(both.select(schema.names))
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


def selected(rows: Rows, *names: str) -> Rows:
    if isinstance(rows, SparkRows):
        return SparkRows(pa.schema(map(rows.schema.field, names)), rows.frame.select(*names))
    return local_rows(collected(rows).select(names))


def computed(rows: Rows, compute: Callable[[pa.RecordBatch], list], **types: pa.DataType) -> Rows:
    """The columns that `compute` makes of each batch."""
    schema = pa.schema(types)
    return rows.map(partial(_each_batch, compute, schema), schema)


def _each_batch(
    compute: Callable[[pa.RecordBatch], list], schema: pa.Schema, batches: Batches
) -> Batches:
    return (pa.record_batch(compute(batch), schema=schema) for batch in batches)


def joined(left: Rows, right: Rows) -> Rows:
    """The inner join on the first column of `right`."""
    key = right.schema.names[0]
    schema = pa.unify_schemas([left.schema, right.schema])
    if isinstance(left, SparkRows) and isinstance(right, SparkRows):
        return SparkRows(schema, left.frame.join(right.frame, key).select(schema.names))
    table = collected(left).join(collected(right), key, join_type="inner", use_threads=False)
    return local_rows(table.select(schema.names))


def least(rows: Rows) -> Rows:
    """One row for each value of the first column: the least, by the others in turn."""
    key, *others = rows.schema.names
    if isinstance(rows, SparkRows):
        firsts = rows.frame.groupBy(key).agg(F.min(F.struct(others)).alias("first"))
        return SparkRows(rows.schema, firsts.select(key, "first.*"))
    table = collected(rows)
    # Nulls come first, as they do on Spark.
    keys = [it for column in table.columns for it in (column.is_valid(), column)]
    names = list(map(str, range(len(keys))))
    table = table.take(pc.sort_indices(pa.table(keys, names), [(it, "ascending") for it in names]))
    return local_rows(table.take(np.unique(table[key].to_numpy(), return_index=True)[1]))


def spread(
    rows: Rows, how: Literal["min", "sum"], column: str, over: str, into: str | None = None
) -> Rows:
    """Each row gets the `how` of a number over all the rows that share its value of `over`.

    A window, not a self-join, so that Spark's plan stays a line however many of these follow.
    """
    into = into or column
    schema = pa.unify_schemas([rows.schema, pa.schema({into: rows.schema.field(column).type})])
    if isinstance(rows, SparkRows):
        value = getattr(F, how)(column).over(Window.partitionBy(over))
        return SparkRows(schema, rows.frame.withColumn(into, value))
    table = collected(rows)
    found = table.group_by(over, use_threads=False).aggregate([(column, how)])
    values = found[f"{column}_{how}"].take(pc.index_in(table[over], found[over].combine_chunks()))
    columns = [values if name == into else table[name] for name in schema.names]
    return local_rows(pa.table(columns, schema=schema))


def at_least(rows: Rows, column: str, value: int) -> Rows:
    if isinstance(rows, SparkRows):
        return SparkRows(rows.schema, rows.frame.where(F.col(column) >= value))
    return local_rows(collected(rows).filter(pc.field(column) >= value))


def tallied(rows: Rows, column: str) -> dict[str, int]:
    """How often each of a column's few values occurs, commonest first."""
    if isinstance(rows, SparkRows):
        counts = dict(map(tuple, rows.frame.groupBy(column).count().collect()))
    else:
        found = collected(rows)[column].value_counts().to_pylist()
        counts = {it["values"]: it["counts"] for it in found}
    return dict(sorted(counts.items(), key=lambda it: (-it[1], it[0])))


def delivered(job: Job, save: Callable[[Path], None]) -> Callable[[], Path]:
    """Gets a file to wherever the job's steps run. A step calls the result to find it."""
    if job.spark:
        from kpe_spark.udfs.shipping import received, send

        return partial(received, send(job.spark, save))
    path = job.scratch() / "delivered"
    save(path)
    return partial(Path, path)
