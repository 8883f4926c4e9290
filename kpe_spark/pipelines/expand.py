"""Giving a corpus's words a reading time, where the lexicon has none."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pydantic import Field
from safetensors.numpy import load_file, save_file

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
    without,
)
from kpe_spark.pipelines.rows import Batches, Rows
from kpe_spark.pipelines.settings import JobSettings
from kpe_spark.pipelines.vocabulary import IN_CORPUS, coverage, word_counts
from kpe_spark.reading_time.lexicon import (
    ENTRIES,
    MEASURED,
    measured_words,
    open_lexicon,
    versioned,
)
from kpe_spark.reading_time.neighbours import Anchors
from kpe_spark.reading_time.vectors import as_matrix
from kpe_spark.taggers.lookalikes import Lookalikes

IN_LEXICON = "in the lexicon"
VECTORS, CHARACTERS = "vectors", "characters"  # the `source` of an expanded word

_STORED = versioned(pa.RecordBatch.from_pylist([], ENTRIES)).schema

Estimate = Callable[[pa.RecordBatch], np.ndarray]


class ExpandSettings(JobSettings):
    output: Location = Field(min_length=1)
    lexicon: Location = Field(min_length=1)
    lexicon_column: Pairs = {}
    vectors: Location | None = Field(None, min_length=1)
    characters: Location | None = Field(None, min_length=1)

    @property
    def also_read(self) -> list[str]:
        return [name for name in (self.lexicon, self.vectors, self.characters) if name]


def run(settings: ExpandSettings, watcher: Watcher | None = None) -> Summary:
    """Words are only ever compared within one space: of the vectors, or of the characters."""
    with Job(settings, watcher) as job:
        lexicon = open_lexicon(settings.lexicon, job.locate, settings.lexicon_column)
        space = PretrainedSpace(job, settings.vectors) if settings.vectors else None
        lookalikes = Lookalikes.among(measured_words(lexicon), settings.characters)

        def expand(documents: Documents) -> Result:
            job.watcher.step("Counting")
            words = kept(job, full_join(word_counts(documents, settings), lexicon, "word"))
            counts = coverage(words, IN_CORPUS) | coverage(words, IN_LEXICON, "reading_time")
            job.watcher.step("Finding neighbours")
            entries = rest = words
            if space:
                new = kept(job, by_vectors(job, space, words))
                counts |= coverage(new, f"expanded by {VECTORS}")
                entries, rest = union(entries, new), without(words, new, "word")
            new = kept(job, by_characters(job, lookalikes, rest))
            counts |= coverage(new, f"expanded by {CHARACTERS}")
            entries = ordered(union(entries, new), word="ascending")
            return Result(entries.map(_stored, _STORED), counts=counts)

        return job.run(expand, partial(text_columns, settings=settings))


def by_vectors(job: Job, space: PretrainedSpace, words: Rows) -> Rows:
    """Those of `words` that lack a time and have a vector, now with a time."""
    embedded = kept(job, space.embed(words))
    anchors = Anchors.of(collected(matching(embedded, "source", MEASURED)), space.name)
    start = partial(_of_vectors, delivered(job, anchors.save))
    return embedded.map(partial(_estimated, start, VECTORS, words.schema), words.schema)


def by_characters(job: Job, lookalikes: Lookalikes, words: Rows) -> Rows:
    """Those of `words` that lack a time, now with one."""
    start = partial(_of_characters, delivered(job, partial(save_file, lookalikes.arrays)))
    return words.map(partial(_estimated, start, CHARACTERS, words.schema), words.schema)


def _of_vectors(find: Callable[[], Path]) -> Estimate:
    anchors = Anchors.open(find())
    return lambda new: anchors.estimate(as_matrix(new["vector"]))


def _of_characters(find: Callable[[], Path]) -> Estimate:
    lookalikes = Lookalikes(load_file(find()))
    return lambda new: lookalikes.estimate(new["word"])


def _estimated(
    start: Callable[[], Estimate], source: str, schema: pa.Schema, batches: Batches
) -> Batches:
    estimate = start()
    for batch in batches:
        if len(new := batch.filter(batch["reading_time"].is_null())):
            columns = {name: new[name] for name in schema.names}
            columns |= {"reading_time": estimate(new), "source": pa.repeat(source, len(new))}
            yield pa.record_batch(columns, schema)


def _stored(batches: Batches) -> Batches:
    return (versioned(batch.select(ENTRIES.names).drop_null()) for batch in batches)
