"""One commit in the making."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
import pyarrow as pa

from kpe_spark.extractor import Extractor
from kpe_spark.nightly import outputs
from kpe_spark.nightly.keys import DELETED_SCHEMA, KeyFile, Role, Scan, read_columns, read_range
from kpe_spark.nightly.outputs import Output, Stored
from kpe_spark.nightly.packing import Parcel
from kpe_spark.nightly.schema import DAY
from kpe_spark.nightly.storage import (
    TRAILS,
    Desk,
    files_in,
    new_token,
    remove,
    remove_folder,
    token_in,
)
from kpe_spark.nightly.sweep import TO_PUBLISH, close_step
from kpe_spark.nightly.table import DataFile, Table
from kpe_spark.nightly.verdicts import Verdicts, judge, scan, write_deleted
from kpe_spark.nightly.workers import Workers
from kpe_spark.pipelines.fingerprint import fingerprint

Outcome = TypeVar("Outcome")

_SMALL_DELETED_ROWS = 100_000
_SMALL_DELETED_FILES = 16


class Overtaken(Exception):
    """Another run has committed since the step was planned."""


def attempt(
    table: Table, workers: Workers, work: Callable[["Step"], Outcome]
) -> tuple[Outcome, Table]:
    """Do `work` on the latest version until no other run overtakes it. Gives the table after it."""
    while True:
        step = Step(table, workers)
        try:
            outcome = work(step)
        except Exception as error:
            # The other run may also have swept away files that the step was using.
            latest = table.latest()
            if step.is_committed or (
                latest.version == table.version and type(error) is not Overtaken
            ):
                raise
            table = latest
            continue
        finally:
            step.close()
        return outcome, table.latest() if step.is_committed else table


class Step:
    def __init__(self, table: Table, workers: Workers) -> None:
        self.table, self.workers = table, workers
        self.desk = Desk(table.root, new_token(len(table.state.tokens) + 1))
        self.state = msgspec.structs.replace(table.state)
        self.stored = [Stored(-index, file) for index, file in enumerate(table.files, 1)]
        self.added: list[DataFile] = []
        self.removed: list[DataFile] = []
        self.unhandled: Counter[str] = Counter()
        self.keys_scanned = 0
        self.is_committed = self._may_be_committed = False

    def compare(
        self, keys: Sequence[KeyFile], notices: Sequence[KeyFile], days: set[str]
    ) -> Verdicts:
        """Judge new posts of these days, and new deletions, against the table."""
        scans = [Scan(it.path, Role.STORED, it.rows, n, it.day) for n, it in self.stored]
        near = [it for it in scans if it.day in days] + _deletions(self.state.deleted)
        far = [it for it in scans if it.day not in days]
        self.keys_scanned = sum(it.rows for it in (near + far if notices else near))
        found = [
            *scan(self.desk, self.workers, near, [*keys, *notices]),
            *scan(self.desk, self.workers, far, notices),
        ]
        verdicts = judge(self.desk, self.workers, [*keys, *notices, *found])
        if verdicts.deleted:
            self.state.deleted = self._merged(self.state.deleted) | verdicts.deleted
        return verdicts

    def find_deleted(self, scans: Sequence[Scan], deleted: dict[str, int]) -> Verdicts:
        """The rows of old files, or the set-aside lines, that hold one of these ids."""
        if not scans or not deleted:
            return Verdicts()
        keys = scan(self.desk, self.workers, scans, [KeyFile(*it) for it in deleted.items()])
        keys += scan(self.desk, self.workers, _deletions(deleted), keys)
        return judge(self.desk, self.workers, keys)

    def erase_lines(self, files: Sequence[KeyFile], deleted: dict[str, int]) -> int:
        """Blank the set-aside lines that hold one of these ids. Their file and reason stay."""
        scans = [Scan(it.path, Role.LINE, it.rows, n) for n, it in enumerate(files)]
        verdicts = self.find_deleted(scans, deleted)
        for holder in verdicts.dropped:
            path = files[holder].path
            lines = self.desk.root.child(path).read_bytes().splitlines(keepends=True)
            found = read_range(self.desk.root, verdicts.files, "holder", holder, holder)
            for row in found["row"].to_pylist():
                blank = msgspec.json.decode(lines[row]) | {"detail": "purged", "raw": ""}
                lines[row] = msgspec.json.encode(blank) + b"\n"
            self.desk.replace(path, lines)
        return verdicts.dropped.total()

    def apply(
        self,
        verdicts: Verdicts,
        parts: Sequence[Parcel | Stored] = (),
        extractor: Extractor | None = None,
        recipe: dict[str, Any] | None = None,
    ) -> None:
        """Tag and write `parts`, and write again without them the files whose rows must go."""
        standing = [
            it for it in parts if isinstance(it, Stored) or verdicts.dropped[it.holder] < it.rows
        ]
        days = {it.day for it in standing if isinstance(it, Parcel)}
        planned: list[Output] = [
            *outputs.tagged(standing, self.workers),
            *outputs.rewritten(self.stored, set(verdicts.dropped), days),
        ]
        self.added, self.unhandled = outputs.write(
            self.desk,
            self.workers,
            planned,
            self.table.result_type,
            verdicts.files,
            extractor,
            recipe,
        )
        self.removed = [it.file for out in planned for it in out.parts if isinstance(it, Stored)]
        if recipe:
            self.state.recipes = self.state.recipes | {fingerprint(recipe): recipe}

    def commit(self, set_aside: Sequence[KeyFile] = ()) -> None:
        if set_aside:
            with self.desk.create(f"{self.desk.work}/{TO_PUBLISH}") as file:
                file.write("\n".join(it.path for it in set_aside).encode())
        self._may_be_committed = True
        self.is_committed = self.table.commit(self.desk, self.state, self.added, self.removed)
        self._may_be_committed = self.is_committed
        if not self.is_committed:
            raise Overtaken

    def close(self) -> None:
        """Remove what the step wrote in vain. What a kill leaves, `sweep` removes."""
        root, token = self.desk
        if self._may_be_committed and not self.is_committed:
            return
        folders = {f"{DAY}={file.day}" for file in (*self.added, *self.removed)} | {TRAILS}
        kept = {it.path for it in self.added} | {it.trail for it in self.state.contents}
        with suppress(OSError):
            for folder in folders:
                for path in files_in(root, folder):
                    if token_in(path) == token and not (self.is_committed and path in kept):
                        remove(root.child(path))
        if self.is_committed:
            close_step(root, self.desk.work)
        else:
            remove_folder(root.child(self.desk.work))

    def _merged(self, deleted: dict[str, int]) -> dict[str, int]:
        small = [path for path, rows in deleted.items() if rows < _SMALL_DELETED_ROWS]
        if len(small) < _SMALL_DELETED_FILES:
            return deleted
        small = small[: 4 * _SMALL_DELETED_FILES]
        ids = [read_columns(self.desk.root.child(path), DELETED_SCHEMA.names) for path in small]
        others = {path: rows for path, rows in deleted.items() if path not in small}
        return others | write_deleted(self.desk, pa.concat_tables(ids))


def _deletions(files: dict[str, int]) -> list[Scan]:
    return [Scan(path, Role.DELETED, rows) for path, rows in files.items()]
