"""The embedding space of a file of pretrained vectors, which is streamed and never held whole."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from kpe_spark.errors import KpeError
from kpe_spark.formats.listing import list_files
from kpe_spark.pipelines.job import Job
from kpe_spark.pipelines.relations import collected, kept, local_rows
from kpe_spark.pipelines.rows import Batches, Rows, SparkRows, task_rows
from kpe_spark.pipelines.session import task_slots
from kpe_spark.pipelines.tasks import Piece, plan_tasks
from kpe_spark.reading_time.vectors import VECTORS, VectorFile


class PretrainedSpace:
    source = "vectors"

    def __init__(self, job: Job, name: str) -> None:
        files = [file for file in list_files([name], job.locate) if not file.stray]
        if len(files) != 1:
            raise KpeError(f"--vectors takes one file, and {name} holds {len(files)}.")
        if files[0].location.hadoop_only:
            raise KpeError(f"workers cannot stream {name}. Copy it to a disk, S3 or HDFS.")
        self.name = str(files[0].location)
        self._job = job
        self._file = VectorFile.inspect(files[0])

    def embed(self, words: Rows) -> Rows:
        if isinstance(words, SparkRows):
            return self._on_spark(words)
        table = collected(words)
        lines, found = 0, []
        for batch in self._file.read(wanted=set(table["word"].to_pylist())):
            lines += len(batch)
            found.append(batch.drop_null())
        self._file.check_count(lines)
        vectors = pa.Table.from_batches(found, VECTORS)
        best = vectors.group_by("word").aggregate([("rank", "min")])["rank_min"]
        if len(best) < len(vectors):
            vectors = vectors.filter(pc.is_in(vectors["rank"], best.combine_chunks()))
        rows = pc.index_in(vectors["word"], table["word"].combine_chunks())
        return local_rows(table.take(rows).append_column("vector", vectors["vector"]))

    def _on_spark(self, words: SparkRows) -> SparkRows:
        spark = words.source.sparkSession
        tasks = plan_tasks([self._file.file], task_slots(spark))
        read = partial(_read, self._file, tasks)
        rows = kept(self._job, task_rows(spark, len(tasks), read, VECTORS))
        assert isinstance(rows, SparkRows)
        self._file.check_count(rows.frame.count())
        # Left to itself, Spark may broadcast the vectors, by way of the driver.
        joined = rows.frame.dropna().join(words.frame.hint("shuffle_hash"), "word")
        firsts = joined.groupBy(words.schema.names).agg(F.min_by("vector", "rank").alias("vector"))
        return SparkRows(words.schema.append(VECTORS.field("vector")), firsts)


def _read(file: VectorFile, tasks: list[list[Piece]], task: int) -> Batches:
    for piece in tasks[task]:
        yield from file.read(piece.span)
