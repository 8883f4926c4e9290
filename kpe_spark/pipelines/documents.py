"""Reading an input, whatever its formats, into rows of one schema.

Files are parsed once, into parcels that Spark keeps on the executors' disks. The driver then
unifies the schemas that the tasks met, and the parcels are opened into that schema.
"""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from kpe_spark.errors import KpeError
from kpe_spark.formats.batch import BATCH_BYTES, MAX_COLUMNS, SKIPPED_FILE
from kpe_spark.formats.listing import InputFile, list_files
from kpe_spark.formats.names import missing_columns
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.reading import read_file
from kpe_spark.formats.source import Span
from kpe_spark.formats.types import conform
from kpe_spark.pipelines.hadoop import locate_anywhere
from kpe_spark.pipelines.native_parquet import NativeParquet, as_native
from kpe_spark.pipelines.parcels import (
    Kind,
    Tally,
    open_parcels,
    tally_of,
    to_parcels,
)
from kpe_spark.pipelines.parsing import parse_files
from kpe_spark.pipelines.rows import Batches, LocalRows, Rows, SparkRows, task_rows
from kpe_spark.pipelines.session import task_slots
from kpe_spark.pipelines.tasks import TASK_BYTES, Piece, plan_tasks, read_pieces


@dataclass(frozen=True)
class Documents:
    """An input that has been read. `set_aside` gives JSON lines."""

    tally: Tally
    schema: pa.Schema
    rows_of: Callable[[pa.Schema], Rows]
    set_aside: Callable[[], Iterable[bytes]] = tuple
    release: Callable[[], object] = tuple
    is_native: bool = False

    def rows(self, names: Iterable[str]) -> Rows:
        return self.rows_of(pa.schema([self.schema.field(name) for name in names]))

    def frame(self, names: Iterable[str]) -> DataFrame:
        """For an input that was read on Spark."""
        rows = self.rows(names)
        assert isinstance(rows, SparkRows)
        return rows.frame


def read_documents(
    spark: SparkSession, paths: str | Path | Iterable[str | Path], **options: Any
) -> DataFrame:
    """The records of files, folders and globs. `options` are the fields of `ReadOptions`.

    Warns with the counts of what was set aside or skipped; `read_on_spark` gives those rows.
    """
    names = [paths] if isinstance(paths, str | Path) else paths
    files = list_files(map(str, names), partial(locate_anywhere, session=lambda: spark))
    documents = read_on_spark(spark, files, ReadOptions.parse(options))
    tally = documents.tally
    if tally.set_aside:
        warnings.warn(f"set aside: {tally.set_aside}. {'; '.join(tally.examples)}", stacklevel=2)
    if skipped := tally.events.get(SKIPPED_FILE):
        warnings.warn(f"files skipped: {skipped:,}. {'; '.join(tally.skipped)}", stacklevel=2)
    return documents.frame(documents.schema.names)


def read_locally(files: Sequence[InputFile], options: ReadOptions) -> Documents:
    parcels = list(to_parcels(0, read_pieces((Piece(file, Span()) for file in files), options)))
    of_kind = {kind: [it for it in parcels if it["kind"][0].as_py() == kind] for kind in Kind}
    tally = Tally.decode(parcels[-1]["content"][0].as_py())
    return Documents(
        tally,
        _schema(tally, options),
        lambda schema: LocalRows(schema, partial(open_parcels, schema, of_kind[Kind.RECORDS])),
        lambda: (parcel["content"][0].as_py() for parcel in of_kind[Kind.SET_ASIDE]),
    )


def read_on_spark(
    spark: SparkSession, files: Sequence[InputFile], options: ReadOptions, native: bool = True
) -> Documents:
    """With `native`, uniform Parquet is not parsed into parcels: faster, but in no set order."""
    slots = task_slots(spark)
    table = as_native([file for file in files if not file.stray], options) if native else None
    if table and table.rows and table.row_groups >= slots:
        return _read_native(spark, table, files, options, slots)

    parcels = parse_files(spark, files, options, slots).persist(StorageLevel.DISK_ONLY)
    of_kind = {kind: parcels.where(F.col("kind") == kind.value) for kind in Kind}
    try:
        tallies = [Tally.decode(row.content) for row in of_kind[Kind.TALLY].collect()]
        tally = Tally.sum(tallies)
        unified = _schema(tally, options)
    except BaseException:
        parcels.unpersist()
        raise
    # binaryFile gives the largest file first, so its parcels always need sorting.
    sizes = [it.size for it in tallies]
    records = of_kind[Kind.RECORDS]
    if _is_uneven(sizes, slots) or any(file.location.hadoop_only for file in files):
        tasks = slots * (1 + tally.size // (slots * TASK_BYTES))
        records = records.repartitionByRange(tasks, "order").sortWithinPartitions("order")
    return Documents(
        tally,
        unified,
        lambda schema: SparkRows(schema, records[["content"]], (partial(open_parcels, schema),)),
        lambda: (row.content for row in of_kind[Kind.SET_ASIDE].toLocalIterator()),
        parcels.unpersist,
    )


def _read_native(
    spark: SparkSession,
    table: NativeParquet,
    files: Sequence[InputFile],
    options: ReadOptions,
    slots: int,
) -> Documents:
    strays, data = [it for it in files if it.stray], [it for it in files if not it.stray]
    tally = Tally.sum(tally_of(batch) for file in strays for batch in read_file(file, options))
    tally.records = table.rows

    def rows_of(schema: pa.Schema) -> SparkRows:
        in_jvm = partial(table.read, spark, schema.names)
        # Spark is better at skipping columns, and only it can reach some files.
        if len(schema) < len(table.schema) or any(file.location.hadoop_only for file in data):
            return SparkRows(schema, in_jvm())
        tasks = plan_tasks(data, 4 * slots)
        rows = task_rows(spark, len(tasks), partial(_read_clean, tasks, options, schema), schema)
        return replace(rows, in_jvm=in_jvm)

    return Documents(tally, table.schema, rows_of, is_native=True)


def _read_clean(
    tasks: list[list[Piece]], options: ReadOptions, schema: pa.Schema, task: int
) -> Batches:
    """Read Parquet with no pass through the JVM. At a fault the job starts over, to count it."""
    for batch in read_pieces(tasks[task], options):
        if batch.set_aside or batch.records.num_columns > len(schema):
            raise KpeError(f"{batch.file} has rows that do not fit its schema.")
        yield conform(batch.records, schema)


def _schema(tally: Tally, options: ReadOptions) -> pa.Schema:
    if tally.error:
        raise KpeError(tally.error)
    if not tally.records:
        counts = [f"Set aside: {count:,} ({why})." for why, count in tally.set_aside.items()]
        skipped = [f"Skipped: {file}" for file in tally.skipped]
        lines = ["the input has no usable record.", *counts, *tally.examples, *skipped]
        raise KpeError("\n".join(lines))
    schema = tally.schema()
    if len(schema) > MAX_COLUMNS:
        raise KpeError(f"the input has {len(schema):,} columns. The limit is {MAX_COLUMNS:,}.")
    for field in options.column.keys() - tally.renamed_fields:
        raise missing_columns("--column", [options.column[field]], schema.names)
    return schema


def _is_uneven(sizes: list[int], slots: int) -> bool:
    """Whether one task, such as a large gzip's, would keep the other cores waiting."""
    return max(sizes) > max(BATCH_BYTES, min(1.2 * sum(sizes) / slots, 2 * TASK_BYTES))
