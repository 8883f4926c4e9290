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
from kpe_spark.evaluation import Score, evaluate
from kpe_spark.experiments.data import DataFolder
from kpe_spark.experiments.plan import Run
from kpe_spark.extractor import Extractor, load
from kpe_spark.fields import columns_read
from kpe_spark.model import Model
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.training.corpus import Progress
from kpe_spark.training.trainer import count_documents, train

FORMAT_VERSION = 1
_WHOLE_OUTPUT = 10**9
_WARM_UP_RECORDS = 8
# A test of some milliseconds is timed several times over, and the quickest counts.
_TIMING_SECONDS, _MOST_TIMINGS = 0.5, 5


class Outcome(BaseModel):
    """Times are this process's CPU seconds, which other work on the machine hardly changes."""

    settings: dict[str, Any]
    scores: list[dict[str, Any]]
    train_seconds: float | None
    test_seconds: float


class Runs:
    def __init__(self, folder: Path, data: DataFolder, progress: Progress) -> None:
        self._folder, self._data, self._progress = folder, data, progress
        self._warm: set[str] = set()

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
        scores: list[Score] = evaluate(
            found.to_pylist(),
            test["keywords"].to_pylist(),
            test.to_pylist(),
            fields=run.options.fields,
            cuts=run.cuts,
            stemmed_gold=run.data.stemmed_gold,
        ).scores()
        outcome = Outcome(
            settings=self._settings(run),
            scores=[score._asdict() for score in scores],
            train_seconds=train_seconds,
            test_seconds=min(timings),
        )
        self._folder.mkdir(parents=True, exist_ok=True)
        self._file(run).write_text(outcome.model_dump_json(indent=1), "utf-8")

    def _train(self, run: Run) -> tuple[Model, float]:
        assert run.training
        records = self._data.records(run.data.train)
        columns_read(records.column_names, run.options.fields)
        if run.method not in self._warm:
            # So that no run's time includes importing and compiling.
            self._warm.add(run.method)
            brief = run.training.model_copy(update={"epochs": 1})
            with suppress(KpeError):
                train(run.method, records[:_WARM_UP_RECORDS], run.options, brief, Watcher())
        began = time.process_time()
        model = train(run.method, records, run.options, run.training, self._progress)
        return model, time.process_time() - began

    def _settings(self, run: Run) -> dict[str, Any]:
        files = {"test": run.data.test, "train": run.data.train if run.training else None}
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
        }

    def _file(self, run: Run) -> Path:
        settings = json.dumps(self._settings(run), sort_keys=True)
        return self._folder / f"{hashlib.sha256(settings.encode()).hexdigest()[:20]}.json"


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
