"""Running a step's tasks, on Spark or in this process.

Tasks hand their rows to one another as files in the table's folder, and give the driver only the
names. So a lost executor loses no finished work, and never makes Spark read an archive file again
that has been rotated meanwhile.
"""

import pickle
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TypeVar

import pyarrow as pa
from pyspark.sql import SparkSession

from kpe_spark.pipelines.job import SMALL_INPUT_BYTES, Job
from kpe_spark.pipelines.rows import Batches, task_rows
from kpe_spark.pipelines.session import is_classic, is_submitted, spark_is_provided, task_slots
from kpe_spark.pipelines.settings import JobSettings

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_OUTCOMES = pa.schema({"task": pa.int64(), "outcome": pa.binary()})


class Workers:
    """A `weight` is the work in bytes of text to tag. Spark starts once one is large."""

    def __init__(self, job: Job, settings: JobSettings) -> None:
        self.job, self._needs_spark = job, settings.needs_spark or spark_is_provided()
        if is_submitted():
            job.start_spark()  # YARN fails an application that never starts its session

    def spark_for(self, weight: float, is_light: bool = False) -> SparkSession | None:
        """Light work stays on the driver while it is small, even when Spark was asked for."""
        if weight > SMALL_INPUT_BYTES or (not is_light and (self._needs_spark or self.job.spark)):
            return self.job.start_spark()
        return None

    def slots(self, weight: float, is_light: bool = False) -> int:
        if not (spark := self.spark_for(weight, is_light)):
            return 1
        # Executors come and go, but asking Spark Connect each time would cost a job.
        return task_slots(spark) if is_classic(spark) else self._remote_slots

    @cached_property
    def _remote_slots(self) -> int:
        return task_slots(self.job.start_spark())

    def map(
        self,
        function: Callable[[Task], Outcome],
        tasks: Sequence[Task],
        weight: float,
        is_light: bool = False,
    ) -> list[Outcome]:
        spark = self.spark_for(weight, is_light) if tasks else None
        if not spark:
            return list(map(function, tasks))
        outcomes = task_rows(spark, len(tasks), partial(_run, function, tasks), _OUTCOMES).frame
        return [pickle.loads(row.outcome) for row in sorted(outcomes.collect())]


def _run(function: Callable[[Task], Outcome], tasks: Sequence[Task], task: int) -> Batches:
    outcome = pickle.dumps(function(tasks[task]))
    yield pa.record_batch([[task], [outcome]], schema=_OUTCOMES)
