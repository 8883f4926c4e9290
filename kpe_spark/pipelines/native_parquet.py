"""Parquet that Spark can read itself, with no pass through our readers."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.locations import Location
from kpe_spark.formats.names import find_fields
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.types import leaves, portable
from kpe_spark.pipelines.rows import spark_schema
from kpe_spark.record import RECORD_SCHEMA

# Spark passes over these names, or takes them for patterns.
UNSAFE_FOR_SPARK = re.compile(r"/[_.][^/]*$|[*?\[\]{}\\:]")


class Footer(NamedTuple):
    schema: pa.Schema
    rows: int
    row_groups: int
    notes: dict[bytes, bytes]


def read_footers(files: Sequence[Location]) -> list[Footer]:
    with ThreadPoolExecutor(1 if any(file.hadoop_only for file in files) else 16) as pool:
        return list(pool.map(_footer, files))


def column(name: str) -> Column:
    """The column of exactly this name, dots and all."""
    return F.col("`" + name.replace("`", "``") + "`")


class NativeParquet(NamedTuple):
    uris: list[str]
    stored: pa.Schema
    schema: pa.Schema
    rows: int
    row_groups: int

    def read(self, spark: SparkSession, names: Sequence[str]) -> DataFrame:
        frame = spark.read.schema(spark_schema(self.stored)).parquet(*self.uris)
        types = spark_schema(self.schema)
        return frame.select([column(it).cast(types[it].dataType).alias(it) for it in names])


def as_native(files: Sequence[InputFile], options: ReadOptions) -> NativeParquet | None:
    """The files as one table, if they share a schema that our reader would leave as it is."""
    locations = [file.location for file in files]
    if options.format not in (None, "parquet") or any(file.partition for file in files):
        return None
    if not all(it.name.endswith(".parquet") and spark_finds(it) for it in locations):
        return None
    try:
        footers = read_footers(locations)
    except (pa.ArrowException, OSError):
        return None
    if not footers or any(footer.schema != footers[0].schema for footer in footers):
        return None
    given = footers[0].schema
    if len({name.lower() for name in given.names}) < len(given):
        return None
    types = {field.name: _types(field) for field in given}
    if None in types.values() or find_fields(str(locations[0]), given.names, options):
        return None
    return NativeParquet(
        [location.uri for location in locations],
        pa.schema({name: pair[0] for name, pair in types.items() if pair}),
        pa.schema({name: pair[1] for name, pair in types.items() if pair}),
        sum(footer.rows for footer in footers),
        sum(footer.row_groups for footer in footers),
    )


def spark_finds(location: Location) -> bool:
    # Spark would need Hadoop's own connector and credentials for an object store.
    is_shared = location.is_local or location.hadoop_only or location.prefix.startswith("hdfs:")
    return is_shared and not UNSAFE_FOR_SPARK.search(location.path)


def _footer(location: Location) -> Footer:
    with location.open() as stored:
        file = pq.ParquetFile(stored, coerce_int96_timestamp_unit="us")
        notes = file.metadata.metadata or {}
        return Footer(file.schema_arrow, file.metadata.num_rows, file.num_row_groups, notes)


def _types(field: pa.Field) -> tuple[pa.DataType, pa.DataType] | None:
    """The type for Spark to read and the type to give, or None if the column needs our reader."""
    stored = portable(field.type)
    if stored is None or not all(_spark_reads(leaf) for leaf, _ in leaves(field.type)):
        return None
    wanted = RECORD_SCHEMA.field(field.name).type if field.name in RECORD_SCHEMA.names else stored
    if pa.types.is_timestamp(stored) and pa.types.is_timestamp(wanted):
        return wanted, wanted
    is_number = pa.types.is_integer(stored) and field.name in ("id", "year")
    return (stored, wanted) if stored == wanted or is_number else None


def _spark_reads(kind: pa.DataType) -> bool:
    if pa.types.is_timestamp(kind):
        return kind.unit != "ns"
    return portable(kind) == kind or (portable(kind) == pa.string() and kind != pa.null())
