"""Building the reference-title corpus: ids become titles, and cited papers get their citers'.

One pass counts the citations of each id. The counts give the totals to report, and tell the
joins which ids are hubs: their citations are spread over many tasks, and thinned before they are
gathered into one list.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa
from pydantic import Field
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from kpe_spark.errors import KpeError
from kpe_spark.formats.options import ReadOptions
from kpe_spark.options import Location
from kpe_spark.pipelines.assemble_ids import (
    ID_COLUMNS,
    distinct_keys,
    id_and_namespace,
    id_columns,
    in_namespace,
    key_of,
    keys_of_paper,
)
from kpe_spark.pipelines.documents import Documents
from kpe_spark.pipelines.job import Job, Result, SideInput, Summary
from kpe_spark.pipelines.native_parquet import column
from kpe_spark.pipelines.output import text_format
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.rows import SparkRows
from kpe_spark.pipelines.settings import JobSettings
from kpe_spark.record import RECORD_SCHEMA

# This many titles are about half of the text that one record may hold.
MAX_CITED_BY = 100_000
# An id cited more often is a hub, and each share of this size goes to a task of its own.
HUB_CITATIONS = 10_000

RESOLVED = "reference ids resolved to a title"
UNRESOLVED = "reference ids unresolved"
CAPPED = "papers cited more often than --max-cited-by, given a sample"

_LISTS = ("references", "cited_by")
_ROW, _KEYS, _CITED = "_kpe_row", "_kpe_keys", "_kpe_cited"


class AssembleSettings(JobSettings):
    output: Location = Field(min_length=1)
    titles: Location | None = None
    titles_column: tuple[str, ...] = ()
    max_cited_by: int = Field(MAX_CITED_BY, ge=0)

    @property
    def needs_spark(self) -> bool:
        return True


class Corpus(NamedTuple):
    """`release` frees what Spark keeps for `papers`, once they are written."""

    papers: DataFrame
    counts: dict[str, int]
    release: Callable[[], object]


def run(settings: AssembleSettings, watcher: Watcher | None = None) -> Summary:
    options = ReadOptions.parse({"column": settings.titles_column, "encoding": settings.encoding})
    with Job(settings, watcher) as job:

        def transform(documents: Documents) -> Result:
            job.watcher.step("Counting citations")
            names, titles = documents.schema.names, None
            if job.side:
                _check_titles(job.side.schema.names, str(settings.titles))
                listed = job.side.schema.names
                used = ["title", *id_columns(listed), *{"namespace"}.intersection(listed)]
                titles = job.side.frame(used)
            in_order = bool(text_format(settings.output))
            corpus = assemble(documents.frame(names), titles, settings.max_cited_by, in_order)
            job.defer(corpus.release)
            job.watcher.step("Joining")
            added = [RECORD_SCHEMA.field(name) for name in _LISTS if name not in names]
            schema = pa.schema([*documents.schema, *added])
            return Result(SparkRows(schema, corpus.papers), counts=corpus.counts)

        side = SideInput(settings.titles, options) if settings.titles else None
        return job.run(transform, lambda names: _check_papers(names, bool(side)), side=side)


def assemble(
    papers: DataFrame,
    titles: DataFrame | None = None,
    max_cited_by: int = MAX_CITED_BY,
    in_order: bool = False,
) -> Corpus:
    """`papers` with `references` and `cited_by` filled in, after any titles that they held."""
    names = papers.columns
    _check_papers(names, titles is not None)
    cited = F.transform(F.col("reference_ids").cast("array<string>"), key_of)
    # Ids may be missing or repeated, so rows are numbered. Storing them fixes the numbers.
    numbered = papers.withColumns(
        {
            _ROW: F.monotonically_increasing_id(),
            _KEYS: keys_of_paper(names),
            _CITED: in_namespace(distinct_keys(cited), names),
        }
    ).persist(StorageLevel.DISK_ONLY)
    owners = numbered.select(F.explode(_KEYS).alias("key"), _ROW, _title(names).alias("title"))
    targets = _targets(numbered, owners, titles).persist(StorageLevel.DISK_ONLY)

    def release() -> None:
        targets.unpersist()
        numbered.unpersist()

    try:
        counts = _count(targets, owners, max_cited_by)
    except BaseException:
        release()
        raise
    hubs = F.broadcast(targets.where(F.col("citations") > HUB_CITATIONS)[["key", "citations"]])
    found = _references(numbered, targets, hubs).join(
        _cited_by(numbered, owners, hubs, max_cited_by), _ROW, "full"
    )
    joined = numbered.drop(_KEYS, _CITED).join(found, _ROW, "left")
    merged = joined.withColumns({name: _merged(name, names) for name in _LISTS})
    ordered = merged.orderBy(_ROW) if in_order else merged
    columns = [column(name) for name in dict.fromkeys([*names, *_LISTS])]
    return Corpus(ordered.select(columns), counts, release)


def _targets(numbered: DataFrame, owners: DataFrame, titles: DataFrame | None) -> DataFrame:
    """Each cited key, its `citations`, and any `title`: the input's, else the table's."""
    citations = numbered.select(F.explode(_CITED).alias("key"))
    facts = citations.groupBy("key").agg(F.count("*").alias("citations"))
    own = owners.groupBy("key").agg(F.min("title").alias("title"))
    facts = facts.join(own, "key", "left")
    if titles is None:
        return facts
    id, namespace = id_and_namespace(F.col("key"))
    listed = F.col("listed")
    # A missing namespace, on either side, matches the other's, unless that leaves a choice.
    only = F.when((namespace == "") & (F.size(listed) == 1), F.map_values(listed)[0])
    title = F.coalesce("title", F.try_element_at(listed, namespace), listed[""], only)
    joined = facts.join(_listed(titles), id == F.col("id"), "left")
    return joined.select("key", "citations", title.alias("title"))


def _listed(titles: DataFrame) -> DataFrame:
    """For each `id` of the table, its titles by namespace."""
    id, namespace = id_and_namespace(F.col("key"))
    keys = F.explode(keys_of_paper(titles.columns)).alias("key")
    return (
        titles.select(keys, _title(titles.columns).alias("title"))
        .where(F.col("title").isNotNull())
        .select(id.alias("id"), namespace.alias("namespace"), "title")
        .repartition("id")  # one shuffle for both groupings and the join
        .groupBy("id", "namespace")
        .agg(F.min("title").alias("title"))
        .groupBy("id")
        .agg(F.map_from_entries(F.collect_list(F.struct("namespace", "title"))).alias("listed"))
    )


def _count(targets: DataFrame, owners: DataFrame, limit: int) -> dict[str, int]:
    kind = F.when(F.col("title").isNull(), UNRESOLVED).otherwise(RESOLVED)
    totals = targets.groupBy(kind).sum("citations").collect()
    counts = {RESOLVED: 0, UNRESOLVED: 0} | dict(map(tuple, totals))
    by_paper = targets[["key", "citations"]].join(owners[["key", _ROW]], "key").groupBy(_ROW)
    if capped := by_paper.agg(F.sum("citations").alias("n")).where(F.col("n") > limit).count():
        counts[CAPPED] = capped
    return counts


def _references(numbered: DataFrame, targets: DataFrame, hubs: DataFrame) -> DataFrame:
    """A hub's title is copied to several tasks, and each citation of it goes to one of them."""
    shares = F.coalesce(F.ceil(F.col("citations") / HUB_CITATIONS), F.lit(1))
    citations = (
        numbered.select(_ROW, F.posexplode(_CITED).alias("place", "key"))
        .join(hubs, "key", "left")
        .select(_ROW, "place", "key", F.pmod(F.xxhash64(_ROW), shares).alias("share"))
    )
    copies = targets.where(F.col("title").isNotNull()).select(
        "key", "title", F.explode(F.sequence(F.lit(0).cast("long"), shares - 1)).alias("share")
    )
    placed = F.sort_array(F.collect_list(F.struct("place", "title")))
    return (
        citations.join(copies, ["key", "share"])
        .groupBy(_ROW)
        .agg(placed["title"].alias("_kpe_references"))
    )


def _cited_by(numbered: DataFrame, owners: DataFrame, hubs: DataFrame, limit: int) -> DataFrame:
    """Citing titles in alphabetical order. Past `limit`, those with the lowest hashes."""
    names = numbered.columns
    draw = F.pmod(F.xxhash64(_title(names), _KEYS), F.lit(1 << 30)) / (1 << 30)
    # Six standard deviations to spare, so that chance leaves no list short.
    enough = limit + 6 * math.sqrt(limit) + 20
    by_key = (
        numbered.select(_title(names).alias("title"), draw.alias("draw"), _CITED)
        .where(F.col("title").isNotNull())
        .select("title", "draw", F.explode(_CITED).alias("key"))
        .join(hubs, "key", "left")
        .where(F.col("citations").isNull() | (F.col("draw") * F.col("citations") < enough))
        .groupBy("key")
        .agg(F.collect_list("title").alias("titles"))
    )
    lists = F.col("lists")
    # A citing paper may have named two ids of this one.
    titles = F.when(F.size(lists) == 1, lists[0]).otherwise(F.array_distinct(F.flatten(lists)))
    by_paper = (
        by_key.join(owners[["key", _ROW]], "key")
        .groupBy(_ROW)
        .agg(F.collect_list("titles").alias("lists"))
        .select(_ROW, titles.alias("titles"))
    )
    hashed = F.transform("titles", lambda it: F.struct(F.xxhash64(it), it.alias("title")))
    sample = F.slice(F.sort_array(hashed), 1, limit)["title"]
    kept = F.when(F.size("titles") > limit, sample).otherwise(F.col("titles"))
    return by_paper.select(_ROW, F.sort_array(kept).alias("_kpe_cited_by"))


def _merged(name: str, names: Sequence[str]) -> Column:
    """The titles that a record held, then the found ones that are not among them."""
    found = F.coalesce(F.col(f"_kpe_{name}"), F.array().cast("array<string>"))
    if name not in names:
        return found
    held = F.col(name)
    new = F.array_except(found, held)
    if name == "references":  # as cited, a title often differs in case or punctuation
        # The outer transform only names the list, which would else be worked out for each title.
        new = F.transform(
            F.array(F.array_compact(F.transform(held, _letters))),
            lambda known: F.filter(new, lambda it: ~F.array_contains(known, _letters(it))),
        )[0]
    return F.when(F.size(held) > 0, F.concat(held, new)).otherwise(found)


def _letters(title: Column) -> Column:
    return F.regexp_replace(F.lower(title), r"[^\p{L}\p{N}]+", "")


def _title(names: Sequence[str]) -> Column:
    title = F.col("title") if "title" in names else F.lit(None).cast("string")
    return F.when(F.trim(title) != "", title)


def _check_papers(names: Sequence[str], has_table: bool) -> None:
    has = f"It has: {', '.join(names)}."
    if "reference_ids" not in names:
        raise KpeError(
            f"the input has no reference_ids column. {has}\n"
            "Name the one that lists the cited papers: --column reference_ids=NAME"
        )
    if not has_table and not ("title" in names and id_columns(names)):
        raise KpeError(
            f"the input needs title and id columns to resolve its own references. {has}\n"
            "Name them with --column, as in id=NAME, or give a table of them with --titles."
        )


def _check_titles(names: Sequence[str], table: str) -> None:
    if "title" not in names or not id_columns(names):
        raise KpeError(
            f"{table} needs a title column and one of: {', '.join(ID_COLUMNS)}. "
            f"It has: {', '.join(names)}.\nName them with --titles-column, as in id=NAME."
        )
