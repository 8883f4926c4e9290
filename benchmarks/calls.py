"""Timed calls from Python. They run in a process of their own, which imports little else."""

import io
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import psutil
import watching
from speed import ROUNDS, TOP, our_rate
from workloads import texts_of

import kpe_spark
from kpe_spark.cli import app

Cost = tuple[float, int]  # seconds, and peak bytes

_ONE_ROUND_SECONDS = 3


def in_process(*arguments: object) -> None:
    """What the command line would run, without the wait for Python and its imports."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        app(list(map(str, arguments)), standalone_mode=False)


def command(warming: list[object], arguments: list[object]) -> Cost:
    in_process(*warming)
    usage = watching.watched(lambda: in_process(*arguments))
    return usage.seconds, usage.peak_bytes


def extraction(method: str, warming: list[str], source: Path, one_a_call: bool) -> Cost:
    """The fork has the compiled code at once, and a peak of memory that is the case's own."""
    process = psutil.Process()
    process.cpu_affinity(process.cpu_affinity()[:1])
    kpe_spark.load(method).extract(warming)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as fork:
        return fork.submit(_extract, method, warming, texts_of(source), one_a_call).result()


def _extract(method: str, warming: list[str], texts: list[str], one_a_call: bool) -> Cost:
    kpe_spark.load(method).extract(warming)  # a fork's first touch of a page is slow

    def seconds() -> float:
        if one_a_call:
            return _seconds_a_call(method, warming[0], texts)
        return len(texts) / our_rate(method, texts, warming[0])

    rounds = [seconds()]
    if rounds[0] * (len(texts) if one_a_call else 1) < _ONE_ROUND_SECONDS:
        rounds += [seconds() for _ in range(ROUNDS - 1)]
    return statistics.median(rounds), watching.own_peak_bytes()


def _seconds_a_call(method: str, first: str, texts: list[str]) -> float:
    extractor = kpe_spark.load(method)
    extractor.extract([first])
    began = time.perf_counter()
    for text in texts:
        for found in extractor.extract([text], TOP)[0]:
            _ = found.phrase, found.score
    return (time.perf_counter() - began) / len(texts)
