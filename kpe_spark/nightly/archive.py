"""The archive's files that a run has still to look at."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import msgspec
import pyarrow as pa

from kpe_spark.formats.listing import InputFile, list_files
from kpe_spark.formats.locations import Location
from kpe_spark.formats.options import ReadOptions
from kpe_spark.nightly.ledger import Ledger
from kpe_spark.nightly.settings import NightlySettings
from kpe_spark.nightly.storage import SEEN, Desk
from kpe_spark.nightly.survey import Arrival, Survey, survey_files
from kpe_spark.nightly.workers import Workers
from kpe_spark.pipelines.fingerprint import installation
from kpe_spark.pipelines.parsing import detached, file_contents, named_for_workers, received
from kpe_spark.pipelines.rows import Batches
from kpe_spark.pipelines.tasks import TASK_BYTES, groups, weight

# Surveying is about this many times faster than tagging.
SURVEY_SPEED = 16
# A file written twice within one tick of its clock looks unchanged, so none so fresh is trusted.
_CLOCK_TICK_NS = 2 * 10**9


class Stamp(NamedTuple):
    size: int
    modified: int
    changed: int


class _Seen(msgspec.Struct):
    """What each path held. It only saves rereading: the ledger alone says what has been read."""

    reader: str
    files: dict[str, tuple[Stamp, bool, Survey]] = {}


class Archive:
    def __init__(self, settings: NightlySettings, workers: Workers, root: Location) -> None:
        self._settings, self._workers = settings, workers
        options = settings.model_dump_json(include=set(ReadOptions.model_fields))
        self._seen = _read_seen(root, f"{installation()['version']} {options}")
        self._is_saved = True
        self.list_again()

    def list_again(self) -> None:
        self._listed = time.time_ns()
        self.files = list_files(self._settings.inputs, self._workers.job.locate, may_be_empty=True)
        self._stamps = {str(file.location): _stamp(file) for file in self.files}

    def is_quiet(self, file: InputFile) -> bool:
        return self._listed - file.modified >= self._settings.quiet_hours * 3600e9

    def recall(self, file: InputFile, ledger: Ledger) -> Survey | None:
        """The last survey of a file that has not changed since, and has nothing new to give."""
        name = str(file.location)
        if name not in self._seen.files:
            return None
        stamp, was_quiet, survey = self._seen.files[name]
        may_be_finished = survey.unfinished and self.is_quiet(file) and not was_quiet
        is_same = stamp == self._stamps[name] and not may_be_finished
        return survey if is_same and survey.is_in(ledger) else None

    def remember(self, file: InputFile, survey: Survey) -> None:
        name = str(file.location)
        if self._stamps[name].changed < self._listed - _CLOCK_TICK_NS:
            self._seen.files[name] = (self._stamps[name], self.is_quiet(file), survey)
            self._is_saved = False

    def save(self, desk: Desk) -> None:
        if not self._is_saved:
            files = {name: it for name, it in self._seen.files.items() if name in self._stamps}
            desk.replace(SEEN, [msgspec.msgpack.encode(_Seen(self._seen.reader, files))])
            self._is_saved = True

    def survey(
        self, desk: Desk, files: Sequence[InputFile], on_driver: bool = False
    ) -> Sequence[tuple[Arrival, Survey | None]]:
        copies = {} if on_driver else self._fetch(desk, files)
        arrivals = [
            Arrival(_portable(file), self.is_quiet(file), copies.get(index, file.location))
            for index, file in enumerate(files)
        ]
        total = sum(map(weight, files))
        work = 0 if on_driver else total / SURVEY_SPEED
        share = min(total / self._workers.slots(work, is_light=True), 4 * TASK_BYTES)
        tasks = groups(arrivals, lambda it: weight(it.file), share)
        done = self._workers.map(partial(survey_files, desk, self._settings), tasks, work, True)
        return [pair for both in zip(tasks, done, strict=True) for pair in zip(*both, strict=True)]

    def _fetch(self, desk: Desk, files: Sequence[InputFile]) -> dict[int, Location]:
        """Copies, in the work folder, of the files that only Hadoop can reach."""
        remote = {index: file for index, file in enumerate(files) if file.location.hadoop_only}
        if not remote:
            return {}
        listed, indices = [*remote.values()], [*remote]
        contents = file_contents(self._workers.job.start_spark(), listed)
        copy = partial(_copy, desk, named_for_workers(listed))
        paths = dict(map(tuple, contents.mapInArrow(copy, "number long, path string").collect()))
        empty = desk.new_path(desk.work, ".copy")  # binaryFile passes over empty files
        desk.create(empty).close()
        return {index: desk.root.child(paths.get(n, empty)) for n, index in enumerate(indices)}


def _copy(desk: Desk, files: dict[str, tuple[int, InputFile]], contents: Batches) -> Batches:
    for number, _, content in received(files, contents):
        path = desk.new_path(desk.work, ".copy")
        with desk.create(path) as file:
            file.write(content.getbuffer())
        yield pa.record_batch({"number": [number], "path": [path]})


def _portable(file: InputFile) -> InputFile:
    return detached(file) if file.location.hadoop_only else file


def _stamp(file: InputFile) -> Stamp:
    """A local file's change time also shows a rename, or a copy that kept the old times."""
    if file.location.is_local:
        with suppress(FileNotFoundError):
            return Stamp(file.size, file.modified, os.stat(file.location.path).st_ctime_ns)
    return Stamp(file.size, file.modified, file.modified)


def _read_seen(root: Location, reader: str) -> _Seen:
    try:
        seen = msgspec.msgpack.decode(root.child(SEEN).read_bytes(), type=_Seen)
    except (OSError, msgspec.DecodeError):
        return _Seen(reader)
    return seen if seen.reader == reader else _Seen(reader)
