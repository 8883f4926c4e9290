"""Carrying out one run, and keeping its result under a hash of all that decides it."""

import hashlib
import json
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import BaseModel, ValidationError

from kpe_spark.errors import KpeError
from kpe_spark.evaluation import Gold, evaluate, stems
from kpe_spark.experiments.attention import Attended, attended
from kpe_spark.experiments.data import DataFolder
from kpe_spark.experiments.plan import Gaze, Run
from kpe_spark.extractor import Extractor, load
from kpe_spark.fields import columns_read
from kpe_spark.model import Model
from kpe_spark.pipelines import lexicon
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.training.corpus import Progress, Training
from kpe_spark.training.trainer import count_documents, train

FORMAT_VERSION = 1
_WHOLE_OUTPUT = 10**9
_WARM_UP_RECORDS = 8
# A test of some milliseconds is timed several times over, and the quickest counts.
_TIMING_SECONDS, _MOST_TIMINGS = 0.5, 5


class Outcome(BaseModel):
    """Times are this process's CPU seconds, which other work on the machine hardly changes.

    `unseen_scores` are on the test records that have no keyword of the train split.
    """

    settings: dict[str, Any]
    scores: list[dict[str, Any]]
    unseen_scores: list[dict[str, Any]] = []
    attention: Attended | None = None
    train_seconds: float | None
    test_seconds: float


class Runs:
    def __init__(self, folder: Path, data: DataFolder, progress: Progress) -> None:
        self._folder, self._data, self._progress = folder, data, progress
        self._warm: set[str] = set()
        self._last: tuple[object, Model, float] | None = None

    def finished(self, run: Run) -> Outcome | None:
        with suppress(FileNotFoundError, ValidationError):
            return Outcome.model_validate_json(self._file(run).read_bytes())
        return None

    def carry_out(self, run: Run) -> None:
        test = self._data.records(run.data.test)
        columns_read(test.column_names, run.options.fields)
        model, train_seconds = self._train(run) if run.training else (None, None)
        self._progress.step("Testing")
        # Some phrases are one to the stemmer, and a cut must still be filled.
        top = max(2 * k if k else _WHOLE_OUTPUT for k in run.cuts)
        _extractor(run, model, test[:1]).extract_arrow(test[:1], top)
        timings: list[float] = []
        while sum(timings) < _TIMING_SECONDS and len(timings) < _MOST_TIMINGS:
            began = time.process_time()
            found = _extractor(run, model, test).extract_arrow(test, top)
            timings.append(time.process_time() - began)
        unseen = self._unseen(run, test)
        outcome = Outcome(
            settings=self._settings(run),
            scores=_scores(run, found, test),
            unseen_scores=_scores(run, found.filter(unseen), test.filter(unseen)),
            attention=attended(model, run.options, found, test) if model else None,
            train_seconds=train_seconds,
            test_seconds=min(timings),
        )
        self._folder.mkdir(parents=True, exist_ok=True)
        self._file(run).write_text(outcome.model_dump_json(), "utf-8")

    def _train(self, run: Run) -> tuple[Model, float]:
        if self._last and self._last[0] == run.model:
            return self._last[1:]
        training = self._with_paths(run)
        records = self._data.records(run.data.train)
        columns_read(records.column_names, run.options.fields)
        if run.method not in self._warm:
            # So that no run's time includes importing and compiling.
            self._warm.add(run.method)
            brief = training.model_copy(update={"epochs": 1})
            with suppress(KpeError):
                train(run.method, records[:_WARM_UP_RECORDS], run.options, brief, Watcher())
        began = time.process_time()
        model = train(run.method, records, run.options, training, self._progress)
        self._last = run.model, model, time.process_time() - began
        return self._last[1:]

    def _with_paths(self, run: Run) -> Training:
        assert run.training
        paths = {name: self._data.path(path) for name, path in _named_files(run).items()}
        if run.gaze:
            paths["lexicon"] = self._lexicon(run.gaze)
        return run.training.model_copy(update=paths)

    def _lexicon(self, gaze: Gaze) -> str:
        """Built when first needed, and kept beside the runs."""
        folder = self._folder / f"lexicon-{_hash(self._gaze_settings(gaze))}"
        if not folder.exists():
            self._progress.step("Building the lexicon")
            self._folder.mkdir(parents=True, exist_ok=True)
            settings = lexicon.LexiconSettings(
                inputs=tuple(map(self._data.path, gaze.gaze)),
                frequencies=gaze.frequencies and self._data.path(gaze.frequencies),
                output=str(folder),
                combine=gaze.combine,
                regularise=gaze.regularise,
            )
            lexicon.run(settings)
        return str(folder)

    def _gaze_settings(self, gaze: Gaze) -> dict[str, Any]:
        return gaze.model_dump() | {
            "gaze": list(map(self._data.digest, gaze.gaze)),
            "frequencies": gaze.frequencies and self._data.digest(gaze.frequencies),
        }

    def _unseen(self, run: Run, test: pa.Table) -> pa.BooleanArray:
        if not (run.training and run.data.train):
            return pa.repeat(False, len(test))
        learned = self._data.records(run.data.train)["keywords"].combine_chunks().flatten()
        seen = set(map(stems, learned.drop_null().unique().to_pylist()))
        golds = map(Gold, test["keywords"].to_pylist())
        return pa.array([seen.isdisjoint(map(stems, gold.phrases)) for gold in golds])

    def _settings(self, run: Run) -> dict[str, Any]:
        files = {"test": run.data.test, "train": run.data.train if run.training else None}
        files |= _named_files(run)
        own = {"idf": run.options.idf if run.options.idf != "input" else None}
        own["model"] = run.method if Path(run.method).is_dir() else None
        return {
            "format_version": FORMAT_VERSION,
            "kpe_spark": version("kpe-spark"),
            "method": run.method,
            "options": run.options.model_dump(mode="json", exclude_defaults=True),
            "training": run.training and run.training.model_dump(mode="json"),
            "cuts": run.cuts,
            "stemmed_gold": run.data.stemmed_gold,
            **{name: self._data.digest(path) for name, path in files.items() if path},
            **{name: self._data.digest(_absolute(path)) for name, path in own.items() if path},
            **({"lexicon": self._gaze_settings(run.gaze)} if run.gaze else {}),
        }

    def _file(self, run: Run) -> Path:
        return self._folder / f"{_hash(self._settings(run))}.json"


def _hash(settings: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:20]


def _named_files(run: Run) -> dict[str, str]:
    """The training's settings that are paths within the data folder."""
    names = ["vectors", "characters", *([] if run.gaze else ["lexicon"])]
    return {name: path for name in names if (path := getattr(run.training, name, None))}


def _scores(run: Run, found: pa.ListArray, test: pa.Table) -> list[dict[str, Any]]:
    evaluation = evaluate(
        found.to_pylist(),
        test["keywords"].to_pylist(),
        test.to_pylist(),
        fields=run.options.fields,
        cuts=run.cuts,
        stemmed_gold=run.data.stemmed_gold,
    )
    return [score._asdict() for score in evaluation.scores()]


def _absolute(path: str) -> str:
    return path if "://" in path else str(Path(path).expanduser().absolute())


def _extractor(run: Run, model: Model | None, test: pa.Table) -> Extractor:
    options = run.options.model_copy(update={"idf": None})
    if model:
        return Extractor(model, options)
    if run.options.idf != "input":
        return load(run.method, **run.options.model_dump(exclude_unset=True))
    loaded = load(run.method, **run.options.model_dump(exclude_unset=True, exclude={"idf"}))
    idf = count_documents(test, loaded.options.fields, loaded.options.sub_spans)
    return Extractor(loaded.method, loaded.options, idf)
