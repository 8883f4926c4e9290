"""Joining, reducing and reshaping `Rows` that are all in this process, or all on Spark."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Window
from pyspark.sql import functions as F

from kpe_spark.pipelines.relations import collected, local_rows
from kpe_spark.pipelines.rows import Batches, Rows, SparkRows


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
