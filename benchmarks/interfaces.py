"""Timing a case of the grid through its interface, with yake-rust beside each extraction."""

import functools
import multiprocessing
import os
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import calls
import psutil
import watching
from calls import Cost
from cases import ARROW, CLI, PANDAS, PYTHON, SUBMIT, Case
from commands import Inputs
from figures import Figure, limits_of
from speed import ROUNDS, TOP, yake_rate
from watching import CORES
from workloads import LENGTHS, texts_of

from kpe_spark import udfs
from kpe_spark.pipelines.session import spark_session

_CALLS_POSTS, _LEAST_CALLS = 2_000, 3
_MOST_CALLS = 200
_YAKE_POSTS = 3_000
_WARMING_POSTS = 100
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Runner(ExitStack):
    """Keeps a Spark session for the UDFs, and a process for the Python cases of one method."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self._inputs, self._output = inputs, inputs.scratch / "output"
        self._series: tuple[str, ...] | None = None
        self._process = self.enter_context(ExitStack())
        self._yake_seconds = functools.cache(self._yake_seconds_for)

    def measure(self, case: Case) -> Figure:
        through = {PYTHON: self._python, CLI: self._cli, SUBMIT: self._submit}
        seconds, peak = (through | {ARROW: self._udf, PANDAS: self._udf})[case.interface](case)
        figure = Figure(**case._asdict(), **limits_of(case), seconds=seconds, megabytes=peak / 1e6)
        if case.command == "extract":
            figure.peer = "yake-rust on one core"
            same_input = case._replace(method="", interface="")
            figure.peer_seconds = case.documents * self._yake_seconds(same_input)
        return figure

    def _python(self, case: Case) -> Cost:
        if case.command != "extract":
            warming = self._inputs.arguments(_warming(case), self._output.with_name("warming"))
            arguments = self._inputs.arguments(case, self._output)
            return self._apart(case, calls.command, warming, arguments)
        method, warming = self._inputs.method(case.method), texts_of(self._other_texts(case))
        source = self._inputs.texts(_with_calls(case))
        return self._apart(case, calls.extraction, method, warming, source, case.documents == 1)

    def _cli(self, case: Case) -> Cost:
        if case.command == "extract" and case.documents * case.length == 1:
            [text] = texts_of(self._inputs.texts(case))
            arguments = ["extract", f"--text={text}", "--method", self._inputs.method(case.method)]
            return median_of([watching.kpe(*arguments) for _ in range(ROUNDS)])
        return median_of([watching.kpe(*self._inputs.arguments(case, self._output))])

    def _submit(self, case: Case) -> Cost:
        return median_of([watching.submit(*self._inputs.arguments(case, self._output))])

    def _udf(self, case: Case) -> Cost:
        """The memory is the largest worker's, which has loaded the model on other texts."""
        spark, make = self._spark, udfs.keyphrases_arrow_udf
        make = udfs.keyphrases_udf if case.interface == PANDAS else make
        keyphrases = make(self._inputs.method(case.method), TOP)

        def tag(source: Path) -> None:
            tagged = spark.read.parquet(str(source)).withColumn("keyphrases", keyphrases("text"))
            tagged.write.format("noop").mode("overwrite").save()

        series = (case.interface, case.method, case.text)
        if series != self._series:
            tag(self._other_texts(case))
            self._series = series
        usage = watching.watched(functools.partial(tag, self._inputs.texts(case)))
        return usage.seconds, usage.worker_bytes

    @functools.cached_property
    def _spark(self) -> Any:
        self._process.close()
        return self.enter_context(spark_session(f"local[{CORES}]"))

    def _apart(self, case: Case, work: Callable[..., Cost], *arguments: object) -> Cost:
        """In a process that has run no other method or command, and whose sizes only rise."""
        series = (case.command, case.method, "" if case.command == "extract" else case.text)
        if series != self._series:
            self._process.close()
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            self._process.callback(self._pool.shutdown)
            with patch.dict(os.environ, _ONE_THREAD):
                process = psutil.Process(self._pool.submit(os.getpid).result())
            self._process.callback(watching.kill, process)
        self._series = None  # after a failure, the next case gets a new process
        cost = self._pool.submit(work, *arguments).result()
        self._series = series
        return cost

    def _other_texts(self, case: Case) -> Path:
        return self._inputs.texts(_warming(case), seed=1)

    def _yake_seconds_for(self, case: Case) -> float:
        """For one document, from the first few of the same texts."""
        texts = texts_of(self._inputs.texts(_with_calls(case)))
        if case.documents > 1:
            texts = texts[: max(1, _YAKE_POSTS // LENGTHS[case.text] // case.length)]
        return 1 / yake_rate(texts)


def median_of(runs: list[watching.Usage]) -> Cost:
    return statistics.median(it.seconds for it in runs), max(it.peak_bytes for it in runs)


def _with_calls(case: Case) -> Case:
    """One document is timed as the mean of calls on distinct ones."""
    if case.documents > 1:
        return case
    count = min(_MOST_CALLS, _CALLS_POSTS // LENGTHS[case.text] // case.length)
    return case._replace(documents=max(_LEAST_CALLS, count))


def _warming(case: Case) -> Case:
    return case._replace(documents=max(4, _WARMING_POSTS // LENGTHS[case.text]), length=1)
