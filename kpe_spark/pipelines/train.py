"""Training a model. The input is read as for any job, and the driver then learns from it."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, cast

import pyarrow as pa
from pydantic import Field, create_model

from kpe_spark.errors import KpeError
from kpe_spark.formats.listing import SET_ASIDE_FILE
from kpe_spark.formats.locations import Location
from kpe_spark.languages.codes import ENGLISH, check_language
from kpe_spark.model import CARD_FILE, INFO_FILE, WEIGHTS_FILE
from kpe_spark.options import Location as Name
from kpe_spark.options import Options
from kpe_spark.pipelines.columns import text_columns
from kpe_spark.pipelines.documents import Documents
from kpe_spark.pipelines.extract import reachable_idf
from kpe_spark.pipelines.job import Job, Result, Summary
from kpe_spark.pipelines.output import Folder
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.rows import Rows
from kpe_spark.pipelines.settings import JobSettings
from kpe_spark.training.card import card
from kpe_spark.training.corpus import Training
from kpe_spark.training.trainer import NO_KEYWORDS, train, trainable, with_keywords

# A tagger's examples take about a hundred times their text's size in memory.
MOST_BYTES = 200 << 20


class TrainSettings(JobSettings, Options):
    """`parse` adds the settings of the method's own `Training`."""

    method: str
    output: Name = Field(min_length=1)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        bases = (cls, trainable(values.get("method")).Training)
        joined: Any = create_model(cls.__name__, __base__=bases)
        return cast(Self, super(TrainSettings, joined).parse(values))

    @property
    def training(self) -> Training:
        kind = trainable(self.method).Training
        return kind.parse(self.model_dump(include=set(kind.model_fields)))


def run(settings: TrainSettings, watcher: Watcher | None = None) -> Summary:
    """In the summary, `written` counts the records that had keywords to learn from."""
    if settings.language and check_language(settings.language) != ENGLISH:
        raise KpeError(f"language cannot be {settings.language!r}: models learn English only.")
    with Job(settings, watcher) as job:
        given = settings.model_dump(include=set(Options.model_fields))
        options = Options.parse(given | {"idf": reachable_idf(job, settings.idf)})

        def columns(names: list[str]) -> list[str]:
            read = text_columns(names, settings)
            if "keywords" not in names:
                raise KpeError(NO_KEYWORDS)
            return [*read, "keywords"]

        def select(documents: Documents) -> Result:
            return Result(documents.rows(columns(documents.schema.names)))

        def learn(rows: Rows, folder: Path) -> int:
            records = with_keywords(_collect(rows))
            method, training = settings.method, settings.training
            model = train(method, records, options, training, job.watcher, job.locate)
            model.write(folder)
            (folder / CARD_FILE).write_text(card(model, settings.inputs, len(records)), "utf-8")
            return len(records)

        output = _ModelFolder(job.locate(settings.output), job.scratch(), learn)
        return job.run(select, columns, output)


def _collect(rows: Rows) -> pa.Table:
    batches, size = [], 0
    for batch in rows.stream():
        batches.append(batch)
        size += batch.nbytes
        if size > MOST_BYTES:
            raise KpeError(
                f"training holds its input in memory, and takes up to {MOST_BYTES >> 20} MB of "
                "text. Give a sample of the records, or fewer --fields."
            )
    return pa.Table.from_batches(batches, rows.schema).combine_chunks()


class _ModelFolder(Folder):
    """Stores what `learn` makes of the rows, and no notes, so that equal runs give equal files."""

    keeps_order = True
    marker = INFO_FILE
    our_files = re.compile(
        "|".join(map(re.escape, [INFO_FILE, WEIGHTS_FILE, CARD_FILE, SET_ASIDE_FILE, ".DS_Store"]))
    )

    def __init__(
        self, location: Location, scratch: Path, learn: Callable[[Rows, Path], int]
    ) -> None:
        super().__init__(location)
        self._scratch, self._learn = scratch, learn

    def write(self, rows: Rows) -> int:
        learned_from = self._learn(rows, self._scratch)
        self._draft.filesystem.create_dir(self._draft.path)
        for file in self._scratch.iterdir():
            with self._draft.child(file.name).create() as copy:
                copy.write(file.read_bytes())
        return learned_from

    def write_notes(self, notes: Mapping[str, str]) -> None:
        pass
