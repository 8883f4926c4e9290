"""Scoring the results of `kpe extract` against gold keywords."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Annotated, Any, NamedTuple

import msgspec
import pyarrow as pa
from pydantic import BeforeValidator, Field, PositiveInt
from pyspark.sql import functions as F

from kpe_spark.errors import KpeError, NoTextColumn
from kpe_spark.evaluation import CUTS, Evaluation, Gold, Score
from kpe_spark.evaluation.coverage import present
from kpe_spark.evaluation.metrics import Outcome, outcomes
from kpe_spark.fields import columns_read, field_names, sources
from kpe_spark.formats.listing import list_files
from kpe_spark.formats.locations import Location
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.reading import read_file
from kpe_spark.formats.writing import TextFormat
from kpe_spark.options import Location as Path
from kpe_spark.pipelines.documents import Documents
from kpe_spark.pipelines.job import Job, Result, SideInput, Summary
from kpe_spark.pipelines.native_parquet import column
from kpe_spark.pipelines.output import Output, output_at
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.rows import Batches, LocalRows, Rows, SparkRows
from kpe_spark.pipelines.settings import JobSettings
from kpe_spark.record import RECORD_SCHEMA

SCORED = "documents scored"
NO_GOLD = "results left out, having no gold"
NO_RESULT = "gold documents left out, having no result"

_KEYWORDS = RECORD_SCHEMA.field("keywords")
_IS_RESULT = pa.field("_is_result", pa.bool_())
_TALLIES = pa.schema({"tally": pa.binary()})
_JSON = TextFormat(
    lambda schema: b"",
    lambda scores: msgspec.json.format(msgspec.json.encode(scores.to_pylist())) + b"\n",
)


class EvaluateSettings(JobSettings):
    gold: Path | None = None
    gold_column: tuple[str, ...] = ()
    stemmed_gold: bool | None = None
    top: Annotated[
        tuple[PositiveInt, ...],
        BeforeValidator(lambda it: it if isinstance(it, list | tuple) else str(it).split(",")),
    ] = Field(tuple(filter(None, CUTS)), min_length=1)


class Report(NamedTuple):
    scores: list[Score]
    summary: Summary


class _Tally(msgspec.Struct):
    outcomes: list[tuple[Outcome, int]]
    documents: dict[str, int]


class _Prediction(msgspec.Struct):
    phrase: str | None


class _Nowhere(Output):
    """With no `--output`, the caller shows the scores."""

    keeps_order = False
    name = "the table below"

    def write(self, rows: Rows) -> int:
        return sum(map(len, rows.stream()))


def run(settings: EvaluateSettings, watcher: Watcher | None = None) -> Report:
    scores: list[Score] = []
    field_names(settings.fields)
    options = ReadOptions.parse({"column": settings.gold_column, "encoding": settings.encoding})
    with Job(settings, watcher) as job:

        def transform(results: Documents) -> Result:
            job.watcher.step("Scoring")
            evaluation, counts = score_results(results, job.side, settings)
            scores[:] = evaluation.scores()
            # k is text, since one of its values is "all".
            table = [it._asdict() | {"k": str(it.k or "all")} for it in scores]
            batch = pa.RecordBatch.from_pylist(table)
            return Result(LocalRows(batch.schema, lambda: iter([batch])), counts=counts)

        side = SideInput(settings.gold, options) if settings.gold else None
        if side:
            _check_gold_header(job, side)
        output = _output_at(job.locate(settings.output)) if settings.output else _Nowhere()
        summary = job.run(transform, partial(_check_columns, settings), output, side)
    return Report(scores, summary)


def score_results(
    results: Documents, gold: Documents | None, settings: EvaluateSettings
) -> tuple[Evaluation, dict[str, int]]:
    """The evaluation, and how many documents were scored or left out."""
    names, fields = results.schema.names, field_names(settings.fields)
    texts = [name for field in fields for name in sources(field) if name in names]
    if gold is None:
        rows = results.rows(dict.fromkeys(["keyphrases", "keywords", *texts]))
    else:
        _require(gold.schema.names, ["id", "keywords"], str(settings.gold), "--gold-column")
        shared = [it for it in ("id", "namespace") if it in names and it in gold.schema.names]
        rows = _with_gold(
            results.rows(dict.fromkeys([*shared, "keyphrases", *texts])),
            gold.rows([*shared, "keywords"]),
            shared,
        )
    total: Counter[Outcome] = Counter()
    documents = Counter({SCORED: 0})
    for batch in rows.map(partial(_score, settings), _TALLIES).stream():
        tally = msgspec.msgpack.decode(batch["tally"][0].as_py(), type=_Tally)
        total.update(dict(tally.outcomes))
        documents.update(tally.documents)
    if not documents[SCORED]:
        remedy = f"No id of theirs has keywords in {settings.gold}." if gold else "Give --gold."
        raise KpeError(f"none of the {documents[NO_GOLD]:,} results has gold keywords. {remedy}")
    return Evaluation(total), dict(documents)


def _check_columns(settings: EvaluateSettings, names: list[str]) -> None:
    has = f"It has: {', '.join(names)}."
    if "keyphrases" not in names:
        raise KpeError(
            f"the input has no keyphrases column. {has}\nGive the output of kpe extract."
        )
    if settings.gold:
        _require(names, ["id"], "the input", "--column")
    elif "keywords" not in names:
        raise KpeError(
            f"the input has no keywords column. {has}\nName the one that holds the gold with "
            "--column keywords=NAME, or a table of id and keywords with --gold."
        )
    if settings.fields:
        columns_read(names, settings.fields)


def _check_gold_header(job: Job, gold: SideInput) -> None:
    """Left to itself, the reader would ask a table that lacks keywords for a text column."""
    for file in [it for it in list_files([gold.name], job.locate) if not it.stray][:1]:
        try:
            with closing(read_file(file, gold.options)) as batches:
                next(batches, None)
        except NoTextColumn as error:
            _require(error.names, ["keywords"], gold.name, "--gold-column")


def _require(names: Sequence[str], wanted: Sequence[str], subject: str, option: str) -> None:
    for name in wanted:
        if name not in names:
            raise KpeError(
                f"{subject} has no {name} column. It has: {', '.join(names)}.\n"
                f"Name the one to use: {option} {name}=NAME"
            )


def _output_at(location: Location) -> Output:
    return output_at(location, _JSON if location.name.lower().endswith(".json") else None)


def _with_gold(results: Rows, gold: Rows, keys: list[str]) -> Rows:
    """A full join, in which gold rows that share an id are one document. A null id matches none."""
    schema = pa.schema([*results.schema, _IS_RESULT, _KEYWORDS])
    if isinstance(results, SparkRows) and isinstance(gold, SparkRows):
        lists = F.flatten(F.collect_list("keywords")).alias("keywords")
        left = results.frame.withColumn(_IS_RESULT.name, F.lit(True))
        right = gold.frame.groupBy(*(F.col(it).alias(f"_gold_{it}") for it in keys)).agg(lists)
        same = [F.col(it).eqNullSafe(F.col(f"_gold_{it}")) for it in keys[1:]]
        joined = left.join(right, [F.col("id") == F.col("_gold_id"), *same], "full")
        return SparkRows(schema, joined.select(list(map(column, schema.names))))
    return LocalRows(schema, partial(_join_in_process, results, gold, keys, schema))


def _join_in_process(results: Rows, gold: Rows, keys: list[str], schema: pa.Schema) -> Batches:
    def ids(batch: pa.RecordBatch) -> list[tuple[str | None, ...]]:
        return list(zip(*(batch[key].to_pylist() for key in keys), strict=True))

    keywords: dict[tuple[str | None, ...], list[str]] = defaultdict(list)
    for batch in gold.stream():
        for id, phrases in zip(ids(batch), batch["keywords"].to_pylist(), strict=True):
            keywords[id] += phrases or []
    unmatched = dict(keywords)
    for batch in results.stream():
        found = [None if id[0] is None else keywords.get(id) for id in ids(batch)]
        for id in ids(batch):
            if id[0] is not None:
                unmatched.pop(id, None)
        added = [pa.repeat(True, len(batch)), pa.array(found, _KEYWORDS.type)]
        yield pa.record_batch([*batch.columns, *added], schema=schema)
    yield pa.RecordBatch.from_pylist([{"keywords": it} for it in unmatched.values()], schema)


def _score(settings: EvaluateSettings, batches: Batches) -> Batches:
    """Add up inside the partition, so that the driver gets a few hundred numbers from each."""
    fields, cuts = field_names(settings.fields), [*settings.top, None]
    tally: Counter[Outcome] = Counter()
    documents: Counter[str] = Counter()
    for batch in batches:
        records = batch.drop_columns("keyphrases").to_pylist()
        for record, phrases in zip(records, _phrases(batch["keyphrases"]), strict=True):
            gold = Gold(record["keywords"], settings.stemmed_gold)
            if not record.get(_IS_RESULT.name, True):
                documents.update([NO_RESULT] if gold else [])
            elif not gold:
                documents[NO_GOLD] += 1
            else:
                documents[SCORED] += 1
                tally.update(outcomes(phrases, gold, present(gold, record, fields), cuts))
    encoded = msgspec.msgpack.encode(_Tally(list(tally.items()), documents))
    yield pa.record_batch([[encoded]], schema=_TALLIES)


def _phrases(keyphrases: pa.Array) -> list[list[str | None]]:
    """Our own lists, lists of strings, or either in a cell: as JSON or between semicolons."""
    item = getattr(keyphrases.type, "value_type", None)
    if isinstance(item, pa.StructType) and "phrase" in item.names:
        # The other members would take longer to convert than the phrases take to score.
        keyphrases = keyphrases.cast(pa.list_(pa.struct([item.field("phrase")])))
    return [_listed(value) for value in keyphrases.to_pylist()]


def _listed(value: Any) -> list[str | None]:
    try:
        if isinstance(value, str):
            is_json = value.lstrip().startswith("[")
            value = msgspec.json.decode(value) if is_json else value.split(";")
        items = msgspec.convert(value or [], list[str | _Prediction | None])
    except msgspec.MsgspecError:
        raise KpeError(
            f"keyphrases must hold lists of phrases, as kpe extract writes, not {value!r:.80}."
        ) from None
    return [
        item.phrase if isinstance(item, _Prediction) else item and item.strip() for item in items
    ]
