"""The table as a Spark DataFrame, with no Delta jar."""

from functools import partial
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from kpe_spark.errors import KpeError
from kpe_spark.formats.locations import Location, locate
from kpe_spark.nightly.outputs import stored_batches
from kpe_spark.nightly.schema import DAY, TABLE_SCHEMA
from kpe_spark.nightly.table import DataFile, Table
from kpe_spark.pipelines.native_parquet import spark_finds
from kpe_spark.pipelines.rows import Batches, spark_schema


def read_table(spark: SparkSession, path: str | Path) -> DataFrame:
    """The latest version of a table of `kpe nightly`."""
    table = Table.open(locate(str(path)))
    if not table.exists:
        raise KpeError(f"there is no table at {path}. kpe nightly makes one.")
    root, files, schema = table.root, table.files, spark_schema(TABLE_SCHEMA)
    if not files:
        return spark.createDataFrame([], schema)
    if spark_finds(root.child(files[0].path)):
        uris = [root.child(file.path).uri for file in files]
        return spark.read.schema(schema).option("basePath", root.uri).parquet(*uris)
    numbers = spark.range(len(files), numPartitions=len(files))
    return numbers.mapInArrow(partial(_read_files, root, files), schema)


def _read_files(root: Location, files: list[DataFile], numbers: Batches) -> Batches:
    for batch in numbers:
        for file in map(files.__getitem__, batch["id"].to_pylist()):
            for rows in stored_batches(root, file):
                yield rows.append_column(DAY, pa.repeat(file.day, len(rows)))
