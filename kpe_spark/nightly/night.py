"""`kpe nightly`: bring the table up to date with the archive, and with the current fingerprint."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from kpe_spark.errors import KpeError
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.locations import Location, locate
from kpe_spark.formats.source import COMPRESSED_SUFFIXES
from kpe_spark.nightly.archive import SURVEY_SPEED, Archive
from kpe_spark.nightly.checks import NamedColumns, check_apart, check_settings
from kpe_spark.nightly.intake import Intake, Novelty, take_in
from kpe_spark.nightly.ledger import Ledger
from kpe_spark.nightly.outputs import Stored
from kpe_spark.nightly.settings import NightlySettings
from kpe_spark.nightly.step import Step, attempt
from kpe_spark.nightly.storage import Desk, token_in
from kpe_spark.nightly.summary import NightlySummary, Planned
from kpe_spark.nightly.survey import Arrival, Survey
from kpe_spark.nightly.sweep import sweep
from kpe_spark.nightly.table import DataFile, Table
from kpe_spark.nightly.verdicts import Verdicts
from kpe_spark.nightly.workers import Workers
from kpe_spark.pipelines.extract import load_extractor, reachable_idf
from kpe_spark.pipelines.fingerprint import fingerprint, recipe
from kpe_spark.pipelines.job import Job
from kpe_spark.pipelines.parcels import Tally
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.tasks import weight

STEP_BYTES_A_CORE = 256 << 20

# Each step scans its days' keys anew. Steps grow with them, or a huge day would cost their square.
_STEP_BYTES_A_KEY = 64
_DRY_RUN_BYTES = 4 << 30
_TRIES_A_FILE = 3


def run(settings: NightlySettings, watcher: Watcher | None = None) -> NightlySummary:
    """Raises for a wrong setting. Files that could not be read are the summary's `faults`."""
    check_settings(settings)
    with Job(settings, watcher) as job:
        return _Night(settings, job).run()


class _Night:
    def __init__(self, settings: NightlySettings, job: Job) -> None:
        self._settings, self._job = settings, job
        self._summary = NightlySummary(table=settings.output, dry_run=settings.dry_run)
        self._workers = Workers(job, settings)
        self._extractor = load_extractor(settings, reachable_idf(job, settings.idf))
        self._recipe = recipe(self._extractor, settings.top)
        self._summary.fingerprint = fingerprint(self._recipe)

        root = job.locate(settings.output)
        check_apart(root, [job.locate(name) for name in settings.inputs])
        self._table = Table.open(root)
        if not (self._table.exists or settings.inputs):
            raise KpeError(f"there is no table at {root} to retag.")
        self._archive = Archive(settings, self._workers, root)
        self._named = NamedColumns(settings)
        self._done: set[str] = set()
        self._changes: Counter[str] = Counter()
        self._tally = Tally()
        self._keys_scanned = 0

    def run(self) -> NightlySummary:
        summary = self._summary
        pending = self._pending()
        if self._settings.dry_run:
            self._plan(pending)
        else:
            self._table = self._table.created().widened(self._extractor.result_type)
            while pending:
                pending = self._advance(pending)
            if self._stale(self._table):
                self._named.check_retag(self._table)
            while self._stale(self._table):
                _, self._table = attempt(self._table, self._workers, self._retag)
            summary.swept_files = sweep(self._table)
        tally = self._tally
        summary.files, summary.read = len(self._archive.files), tally.records
        summary.written = summary.read - summary.repeated - summary.kept_out
        summary.set_aside, summary.examples = tally.set_aside, tally.examples
        summary.events = tally.events
        summary.finish(self._table, self._job)
        return summary

    def _pending(self) -> list[InputFile]:
        """The listed files that need a look."""
        ledger = Ledger(self._table.state.contents, self._table.root.child)
        pending = []
        for file in self._archive.files:
            name = str(file.location)
            if name in self._done:
                continue
            if survey := Survey(is_skipped=True) if file.stray else self._recall(file, ledger):
                self._note(name, survey)
            else:
                pending.append(file)
        return pending

    def _recall(self, file: InputFile, ledger: Ledger) -> Survey | None:
        with suppress(FileNotFoundError):  # another run has replaced a trail
            return self._archive.recall(file, ledger)
        return None

    def _note(self, name: str, survey: Survey) -> None:
        """The file needs no more of this run."""
        self._done.add(name)
        if survey.is_skipped:
            self._summary.skipped.append(name)
        if survey.unfinished:
            self._summary.unfinished[name] = survey.unfinished
        if survey.fault:
            self._summary.faults[name] = survey.fault

    def _advance(self, pending: list[InputFile]) -> list[InputFile]:
        """Take one step, and give the files that are left."""
        files = pending[: self._step_length(list(map(self._step_weight, pending)), SURVEY_SPEED)]
        changed, self._table = attempt(self._table, self._workers, partial(self._step, files))
        self._changes.update(changed)
        for name in changed:
            if self._changes[name] >= _TRIES_A_FILE:
                self._note(name, Survey(unfinished="it kept changing while it was read"))
        if changed:
            # The content may now be under another name, even one that this run has been to.
            self._archive.list_again()
            self._done &= {*self._summary.faults, *self._summary.skipped, *self._given_up()}
            self._summary.unfinished = {it: self._summary.unfinished[it] for it in self._given_up()}
            return self._pending()
        return [file for file in pending if str(file.location) not in self._done]

    def _given_up(self) -> list[str]:
        return [name for name, count in self._changes.items() if count >= _TRIES_A_FILE]

    def _step_length(self, weights: Sequence[int], speed: int = 1) -> int:
        """How many of these files make a step: one at least."""
        if self._settings.step_mb:
            room = self._settings.step_mb * 2**20
        else:
            cores = self._workers.slots(sum(weights) / speed, is_light=not self._job.spark)
            room = max(cores * STEP_BYTES_A_CORE, self._keys_scanned * _STEP_BYTES_A_KEY)
        return max(1, int((np.cumsum(weights) <= room).sum()))

    def _step_weight(self, file: InputFile) -> int:
        """One core reads a compressed file, so a step needs as many of them as there are cores."""
        is_capped = file.location.name.endswith(COMPRESSED_SUFFIXES) and not self._settings.step_mb
        return min(weight(file), STEP_BYTES_A_CORE) if is_capped else weight(file)

    def _step(self, files: list[InputFile], step: Step) -> set[str]:
        """Returns the names of the files that changed under it."""
        self._job.watcher.step(f"Reading, step {self._summary.steps + 1}")
        surveyed = self._archive.survey(step.desk, files)
        ledger = Ledger(step.state.contents, step.desk.root.child)
        novelties = _novelties(surveyed, ledger)
        changed = {str(arrival.file.location) for arrival, survey in surveyed if not survey}
        if novelties:
            intake = take_in(step.desk, self._workers, self._settings, novelties)
            if intake.changed or intake.cut_off or intake.refused:
                for name in intake.cut_off - intake.changed:
                    self._note(name, Survey(unfinished="the file is cut off"))
                for name, why in intake.refused.items():
                    self._note(name, Survey(fault=why))
                return changed | intake.changed
            self._named.check_step(intake.tally, step.table, self._archive.files)
            step.state.contents = ledger.contents
            self._commit(step, intake)
            self._count(intake, novelties)
        new = {novelty.name for novelty in novelties}
        for arrival, survey in surveyed:
            if survey:
                name = str(arrival.file.location)
                self._note(name, survey)
                if survey.is_damaged and (name in new or not survey.content.lines):
                    self._summary.faults[name] = str(survey.unfinished)
                self._archive.remember(arrival.file, survey)
        self._archive.save(step.desk)
        return changed

    def _commit(self, step: Step, intake: Intake) -> None:
        self._job.watcher.step(f"Tagging, step {self._summary.steps + 1}")
        verdicts = step.compare(intake.keys, intake.notices, {it.day for it in intake.parcels})
        self._keys_scanned = step.keys_scanned
        step.apply(verdicts, intake.parcels, self._extractor, self._recipe)
        step.erase_lines(intake.set_aside, step.state.purged)
        step.commit(intake.set_aside)
        self._summary.count({**verdicts.counts, "steps": 1})
        self._summary.unhandled_languages.update(step.unhandled)

    def _count(self, intake: Intake, novelties: list[Novelty]) -> None:
        self._tally.add(intake.tally)
        self._summary.files_read += len(novelties)
        self._summary.skipped += intake.tally.skipped
        for novelty in novelties:
            broken, limit = intake.broken[novelty.name], self._settings.max_broken
            lines = novelty.start.lines + intake.read[novelty.name] + broken
            lines = max(lines, novelty.survey.content.lines)
            if broken and broken >= limit * lines and limit < 1:
                self._summary.faults[novelty.name] = (
                    f"{broken:,} of its {lines:,} lines are broken, and --max-broken is {limit:g}. "
                    "The others were taken."
                )

    def _stale(self, table: Table) -> list[DataFile]:
        first, last = self._settings.days or ("", "~")
        return [
            file
            for file in (table.files if self._settings.retag else ())
            if file.fingerprint != self._summary.fingerprint and first <= file.day <= last
        ]

    def _retag(self, step: Step) -> None:
        self._job.watcher.step(f"Retagging, step {self._summary.steps + 1}")
        if files := self._stale(step.table):
            files = files[: self._step_length([file.size for file in files])]
            parts = [Stored(0, file) for file in files]
            step.apply(Verdicts(), parts, self._extractor, self._recipe)
            step.commit()
            self._summary.count({"retagged": sum(file.rows for file in files), "steps": 1})
            self._summary.unhandled_languages.update(step.unhandled)

    def _plan(self, pending: list[InputFile]) -> None:
        """Compare files on the driver, up to a limit, and write nothing to the table."""
        count = int((np.cumsum([weight(file) for file in pending]) <= _DRY_RUN_BYTES).sum())
        desk = Desk(locate(str(self._job.scratch())), 0)
        surveyed = self._archive.survey(desk, pending[:count], on_driver=True)

        def locate_trail(path: str) -> Location:
            return (self._table.root if token_in(path) else desk.root).child(path)

        plan = self._summary.plan
        for novelty in _novelties(surveyed, Ledger(self._table.state.contents, locate_trail)):
            what = f"after line {novelty.start.lines:,}" if novelty.start.lines else "new"
            size = novelty.weight if novelty.start.lines else novelty.arrival.file.size
            plan.append(Planned(file=novelty.name, what=what, size=size))
        for arrival, survey in surveyed:
            self._note(str(arrival.file.location), survey or Survey())
        for file in pending[count:]:
            plan.append(Planned(file=str(file.location), what="to compare", size=file.size))
        for stale in self._stale(self._table):
            plan.append(Planned(file=stale.path, what="retag", size=stale.size))


def _novelties(surveyed: Sequence[tuple[Arrival, Survey | None]], ledger: Ledger) -> list[Novelty]:
    """What is new in each file, given the files before it. It is entered in `ledger`."""
    novelties = []
    for arrival, survey in surveyed:
        if survey and not survey.is_in(ledger):
            start = ledger.beginning_of(survey.content)
            novelties.append(Novelty(arrival, survey, start))
            ledger.extend(start, survey.content)
            if survey.ended_lines and survey.ended_lines.lines:
                ledger.add(survey.ended_lines)  # in case that last line goes on after all
            if survey.twin:
                ledger.add(survey.twin)
    return novelties
