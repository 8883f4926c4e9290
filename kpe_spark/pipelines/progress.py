"""Telling whoever watches a job how far it is."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import SparkSession

from kpe_spark.pipelines.session import is_classic

_POLL_SECONDS = 0.5


class Watcher:
    """Hears of a job's progress, and by default says nothing."""

    wants_tasks = False

    def step(self, name: str) -> None:
        pass

    def tasks(self, done: int, total: int) -> None:
        pass


@contextmanager
def watching_tasks(spark: SparkSession, watcher: Watcher) -> Iterator[None]:
    if not (watcher.wants_tasks and is_classic(spark)):
        yield
        return
    tracker, finished = spark.sparkContext.statusTracker(), threading.Event()

    def poll() -> None:
        while not finished.wait(_POLL_SECONDS):
            if stages := list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))):
                done = sum(stage.numCompletedTasks for stage in stages)
                watcher.tasks(done, sum(stage.numTasks for stage in stages))

    thread = threading.Thread(target=poll, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
