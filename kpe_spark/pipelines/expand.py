"""Giving a corpus's words a reading time, where the lexicon has none."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol

import pyarrow as pa
from pydantic import Field, ValidationError

from kpe_spark.errors import KpeError
from kpe_spark.formats.listing import SUMMARY_FILE, list_files
from kpe_spark.formats.options import Pairs
from kpe_spark.options import Location
from kpe_spark.pipelines.columns import text_columns
from kpe_spark.pipelines.documents import Documents
from kpe_spark.pipelines.job import Job, Result, Summary
from kpe_spark.pipelines.pretrained import PretrainedSpace
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.relations import (
    collected,
    delivered,
    full_join,
    kept,
    matching,
    ordered,
    union,
)
from kpe_spark.pipelines.rows import Batches, Rows
from kpe_spark.pipelines.settings import JobSettings
from kpe_spark.pipelines.vocabulary import IN_CORPUS, TOKENS, TYPES, coverage, word_counts
from kpe_spark.reading_time.lexicon import ENTRIES, MEASURED, read_lexicon, versioned
from kpe_spark.reading_time.neighbours import Anchors, unit
from kpe_spark.reading_time.vectors import as_matrix

IN_LEXICON, EXPANDED, NO_VECTOR = "in the lexicon", "expanded", "left out, having no vector"

_STORED = versioned(pa.RecordBatch.from_pylist([], ENTRIES)).schema


class ExpandSettings(JobSettings):
    output: Location = Field(min_length=1)
    lexicon: Location = Field(min_length=1)
    lexicon_column: Pairs = {}
    vectors: Location = Field(min_length=1)

    @property
    def also_read(self) -> list[str]:
        return [self.lexicon, self.vectors]


class Space(Protocol):
    """A way to give words vectors. Words are only ever compared within one space."""

    name: str  # for messages
    source: str  # marks the lexicon rows that it gives

    def embed(self, words: Rows) -> Rows:
        """The rows whose `word` it knows, with a `vector` column of float32 bytes."""


def run(settings: ExpandSettings, watcher: Watcher | None = None) -> Summary:
    with Job(settings, watcher) as job:
        lexicon = _whole_lexicon(job, settings)
        space = PretrainedSpace(job, settings.vectors)

        def expand(documents: Documents) -> Result:
            job.watcher.step("Counting")
            words = kept(job, full_join(word_counts(documents, settings), lexicon, "word"))
            counts = coverage(words, IN_CORPUS) | coverage(words, IN_LEXICON, "reading_time")
            job.watcher.step("Finding neighbours")
            new = kept(job, estimated(job, space, words))
            counts |= coverage(new, EXPANDED)
            for measure in (TYPES, TOKENS):
                total, *timed = (
                    counts[f"{measure} {it}"] for it in (IN_CORPUS, IN_LEXICON, EXPANDED)
                )
                counts[f"{measure} {NO_VECTOR}"] = total - sum(timed)
            entries = ordered(union(words, new), word="ascending")
            return Result(entries.map(_stored, _STORED), counts=counts)

        return job.run(expand, partial(text_columns, settings=settings))


def estimated(job: Job, space: Space, words: Rows) -> Rows:
    """Those of `words` that lack a time and are known to `space`, now with one.

    Only measured words are neighbours, so a word's time does not depend on earlier expansions.
    """
    embedded = kept(job, space.embed(words))
    measured = collected(matching(embedded, "source", MEASURED)).sort_by("word")
    if not len(measured):
        raise KpeError(f"no word of the lexicon has a vector in {space.name}.")
    anchors = Anchors(unit(as_matrix(measured["vector"])), measured["reading_time"].to_numpy())
    step = partial(_estimate, delivered(job, anchors.save), space.source, words.schema)
    return embedded.map(step, words.schema)


def _whole_lexicon(job: Job, settings: ExpandSettings) -> pa.Table:
    lexicon = read_lexicon(list_files([settings.lexicon], job.locate), settings.lexicon_column)
    note = job.locate(settings.lexicon).child(SUMMARY_FILE)
    if note.info().is_file:
        try:
            with note.open() as stored:
                written = Summary.model_validate_json(stored.read()).written
        except ValidationError:
            raise KpeError(f"{note} is cut short or damaged.") from None
        if len(lexicon) < written:
            raise KpeError(
                f"the lexicon {settings.lexicon} is cut short: it has {len(lexicon):,} of the "
                f"{written:,} rows that its {SUMMARY_FILE} counts."
            )
    return lexicon


def _estimate(
    find_anchors: Callable[[], Path], source: str, schema: pa.Schema, batches: Batches
) -> Batches:
    anchors = Anchors.open(find_anchors())
    for batch in batches:
        if len(new := batch.filter(batch["reading_time"].is_null())):
            columns = {name: new[name] for name in schema.names}
            columns["reading_time"] = anchors.estimate(as_matrix(new["vector"]))
            columns["source"] = pa.repeat(source, len(new))
            yield pa.record_batch(columns, schema)


def _stored(batches: Batches) -> Batches:
    return (versioned(batch.select(ENTRIES.names).drop_null()) for batch in batches)
