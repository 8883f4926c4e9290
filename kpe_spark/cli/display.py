"""The progress bar and the closing summary, both on stderr."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from kpe_spark.formats.batch import SKIPPED_FILE
from kpe_spark.pipelines.job import Summary
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.settings import JobSettings

S = TypeVar("S", bound=JobSettings)


def run_and_report(run: Callable[[S, Watcher], Summary], settings: S) -> None:
    # A bar would garble records that are printed on the same terminal.
    shows_bar = sys.stderr.isatty() and bool(settings.output or not sys.stdout.isatty())
    with _progress_bar() if shows_bar else nullcontext(Watcher()) as watcher:
        summary = run(settings, watcher)
    print(*describe(summary), sep="\n", file=sys.stderr)


def long_progress() -> AbstractContextManager[Watcher]:
    """For work that takes minutes: the bar, or a line a step where there is no terminal."""
    return _progress_bar() if sys.stderr.isatty() else nullcontext(_Lines())


class _Lines(Watcher):
    def step(self, name: str) -> None:
        print(name, file=sys.stderr, flush=True)


class _Bar(Watcher):
    wants_tasks = True

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._task = progress.add_task("Preparing", total=None)

    def step(self, name: str) -> None:
        self._progress.remove_task(self._task)
        self._task = self._progress.add_task(name, total=None)

    def tasks(self, done: int, total: int) -> None:
        with suppress(KeyError):  # another thread has just begun the next step
            self._progress.update(self._task, completed=done, total=total)


@contextmanager
def _progress_bar() -> Iterator[Watcher]:
    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    # A descriptor of its own, since stderr is lent to the JVM while Spark starts.
    with (
        open(os.dup(sys.stderr.fileno()), "w") as terminal,
        Progress(
            *columns, console=Console(file=terminal), transient=True, redirect_stdout=False
        ) as progress,
    ):
        yield _Bar(progress)


def describe(summary: Summary, written: str | None = None) -> Iterator[str]:
    files = summary.files - summary.events.get(SKIPPED_FILE, 0)
    yield f"read       {counted(summary.read, 'record')} from {counted(files, 'file')}"
    yield f"written    {written or counted(summary.written, 'row')} to {summary.output}"
    kept = f", kept in {summary.set_aside_file}" if summary.set_aside_file else ""
    yield f"set aside  {sum(summary.set_aside.values()):,}{kept}"
    for reason, count in summary.set_aside.items():
        yield f"           {count:,} {reason}"
    for example in summary.examples:
        yield f"           {example}"
    for kind, count in summary.events.items():
        yield f"not read   {counted(count, kind)}"
        yield from (f"           {file}" for file in summary.skipped if kind == SKIPPED_FILE)
    yield from describe_counts(summary.counts)
    rate = summary.read / summary.running_seconds
    startup = summary.startup_seconds
    engine = "without Spark" if startup is None else f"after {startup:.1f} s to start Spark"
    yield f"time       {summary.running_seconds:.1f} s ({rate:,.0f} records/s), {engine}"


def describe_counts(counts: Mapping[str, int]) -> Iterator[str]:
    for index, (what, count) in enumerate(counts.items()):
        yield f"{'' if index else 'counted':11}{count:,} {what}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
