"""The table as a Spark DataFrame, with no Delta jar."""

from functools import partial
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from kpe_spark.errors import KpeError
from kpe_spark.formats.locations import Location, locate
from kpe_spark.nightly.schema import DAY
from kpe_spark.nightly.table import DataFile, Table, stored_batches
from kpe_spark.pipelines.native_parquet import spark_finds
from kpe_spark.pipelines.rows import Batches, spark_schema, task_rows


def read_table(spark: SparkSession, path: str | Path) -> DataFrame:
    """The latest version of a table of `kpe nightly`."""
    table = Table.open(locate(str(path)))
    if not table.exists:
        raise KpeError(f"there is no table at {path}. kpe nightly makes one.")
    root, files, schema = table.root, table.files, spark_schema(table.schema)
    if not files:
        return spark.createDataFrame([], schema)
    if spark_finds(root.child(files[0].path)):
        uris = [root.child(file.path).uri for file in files]
        return spark.read.schema(schema).option("basePath", root.uri).parquet(*uris)
    read = partial(_read_file, root, files, table.result_type)
    return task_rows(spark, len(files), read, table.schema).frame


def _read_file(root: Location, files: list[DataFile], kind: pa.ListType, task: int) -> Batches:
    for rows in stored_batches(root, files[task], kind):
        yield rows.append_column(DAY, pa.repeat(files[task].day, len(rows)))
