"""The closing summary of `kpe nightly` and `kpe forget`."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import islice

from kpe_spark.cli.display import S, counted, describe_counts, long_progress
from kpe_spark.errors import KpeError
from kpe_spark.languages.codes import describe_unhandled
from kpe_spark.nightly.storage import SET_ASIDE
from kpe_spark.nightly.summary import NightlySummary
from kpe_spark.pipelines.progress import Watcher

_SHOWN = 5


def run_and_report(run: Callable[[S, Watcher], NightlySummary], settings: S) -> None:
    with long_progress() if sys.stderr.isatty() else nullcontext(Watcher()) as watcher:
        summary = run(settings, watcher)
    for step in summary.plan:
        print(f"{step.what:20} {step.size:15,} bytes  {step.file}")
    print(*_describe(summary), sep="\n", file=sys.stderr)
    if summary.faults:
        faults = (why if file in why else f"{file}: {why}" for file, why in summary.faults.items())
        count = counted(len(summary.faults), "file")
        raise KpeError("\n".join([f"{count} could not be read in full.", *islice(faults, _SHOWN)]))


def _describe(summary: NightlySummary) -> Iterator[str]:
    if summary.dry_run:
        yield f"dry run    {counted(len(summary.plan), 'file')} to read; nothing was written"
    elif summary.fingerprint:
        yield from _night(summary)
    else:
        yield f"deleted    {counted(summary.deleted, 'row')}, for {counted(summary.ids, 'id')}"
    if summary.purged_files or summary.purged_lines:
        files, lines = counted(summary.purged_files, "old file"), summary.purged_lines
        yield f"purged     {files}, {counted(lines, 'set-aside line')}"
    yield from _listed("waiting", [f"{file} ({why})" for file, why in summary.unfinished.items()])
    yield from _listed("skipped", summary.skipped)
    if summary.fingerprint and set(summary.fingerprints) - {summary.fingerprint}:
        yield from _listed("tagged by", list(_fingerprints(summary)))
    startup = summary.startup_seconds
    engine = "without Spark" if startup is None else f"after {startup:.1f} s to start Spark"
    rate = f" ({summary.rows_per_second:,.0f} records/s)" if summary.rows_per_second else ""
    yield f"time       {summary.running_seconds:.1f} s{rate}, {engine}"
    if summary.summary_file:
        yield f"summary    {summary.summary_file}"


def _night(summary: NightlySummary) -> Iterator[str]:
    files = f"{summary.files_read:,} of {counted(summary.files, 'file')}"
    yield f"read       {counted(summary.read, 'record')} from {files}"
    yield f"written    {counted(summary.written, 'row')} to {summary.table}"
    for name in ("repeated", "replaced", "conflicts", "deleted", "retagged"):
        if count := getattr(summary, name):
            yield f"{name:11}{count:,}"
    languages = summary.unhandled_languages.most_common()
    yield from describe_counts({describe_unhandled(code): count for code, count in languages})
    if count := sum(summary.set_aside.values()):
        yield f"set aside  {count:,}, kept in {summary.table.rstrip('/')}/{SET_ASIDE}"
        yield from _listed("", summary.examples)


def _fingerprints(summary: NightlySummary) -> Iterable[str]:
    for name, it in summary.fingerprints.items():
        shown = it.days if len(it.days) <= _SHOWN else [*it.days[:2], "...", *it.days[-2:]]
        days = f"{counted(len(it.days), 'day')}, {' '.join(shown)}"
        note = "current" if name == summary.fingerprint else "--retag brings them up to date"
        yield f"{name}: {counted(it.rows, 'row')} in {days} ({note})"


def _listed(title: str, lines: list[str]) -> Iterator[str]:
    more = [f"and {len(lines) - _SHOWN:,} more"] if len(lines) > _SHOWN else []
    for index, line in enumerate([*lines[:_SHOWN], *more]):
        yield f"{'' if index else title:11}{line}"
