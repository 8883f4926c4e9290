"""Counting a corpus's words, and joining them with a frequency list."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa
from pydantic import Field

from kpe_spark.formats.listing import list_files
from kpe_spark.formats.options import Pairs
from kpe_spark.options import Location
from kpe_spark.pipelines.columns import text_columns
from kpe_spark.pipelines.documents import Documents
from kpe_spark.pipelines.job import Job, Result, Summary
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.relations import delivered, kept, ordered
from kpe_spark.pipelines.rows import Batches
from kpe_spark.pipelines.settings import JobSettings
from kpe_spark.pipelines.vocabulary import IN_CORPUS, coverage, word_counts
from kpe_spark.reading_time.frequencies import LISTED, FrequencyList
from kpe_spark.reading_time.words import COUNTS

_JOINED = pa.unify_schemas([COUNTS, LISTED])


class FrequenciesSettings(JobSettings):
    output: Location = Field(min_length=1)
    frequencies: Location | None = Field(None, min_length=1)
    frequencies_column: Pairs = {}

    @property
    def also_read(self) -> list[str]:
        return [self.frequencies] if self.frequencies else []

    @property
    def in_list(self) -> str:
        return "in the frequency list" if self.frequencies else "in wordfreq's list"


def run(settings: FrequenciesSettings, watcher: Watcher | None = None) -> Summary:
    with Job(settings, watcher) as job:
        listed = frequency_list(job, settings)

        def join(documents: Documents) -> Result:
            job.watcher.step("Counting")
            step = partial(_joined, delivered(job, listed.save))
            words = kept(job, word_counts(documents, settings).map(step, _JOINED))
            counts = coverage(words, IN_CORPUS) | coverage(words, settings.in_list, "bnc_count")
            return Result(ordered(words, occurrences="descending", word="ascending"), counts=counts)

        return job.run(join, partial(text_columns, settings=settings))


def frequency_list(job: Job, settings: FrequenciesSettings) -> FrequencyList:
    if not settings.frequencies:
        return FrequencyList.from_wordfreq()
    files = list_files([settings.frequencies], job.locate)
    return FrequencyList.read(files, settings.frequencies_column)


def _joined(find_list: Callable[[], Path], batches: Batches) -> Batches:
    listed = FrequencyList.open(find_list())
    for batch in batches:
        yield pa.record_batch([*batch.columns, *listed.look_up(batch["word"]).columns], _JOINED)
