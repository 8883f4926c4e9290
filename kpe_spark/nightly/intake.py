"""Reading what is new in surveyed files, shared out among tasks."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from kpe_spark.errors import KpeError
from kpe_spark.formats.batch import Batch, Reason, SetAside
from kpe_spark.formats.reading import read_file
from kpe_spark.formats.source import Source, Span
from kpe_spark.formats.writing import json_lines
from kpe_spark.nightly.checks import check_reading
from kpe_spark.nightly.keys import KeyFile
from kpe_spark.nightly.ledger import Content
from kpe_spark.nightly.packing import Packer, Parcel
from kpe_spark.nightly.sealing import Changed, Prefix, sealed
from kpe_spark.nightly.settings import NightlySettings
from kpe_spark.nightly.storage import Desk
from kpe_spark.nightly.survey import Arrival, Shape, Survey, past_hole
from kpe_spark.nightly.workers import Workers
from kpe_spark.pipelines.parcels import Tally, tally_of
from kpe_spark.pipelines.tasks import MIN_TASK_BYTES, TASK_BYTES, groups, spans, weight

SET_ASIDE_SUFFIX = ".jsonl"

_SIGNS_OF_A_CUT = (Reason.BROKEN_JSON, Reason.BROKEN_XML)


class Novelty(NamedTuple):
    """A file's content after `start`, which has been read before."""

    arrival: Arrival
    survey: Survey
    start: Content

    @property
    def name(self) -> str:
        return str(self.arrival.file.location)

    @property
    def weight(self) -> int:
        is_whole = self.survey.shape == Shape.WHOLE
        return weight(self.arrival.file) if is_whole else self.survey.content.size - self.start.size


@dataclass
class Intake:
    parcels: list[Parcel] = field(default_factory=list)
    keys: list[KeyFile] = field(default_factory=list)
    notices: list[KeyFile] = field(default_factory=list)
    set_aside: list[KeyFile] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    # By file. Any in the last three spoils the whole intake, which holds some of its rows.
    read: Counter[str] = field(default_factory=Counter)
    broken: Counter[str] = field(default_factory=Counter)
    changed: set[str] = field(default_factory=set)
    cut_off: set[str] = field(default_factory=set)
    refused: dict[str, str] = field(default_factory=dict)

    def add(self, other: "Intake") -> None:
        self.parcels += other.parcels
        self.keys += other.keys
        self.notices += other.notices
        self.set_aside += other.set_aside
        self.tally.add(other.tally)
        self.read.update(other.read)
        self.broken.update(other.broken)
        self.changed |= other.changed
        self.cut_off |= other.cut_off
        self.refused |= other.refused


class _Piece(NamedTuple):
    novelty: Novelty
    span: Span
    weight: float


def take_in(
    desk: Desk, workers: Workers, settings: NightlySettings, novelties: Sequence[Novelty]
) -> Intake:
    total = sum(novelty.weight for novelty in novelties)
    share = min(TASK_BYTES, max(MIN_TASK_BYTES, -(-total // workers.slots(total))))
    pieces = [piece for novelty in novelties for piece in _pieces(novelty, share)]
    tasks = list(enumerate(groups(pieces, lambda piece: piece.weight, share)))
    intake = Intake()
    for part in workers.map(partial(_read_task, desk, settings), tasks, total):
        intake.add(part)
    return intake


def _pieces(novelty: Novelty, share: int) -> list[_Piece]:
    """Only JSON lines are sure to be enterable in the middle. Other tails are read up to."""
    survey, count = novelty.survey, -(-novelty.weight // share)
    if survey.is_packed or survey.is_wide:
        first, size, count = 0, 0, 1
    elif survey.is_enterable:
        first, size = novelty.start.size, novelty.weight
    else:
        first, size, count = 0, survey.stored_size, 1 if novelty.start.lines else count
    count = max(count, 1)
    return [_Piece(novelty, span, novelty.weight / count) for span in spans(count, size, first)]


def _read_task(desk: Desk, settings: NightlySettings, task: tuple[int, list[_Piece]]) -> Intake:
    number, pieces = task
    intake = Intake()
    rows_path = desk.new_path(desk.work, ".arrows")
    faults_path = desk.new_path(desk.work, SET_ASIDE_SUFFIX)
    with desk.create(rows_path) as rows_file, desk.create(faults_path) as faults_file:
        packer = Packer(desk, number, rows_path, rows_file)
        for novelty, span, _ in pieces:
            try:
                for batch in _checked(novelty, span, settings, intake):
                    intake.read[novelty.name] += len(batch.records)
                    intake.broken[novelty.name] += len(batch.set_aside)
                    faults_file.write(json_lines(fault._asdict() for fault in batch.set_aside))
                    packer.add(batch, settings)
            except Changed:
                intake.changed.add(novelty.name)
            except KpeError as error:
                intake.refused[novelty.name] = str(error)
        packer.finish()
    intake.parcels, intake.keys, intake.notices = packer.parcels, packer.keys, packer.notices
    if faults := intake.broken.total():
        intake.set_aside = [KeyFile(faults_path, faults)]
    return intake


def _checked(
    novelty: Novelty, span: Span, settings: NightlySettings, intake: Intake
) -> Iterator[Batch]:
    """The new batches, watched for signs that the file is half written or is being misread."""
    tally = Tally()
    is_cut_off = ends_badly = False
    for batch in _new_batches(novelty, span, settings):
        tally.add(tally_of(batch))
        own_faults = {fault.reason for fault in batch.set_aside if fault.file == novelty.name}
        is_cut_off |= Reason.DAMAGED_FILE in own_faults
        ends_badly = not own_faults.isdisjoint(_SIGNS_OF_A_CUT)
        yield batch
    intake.tally.add(tally)
    is_growing = novelty.survey.shape == Shape.WHOLE and not novelty.arrival.quiet
    if is_growing and (is_cut_off or ends_badly):
        intake.cut_off.add(novelty.name)
    elif not (span.start or novelty.start.lines or tally.events):
        check_reading(novelty.name, tally, settings)


def _new_batches(novelty: Novelty, span: Span, settings: NightlySettings) -> Iterator[Batch]:
    file, survey = novelty.arrival.file, novelty.survey
    with sealed(novelty.arrival.stored, (survey.stored_size, survey.seal)) as (stored, _, _):
        if survey.shape == Shape.WHOLE:
            yield from read_file(file, settings, span, stored)
            return
        if survey.is_packed:
            stored = past_hole(Source(novelty.name, stored, settings)).stream
        content: Any = Prefix(stored, sys.maxsize if survey.is_wide else survey.content.size)
        for batch in read_file(file, settings, span, content):
            yield _between(batch, novelty.start, survey.content)


def _between(batch: Batch, start: Content, end: Content) -> Batch:
    """By line number where there is one: the readers count bytes only once they are UTF-8."""

    def is_new(position: int, line: int | None) -> bool:
        return start.lines < line <= end.lines if line else position >= start.size

    faults: list[SetAside] = [it for it in batch.set_aside if is_new(it.position, it.line)]
    events = [it for it in batch.events if is_new(it.position, None)]
    batch = batch._replace(set_aside=faults, events=events)
    count = len(batch.records)
    if not count or (is_new(*batch.place(0)) and is_new(*batch.place(count - 1))):
        return batch
    return batch._replace(
        records=batch.records.filter([is_new(*batch.place(row)) for row in range(count)])
    )
