"""A table as a stream of Arrow batches, in this process or on Spark, behind one interface.

A job is written once, as steps from batches to batches. On Spark, steps that follow one another
run in a single `mapInArrow`, so rows cross between the JVM and Python once.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice

import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from kpe_spark.errors import KpeError
from kpe_spark.formats.locations import Location
from kpe_spark.formats.types import conform
from kpe_spark.formats.writing import write_parquet

Batches = Iterator[pa.RecordBatch]
Step = Callable[[Batches], Batches]

_COUNTS = pa.map_(pa.string(), pa.int64())
_PACKED = pa.schema({"packed": pa.binary(), "counts": _COUNTS})
_PARTS = pa.schema({"name": pa.string(), "counts": _COUNTS})


def pack(batch: pa.RecordBatch) -> bytes:
    """A batch as one value, which Spark can keep and move without knowing its schema."""
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_stream(sink, batch.schema, options=options) as stream:
        stream.write_batch(batch)
    return sink.getvalue().to_pybytes()


def unpack(packed: bytes | pa.Buffer) -> pa.RecordBatch:
    return pa.ipc.open_stream(packed).read_next_batch()


def spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


@dataclass(frozen=True)
class LocalRows:
    schema: pa.Schema
    stream: Callable[[], Batches]

    def map(self, step: Step, schema: pa.Schema) -> "LocalRows":
        return LocalRows(schema, lambda: step(self.stream()))

    def write_parquet(self, folder: Location) -> None:
        folder.filesystem.create_dir(folder.path)
        write_parquet(self.stream(), self.schema, folder.child("part-00000.parquet"))


@dataclass(frozen=True)
class SparkRows:
    """The rows that `steps` make of `source`.

    `in_jvm` gives the same rows with no pass through Python, for when no further step needs one.

    A step may hold `counts` and add to it. Each task has its own copy, which comes back with the
    output of the attempt that Spark accepts, so a retry counts nothing twice. The driver's has
    the totals once the rows have been streamed or written.
    """

    schema: pa.Schema
    source: DataFrame
    steps: tuple[Step, ...] = ()
    in_jvm: Callable[[], DataFrame] | None = None
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def frame(self) -> DataFrame:
        if self.in_jvm:
            return self.in_jvm()
        if not self.steps:
            return self.source
        return self.source.mapInArrow(partial(_run, self.steps), spark_schema(self.schema))

    def map(self, step: Step, schema: pa.Schema) -> "SparkRows":
        if self.steps:
            return SparkRows(schema, self.source, (*self.steps, step), counts=self.counts)
        # mapInArrow cannot take a column with a dot in its name.
        numbered = self.source.toDF(*map(str, range(len(self.schema))))
        steps = (partial(_restored, self.schema), step)
        return SparkRows(schema, numbered, steps, counts=self.counts)

    def stream(self) -> Iterator[pa.RecordBatch]:
        """The batches in order, on the driver, which holds one partition at a time."""
        with self._computed() as packed:
            for row in packed.toLocalIterator():
                yield unpack(row.packed)

    @contextmanager
    def _computed(self) -> Iterator[DataFrame]:
        """The batches, packed. All partitions are computed at once, not as they are asked for."""
        frame = self.map(partial(_packed, self.counts), _PACKED).frame
        frame = frame.persist(StorageLevel.DISK_ONLY)
        try:
            for task in frame.where("counts is not null").select("counts").collect():
                self.counts.update(task.counts)
            yield frame.where("packed is not null").select("packed")
        finally:
            frame.unpersist()

    def write_parquet(self, folder: Location) -> None:
        """Rows that are in Python anyway are written from there, far faster than by the JVM."""
        if folder.hadoop_only and self.steps and not self.in_jvm:
            with self._computed() as packed:
                SparkRows(self.schema, packed, (_unpacked,)).frame.write.parquet(folder.uri)
            return
        if folder.hadoop_only or (folder.is_local and not self.steps):
            self.frame.write.parquet(folder.uri)
            return
        # Only the files of the attempts that Spark accepted are moved into place.
        attempts = folder.parent.child(f"{folder.name}-attempts")
        for made in (folder, attempts):
            made.filesystem.create_dir(made.path)
        written = self.map(partial(_written, self.schema, attempts, self.counts), _PARTS)
        for part in written.frame.collect():
            self.counts.update(part.counts)
            folder.filesystem.move(attempts.child(part.name).path, folder.child(part.name).path)
        attempts.filesystem.delete_dir(attempts.path)


Rows = LocalRows | SparkRows


def task_rows(
    spark: SparkSession, count: int, run_task: Callable[[int], Batches], schema: pa.Schema
) -> SparkRows:
    """The rows that `run_task` gives for each number below `count`, a Spark task to a number."""
    numbers = spark.range(count, numPartitions=max(count, 1))
    return SparkRows(schema, numbers, (partial(_each_task, run_task),))


def _each_task(run_task: Callable[[int], Batches], numbers: Batches) -> Batches:
    for batch in numbers:
        for task in batch["id"].to_pylist():
            yield from run_task(task)


def _run(steps: Iterable[Step], batches: Batches) -> Batches:
    from kpe_spark.udfs.shipping import settle_worker

    settle_worker()
    for step in steps:
        batches = step(batches)
    return batches


def _restored(schema: pa.Schema, batches: Batches) -> Batches:
    """Our names and types again: Spark labels times with the session's zone."""
    for batch in batches:
        try:
            batch.validate(full=True)
        except pa.ArrowInvalid as error:
            raise KpeError(f"the input has a string that is not UTF-8: {error}") from None
        yield conform(batch.rename_columns(schema.names), schema)


def _written(
    schema: pa.Schema, folder: Location, counts: Counter[str], batches: Batches
) -> Batches:
    task = TaskContext.get()
    assert task
    first = list(islice(batches, 1))
    if first or task.partitionId() == 0:  # an empty result still needs its schema
        name = f"part-{task.partitionId():05}-{task.taskAttemptId()}.parquet"
        write_parquet(chain(first, batches), schema, folder.child(name))
        yield pa.record_batch([[name], [list(counts.items())]], schema=_PARTS)


def _packed(counts: Counter[str], batches: Batches) -> Batches:
    for batch in batches:
        yield pa.record_batch([[pack(batch)], [None]], schema=_PACKED)
    if counts:
        yield pa.record_batch([[None], [list(counts.items())]], schema=_PACKED)


def _unpacked(batches: Batches) -> Batches:
    return (unpack(packed.as_buffer()) for batch in batches for packed in batch["packed"])
