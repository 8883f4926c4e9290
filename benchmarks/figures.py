"""A measurement as a row of the CSV file, and the limits that the rows are held to."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cases import CLI, PYTHON, READY, Case
from pydantic import BaseModel
from workloads import ABSTRACTS

MOST_GROWTH = 13
ONE_TEXT_SECONDS = 2


class Figure(BaseModel):
    """A headline has a `part` and a `work`, and a case of the grid has a `command`.

    `peer_seconds` is the peer's time for as many documents.
    """

    part: str = ""
    work: str = ""
    command: str = ""
    method: str = ""
    interface: str = ""
    text: str = ""
    documents: int = 1
    length: int = 1
    seconds: float | None = None
    megabytes: float | None = None
    peer: str = ""
    peer_seconds: float | None = None
    least_ratio: float | None = None
    most_seconds: float | None = None
    most_megabytes: float | None = None
    failure: str = ""

    @property
    def case(self) -> Case:
        return Case(*(getattr(self, name) for name in Case._fields))

    @property
    def ratio(self) -> float | None:
        return self.peer_seconds / self.seconds if self.peer_seconds and self.seconds else None

    @property
    def name(self) -> str:
        if self.part:
            return self.work
        size = f"{self.documents:,} {self.text}" + (f" ×{self.length:,}" * (self.length > 1))
        return ", ".join(filter(None, [self.command, self.method, self.interface, size]))


class Check(NamedTuple):
    """A `gap` over 1 misses the limit, by that factor."""

    gap: float
    name: str
    found: str
    limit: str


def limits_of(case: Case) -> dict[str, float]:
    if case.command != "extract" or (case.documents, case.length) != (1, 1):
        return {}
    if case.interface == PYTHON and case.text == ABSTRACTS and case.method in READY:
        return {"least_ratio": 1}
    if case.interface == CLI and case.method == "auto":
        return {"most_seconds": ONE_TEXT_SECONDS}
    return {}


def checks_of(it: Figure) -> Iterator[Check]:
    if it.least_ratio and it.ratio:
        found = f"{it.ratio:.2f} times the speed of {it.peer}"
        yield Check(it.least_ratio / it.ratio, it.name, found, f"{it.least_ratio:.2g} or more")
    if it.most_seconds and it.seconds:
        found = f"{it.seconds:.2f} s"
        yield Check(it.seconds / it.most_seconds, it.name, found, f"{it.most_seconds:g} s")
    if it.most_megabytes and it.megabytes:
        found, limit = f"{it.megabytes:,.0f} MB", f"{it.most_megabytes:,.0f} MB"
        yield Check(it.megabytes / it.most_megabytes, it.name, found, limit)


def growth(it: Figure, cases: dict[Case, Figure]) -> tuple[float, float] | None:
    """Its time and memory, over those of the case with a tenth of its documents or length.

    Calls of one document are timed in another way than a batch, so no batch is set against them.
    """
    smaller = []
    if it.documents > 10 and it.documents % 10 == 0:
        smaller.append(it.case._replace(documents=it.documents // 10))
    if it.length % 10 == 0:
        smaller.append(it.case._replace(length=it.length // 10))
    for base in filter(None, map(cases.get, smaller)):
        if it.seconds and it.megabytes and base.seconds and base.megabytes:
            return it.seconds / base.seconds, it.megabytes / base.megabytes
    return None


def by_case(figures: Sequence[Figure]) -> dict[Case, Figure]:
    return {it.case: it for it in figures if it.command and not it.failure}


def every_check(figures: Sequence[Figure]) -> list[Check]:
    """The worst first."""
    checks, cases = [check for it in figures for check in checks_of(it)], by_case(figures)
    for it in cases.values():
        for what, grown in zip(("time", "memory"), growth(it, cases) or (), strict=False):
            found = f"{grown:.1f} times the {what} of a tenth"
            checks.append(Check(grown / MOST_GROWTH, it.name, found, str(MOST_GROWTH)))
    return sorted(checks, reverse=True)


def append(file: Path, figure: Figure) -> None:
    is_new = not file.exists()
    with file.open("a", newline="", encoding="utf-8") as rows:
        writer = csv.DictWriter(rows, Figure.model_fields)
        if is_new:
            writer.writeheader()
        writer.writerow(figure.model_dump())


def read(file: Path) -> list[Figure]:
    """Of rows for the same thing, the last counts."""
    with file.open(newline="", encoding="utf-8") as rows:
        given = [{name: it for name, it in row.items() if it} for row in csv.DictReader(rows)]
    figures = [Figure.model_validate(row) for row in given]
    redone = {it.part: place for place, it in enumerate(figures)}
    kept = [
        it
        for place, it in enumerate(figures)
        if not (it.part and it.failure and place < redone[it.part])
    ]
    return list({it.name: it for it in kept}.values())
