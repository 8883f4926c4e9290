"""Counting the documents that hold each word and candidate phrase."""

from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa

from kpe_spark.errors import KpeError
from kpe_spark.fields import field_names, to_blocks
from kpe_spark.idf.counter import DocumentCounter
from kpe_spark.idf.table import INFO_FILE, TableInfo
from kpe_spark.languages.codes import check_language
from kpe_spark.languages.sorting import Sorter
from kpe_spark.pipelines.columns import text_columns
from kpe_spark.pipelines.documents import Documents
from kpe_spark.pipelines.job import Job, Result, Summary
from kpe_spark.pipelines.output import text_format
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.relations import totals
from kpe_spark.pipelines.rows import Batches
from kpe_spark.pipelines.settings import IdfSettings
from kpe_spark.routing import LANG

_COUNTS = pa.schema({"key": pa.string(), "documents": pa.int64()})


def run(settings: IdfSettings, watcher: Watcher | None = None) -> Summary:
    if text_format(settings.output):
        raise KpeError(f"an IDF table is a Parquet folder, so it cannot be {settings.output}.")
    if settings.language is not None:
        check_language(settings.language)
    with Job(settings, watcher) as job:

        def count(documents: Documents) -> Result:
            job.watcher.step("Counting")
            return document_frequencies(documents, settings)

        return job.run(count, partial(text_columns, settings=settings))


def document_frequencies(
    documents: Documents, settings: IdfSettings, detects: bool = True
) -> Result:
    """The table's rows, and the note that says what they count.

    Each document is counted under the keys of the language that `auto` would give it.
    """
    names = documents.schema.names
    read = [*text_columns(names, settings), *([LANG] if LANG in names else [])]
    rows = documents.rows(dict.fromkeys(read))
    counts = totals(rows.map(partial(_count, settings, detects), _COUNTS), settings.min_documents)
    info = TableInfo(
        documents=documents.tally.records,
        min_documents=settings.min_documents,
        phrases=not settings.words_only,
    )
    return Result(counts, {INFO_FILE: info.model_dump_json()})


def _count(settings: IdfSettings, detects: bool, batches: Batches) -> Batches:
    """Add up inside the partition, so that the shuffle carries a row a key, not a row a word."""
    counter = DocumentCounter(settings.fields, not settings.words_only, settings.sub_spans)
    sorter, fields = Sorter(settings.language, detects), field_names(settings.fields)
    for block in (block for batch in batches for block in to_blocks(batch, fields)):
        for part in sorter.parts(block, np.arange(len(block.records)), Counter()):
            counter.count(part.batch, but=part.strays)
        if counter.full:
            yield counter.drain()
    yield counter.drain()
