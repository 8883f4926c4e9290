"""Running the readers on the executors."""

import io
from collections.abc import Iterator, Sequence
from functools import partial
from urllib.parse import quote, unquote

from pyspark.sql import DataFrame, SparkSession

from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.reading import read_file
from kpe_spark.pipelines.native_parquet import UNSAFE_FOR_SPARK
from kpe_spark.pipelines.parcels import PARCEL_SCHEMA, to_parcels
from kpe_spark.pipelines.rows import Batches, spark_schema, task_rows
from kpe_spark.pipelines.tasks import Piece, plan_tasks, read_pieces, task_bytes


def parse_files(
    spark: SparkSession, files: Sequence[InputFile], options: ReadOptions, slots: int
) -> DataFrame:
    """A frame of parcels."""
    schema = spark_schema(PARCEL_SCHEMA)
    direct = [file for file in files if not file.location.hadoop_only]
    tasks = plan_tasks(direct, slots, task_bytes(direct, options))
    parse_task = partial(_parse_task, tasks, options)
    parcels = task_rows(spark, len(tasks), parse_task, PARCEL_SCHEMA).frame
    if remote := [file for file in files if file.location.hadoop_only]:
        by_name = named_for_workers(remote, first=len(tasks))
        parse = partial(_parse_contents, by_name, options)
        parcels = parcels.union(file_contents(spark, remote).mapInArrow(parse, schema))
    return parcels


def _parse_task(tasks: list[list[Piece]], options: ReadOptions, task: int) -> Batches:
    return to_parcels(task, read_pieces(tasks[task], options))


def file_contents(spark: SparkSession, files: list[InputFile]) -> DataFrame:
    """Whole files through `binaryFile`. The driver fetches the few that it would pass over."""
    locations = [file.location for file in files if file.size]
    hidden = [it for it in locations if UNSAFE_FOR_SPARK.search(it.path)]
    fetched = [(quote(str(location)), location.read_bytes()) for location in hidden]
    contents = spark.createDataFrame(fetched, "path string, content binary")
    if visible := [it.uri for it in locations if not UNSAFE_FOR_SPARK.search(it.path)]:
        contents = contents.union(spark.read.format("binaryFile").load(visible)["path", "content"])
    return contents


def _parse_contents(
    files: dict[str, tuple[int, InputFile]], options: ReadOptions, contents: Batches
) -> Batches:
    for task, file, stored in received(files, contents):
        yield from to_parcels(task, read_file(file, options, content=stored))


def named_for_workers(files: list[InputFile], first: int = 0) -> dict[str, tuple[int, InputFile]]:
    return {
        _comparable(file.location.uri): (number, detached(file))
        for number, file in enumerate(files, first)
    }


def received(
    files: dict[str, tuple[int, InputFile]], contents: Batches
) -> Iterator[tuple[int, InputFile, io.BytesIO]]:
    """Each row of `file_contents`, with the number and the file that `named_for_workers` gave."""
    for batch in contents:
        for path, content in zip(batch["path"].to_pylist(), batch["content"], strict=True):
            yield *files[_comparable(unquote(path))], io.BytesIO(content.as_buffer())


def _comparable(uri: str) -> str:
    """Hadoop writes `viewfs:///a` as `viewfs:/a`."""
    return uri.replace(":///", ":/", 1)


def detached(file: InputFile) -> InputFile:
    """Hadoop's file system lives in the driver's JVM, so workers get only the file's name."""
    return file._replace(location=file.location._replace(filesystem=None))
