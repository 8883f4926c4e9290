"""The embedding space of a file of pretrained vectors, which is streamed and never held whole."""

from functools import partial

from pyspark.sql import functions as F

from kpe_spark.errors import KpeError
from kpe_spark.pipelines.job import Job
from kpe_spark.pipelines.relations import collected, kept, local_rows
from kpe_spark.pipelines.rows import Batches, Rows, SparkRows, task_rows
from kpe_spark.pipelines.session import task_slots
from kpe_spark.pipelines.tasks import Piece, plan_tasks
from kpe_spark.reading_time.vectors import VECTORS, VectorFile


class PretrainedSpace:
    def __init__(self, job: Job, name: str) -> None:
        self._job, self._file = job, VectorFile.named(name, job.locate)
        self.name = str(self._file.file.location)
        if self._file.file.location.hadoop_only:
            raise KpeError(f"workers cannot stream {name}. Copy it to a disk, S3 or HDFS.")

    def embed(self, words: Rows) -> Rows:
        """The rows whose `word` has a vector, with a `vector` column of float32 bytes."""
        if isinstance(words, SparkRows):
            return self._on_spark(words)
        return local_rows(self._file.joined(collected(words)))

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
