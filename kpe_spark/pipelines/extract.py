"""Adding keyphrases to every record of an input."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import fs
from pyspark.sql import functions as F

from kpe_spark.documents import to_batches
from kpe_spark.errors import KpeError
from kpe_spark.extractor import Extractor, load
from kpe_spark.fields import field_names
from kpe_spark.formats.locations import locate
from kpe_spark.formats.names import missing_columns, plain
from kpe_spark.formats.options import ReadOptions
from kpe_spark.idf.table import IdfTable
from kpe_spark.languages.codes import describe_unhandled
from kpe_spark.pipelines.columns import text_columns
from kpe_spark.pipelines.documents import Documents
from kpe_spark.pipelines.fingerprint import FOOTER_KEY, fingerprint, recipe
from kpe_spark.pipelines.idf import document_frequencies
from kpe_spark.pipelines.job import Job, Result, Summary
from kpe_spark.pipelines.native_parquet import column
from kpe_spark.pipelines.output import text_format
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.rows import Batches, LocalRows, SparkRows
from kpe_spark.pipelines.settings import ExtractSettings, IdfSettings
from kpe_spark.record import RECORD_SCHEMA
from kpe_spark.udfs import keyphrases_udf, ship

KEYPHRASES = "keyphrases"
IDF_FROM_INPUT = "input"


def run(settings: ExtractSettings, watcher: Watcher | None = None) -> Summary:
    with Job(settings, watcher) as job:
        return _run(job, load_extractor(settings, reachable_idf(job, settings.idf)), settings)


def run_on_text(text: str, settings: ExtractSettings) -> Summary:
    """Tag one document as a file's only record, in the field that a bare string is read as."""
    with Job(settings) as loading:
        extractor = load_extractor(settings, reachable_idf(loading, settings.idf))
        fields = field_names(extractor.options.fields)
        [field] = to_batches([text], fields, fields)[0].schema.names
        if settings.fields:  # the input must have every field that the user names
            options = extractor.options.model_copy(update={"fields": (field,)})
            extractor = Extractor(extractor.method, options, extractor.idf, extractor.lists)
        file = loading.scratch() / "text.jsonl"
        file.write_text(json.dumps({field: text}))
        given = settings.model_dump(exclude=set(ReadOptions.model_fields), exclude_unset=True)
        settings = ExtractSettings.parse(given | {"inputs": file, "fields": (field,)})
        with Job(settings) as job:
            return _run(job, extractor, settings)


def _run(job: Job, extractor: Extractor, settings: ExtractSettings) -> Summary:
    def check_columns(names: list[str]) -> None:
        text_columns(names, settings)
        fields = set(names) & set(RECORD_SCHEMA.names)  # `Title` is kept, as `title`
        asked = [name for name in settings.keep or () if plain(name) not in fields]
        if missing := [name for name in asked if name not in names]:
            raise missing_columns("--keep", missing, names)

    def transform(documents: Documents) -> Result:
        fitted = extractor
        if settings.idf == IDF_FROM_INPUT:
            job.watcher.step("Counting words and phrases")
            idf = IdfTable.read(_count_input(job, documents, settings))
            fitted = Extractor(extractor.method, extractor.options, idf, extractor.lists)
        job.watcher.step("Extracting")
        return with_keyphrases(documents, fitted, settings)

    return job.run(transform, check_columns)


def with_keyphrases(
    documents: Documents, extractor: Extractor, settings: ExtractSettings
) -> Result:
    """The kept columns, and `keyphrases` in place of any that the input had."""
    names = documents.schema.names
    read = extractor.columns(names)
    wanted = {*RECORD_SCHEMA.names, *read, *(settings.keep or names)} - {KEYPHRASES}
    kept = [name for name in names if name in wanted]
    schema = pa.schema([*map(documents.schema.field, kept), (KEYPHRASES, extractor.result_type)])
    if settings.output and not text_format(settings.output):
        schema = schema.with_metadata({FOOTER_KEY: fingerprint(recipe(extractor, settings.top))})
    rows = documents.rows(dict.fromkeys([*kept, *read]))
    counts: Counter[str] = Counter()  # filled as the rows are written

    if isinstance(rows, LocalRows):
        tag = partial(_tag, lambda: extractor, read, settings.top, schema, counts)
        return Result(rows.map(tag, schema), counts=counts)
    shipment = ship(rows.source.sparkSession, extractor)
    step = partial(_tag, shipment.open, read, settings.top, schema, counts)
    if settings.udf == "pandas":
        fields = column("text") if read == ["text"] else F.struct(list(map(column, read)))
        keyphrases = keyphrases_udf(extractor, settings.top)(fields).alias(KEYPHRASES)
        rows = SparkRows(schema, rows.frame.select(*map(column, kept), keyphrases))
        if extractor.method != "auto":
            return Result(rows)
        step = partial(_count_again, step)
    return Result(replace(rows, counts=counts).map(step, schema), counts=counts)


def _tag(
    open_extractor: Callable[[], Extractor],
    read: list[str],
    top: int,
    schema: pa.Schema,
    counts: Counter[str],
    batches: Batches,
) -> Batches:
    extractor = open_extractor()
    for batch in batches:
        unhandled: Counter[str] = Counter()
        keyphrases = extractor.extract_arrow(batch.select(read), top, unhandled)
        counts.update({describe_unhandled(code): count for code, count in unhandled.items()})
        yield pa.record_batch([*batch.select(schema.names[:-1]).columns, keyphrases], schema=schema)


def _count_again(tag: Callable[[Batches], Batches], batches: Batches) -> Batches:
    """A UDF gives nothing but phrases, so `tag` sees again the rows with none, for its counts."""
    for batch in batches:
        list(tag(iter([batch.filter(pc.equal(pc.list_value_length(batch[KEYPHRASES]), 0))])))
        yield batch


def load_extractor(settings: ExtractSettings, idf: str | None) -> Extractor:
    return load(settings.method, **settings.options | {"idf": idf})


def reachable_idf(job: Job, idf: str | None) -> str | None:
    """A name under which `load` finds the table: a copy, if it is not on this machine."""
    if idf in (None, IDF_FROM_INPUT):
        return None
    table = job.locate(str(idf))
    if table.is_local:
        return idf
    if not table.entries():
        raise KpeError(f"there is no IDF table at {idf}. Build one with kpe idf.")
    copy = str(job.scratch())
    fs.copy_files(table.path, copy, source_filesystem=table.filesystem, use_threads=False)
    return copy


def _count_input(job: Job, documents: Documents, settings: ExtractSettings) -> str:
    """Build the input's own table on the driver, which need share no disk with the executors."""
    folder = job.scratch()
    counting = settings.model_dump(include=set(IdfSettings.model_fields), exclude_unset=True)
    counted = IdfSettings.parse(counting | {"output": folder})
    table = document_frequencies(documents, counted, detects=settings.method == "auto")
    LocalRows(table.rows.schema, table.rows.stream).write_parquet(locate(str(folder)))
    for name, text in table.notes.items():
        (folder / name).write_text(text)
    return str(folder)
