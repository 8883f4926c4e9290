"""What a run did, as it is kept in the table's `_runs` folder."""

import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, Field

from kpe_spark.nightly.storage import RUNS, Desk
from kpe_spark.nightly.table import Table
from kpe_spark.pipelines.job import Job

MIXED = "mixed"
_LISTED_FILES = 1000


class Planned(BaseModel):
    file: str
    what: str
    size: int


class Fingerprint(BaseModel):
    recipe: dict[str, Any] | None
    rows: int
    days: list[str]


class NightlySummary(BaseModel):
    """`read` = `written` + `repeated` + `kept_out`. `deleted` counts `kept_out` too."""

    version: int = 1
    table: str
    table_version: int | None = None
    started: datetime = Field(default_factory=lambda: datetime.now(UTC))
    dry_run: bool = False
    plan: list[Planned] = []
    steps: int = 0

    files: int = 0
    files_read: int = 0
    read: int = 0
    written: int = 0
    repeated: int = 0
    replaced: int = 0
    conflicts: int = 0
    deleted: int = 0
    kept_out: int = 0
    retagged: int = 0
    unhandled_languages: Counter[str] = Counter()  # rows tagged with no phrases, by code
    set_aside: dict[str, int] = {}
    examples: list[str] = []
    events: dict[str, int] = {}
    skipped: list[str] = []
    unfinished: dict[str, str] = {}
    faults: dict[str, str] = {}  # by file; any makes the exit code 1

    ids: int = 0
    purged_files: int = 0
    purged_lines: int = 0
    swept_files: int = 0

    fingerprint: str | None = None
    fingerprints: dict[str, Fingerprint] = {}
    summary_file: str | None = None
    startup_seconds: float | None = None
    running_seconds: float = 0
    rows_per_second: float = 0

    def count(self, counts: Mapping[str, int]) -> None:
        for name, count in counts.items():
            setattr(self, name, getattr(self, name) + count)

    def finish(self, table: Table, job: Job) -> None:
        self.table_version = table.version
        self.skipped = self.skipped[:_LISTED_FILES]
        self.fingerprints = _fingerprints(table)
        self.startup_seconds = job.startup_seconds if job.spark else None
        self.running_seconds = time.time() - self.started.timestamp() - job.startup_seconds
        self.rows_per_second = (self.read + self.retagged) / self.running_seconds
        if not self.dry_run:
            path = f"{RUNS}/{self.started:%Y-%m-%dT%H%M%S.%f}Z-{secrets.token_hex(2)}.json"
            self.summary_file = str(table.root.child(path))
            with Desk(table.root, 0).create(path) as file:
                file.write(self._stored().model_dump_json(indent=2).encode() + b"\n")

    def _stored(self) -> "NightlySummary":
        """No purge reaches a summary, and the "columns" of a file with no header are a post."""
        faults = {file: why.partition(" It has: ")[0] for file, why in self.faults.items()}
        return self.model_copy(update={"faults": faults})


def _fingerprints(table: Table) -> dict[str, Fingerprint]:
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for file in table.files:
        rows[file.fingerprint or MIXED][file.day] += file.rows
    return {
        name: Fingerprint(
            recipe=table.state.recipes.get(name), rows=days.total(), days=sorted(days)
        )
        for name, days in rows.items()
    }
