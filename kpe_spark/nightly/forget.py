"""`kpe forget`: remove posts for good."""

import json
from functools import partial

import pyarrow as pa

from kpe_spark.errors import KpeError
from kpe_spark.formats.locations import Location
from kpe_spark.nightly.keys import DELETED_SCHEMA, KeyFile, Role, Scan, keys_of, write_keys
from kpe_spark.nightly.settings import ForgetSettings
from kpe_spark.nightly.step import Step, attempt
from kpe_spark.nightly.storage import SET_ASIDE, remove, token_in
from kpe_spark.nightly.summary import NightlySummary
from kpe_spark.nightly.sweep import sweep, unlisted_files
from kpe_spark.nightly.table import Table
from kpe_spark.nightly.verdicts import write_deleted
from kpe_spark.nightly.workers import Workers
from kpe_spark.pipelines.job import Job
from kpe_spark.pipelines.native_parquet import read_footers
from kpe_spark.pipelines.progress import Watcher

_BYTES_A_WORD = 8


def run(settings: ForgetSettings, watcher: Watcher | None = None) -> NightlySummary:
    if not (settings.ids or settings.purge):
        raise KpeError("name the posts to forget with --ids FILE, which has one id a line.")
    summary = NightlySummary(table=settings.output)
    with Job(settings, watcher) as job:
        ids = _read_ids(job.locate(settings.ids)) if settings.ids else []
        table = Table.open(job.locate(settings.output))
        if not table.exists:
            raise KpeError(f"there is no table at {table.root}. kpe nightly makes one.")
        workers = Workers(job, settings)
        summary.ids = len(ids)
        job.watcher.step("Forgetting")
        _, table = attempt(table, workers, partial(_forget, ids, settings, summary))
        summary.swept_files = sweep(table)
        if settings.purge:
            job.watcher.step("Purging")
            _, table = attempt(table, workers, partial(_purge, summary))
        summary.finish(table, job)
    return summary


def _read_ids(file: Location) -> list[str]:
    try:
        content = file.read_bytes()
        lines = content.decode(json.detect_encoding(content)).splitlines()
    except FileNotFoundError:
        raise KpeError(f"{file} does not exist.") from None
    except UnicodeDecodeError:
        raise KpeError(f"{file} is not text. It must have one id a line.") from None
    return list(dict.fromkeys(filter(None, map(str.strip, lines))))


def _forget(ids: list[str], settings: ForgetSettings, summary: NightlySummary, step: Step) -> None:
    deleted = pa.table([ids, [settings.namespace] * len(ids)], schema=DELETED_SCHEMA)
    verdicts = step.compare([], write_keys(step.desk, [keys_of(deleted, Role.NOTICE)]), set())
    step.apply(verdicts)
    if settings.purge and ids:
        step.state.purged = step.state.purged | write_deleted(step.desk, deleted)
    # A purge always commits, which dooms any step that is still at work with these posts.
    if verdicts.deleted or verdicts.dropped or settings.purge:
        step.commit()
        summary.count({"deleted": verdicts.counts["deleted"], "steps": 1})


def _purge(summary: NightlySummary, step: Step) -> None:
    """Erase every deleted post from the files of old versions, and from the set-aside lines."""
    root, state = step.table.root, step.table.state
    paths = [it for it in unlisted_files(step.table) if _is_committed(it, step.table)]
    scans = [Scan(path, Role.OLD, _rows(root.child(path)), n) for n, path in enumerate(paths)]
    found = step.find_deleted([it for it in scans if it.rows], state.deleted)
    for holder in [*found.dropped, *(it.holder for it in scans if not it.rows)]:
        remove(root.child(paths[holder]))
        summary.purged_files += 1
    lines = [
        KeyFile(f"{SET_ASIDE}/{entry.base_name}", entry.size // _BYTES_A_WORD)
        for entry in root.child(SET_ASIDE).entries()
        if token_in(entry.path)
    ]
    summary.purged_lines += step.erase_lines(lines, state.deleted)


def _rows(file: Location) -> int:
    """A file that a killed task left half written has none, but may hold anything."""
    try:
        return read_footers([file])[0].rows
    except (pa.ArrowInvalid, FileNotFoundError):
        return 0


def _is_committed(path: str, table: Table) -> bool:
    """A file with no token is another program's, such as one that compacted the table."""
    token = token_in(path)
    return not token or table.state.is_committed(token)
