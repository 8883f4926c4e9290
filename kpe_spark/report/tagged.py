"""Results, however they were stored, as the flat arrays that both passes read."""

from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.columnar import strings
from kpe_spark.columnar.groups import group_by_document
from kpe_spark.columnar.hashing import NO_HASH, hash_strings
from kpe_spark.formats.types import conform
from kpe_spark.record import RECORD_SCHEMA
from kpe_spark.report.copies import signatures
from kpe_spark.report.periods import UNDATED
from kpe_spark.routing import are_papers

MODEL = "_kpe_model"  # a column, where the files are of several models
UNRECORDED = "unrecorded"
PROSE = ("text", "title", "abstract")

_CHUNK_BYTES = 16 << 20
_Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
_MENTIONS = pa.schema(
    {
        **dict.fromkeys(["phrase", "key", "term", "field"], pa.string()),
        **dict.fromkeys(["item", "start", "end"], pa.int32()),
    }
)


class _Mention(msgspec.Struct):
    phrase: str
    key: str
    term: str | None = None
    field: str | None = None
    item: _Index | None = None
    start: _Index | None = None
    end: _Index | None = None


class Tagged(NamedTuple):
    """Document `d` is row `d` of `records`, and has the mentions `offsets[d]:offsets[d + 1]`.

    A mention's `keys` entry is the hash of its term, or else of its key, and is not repeated
    within a document. `days` count from 1970, and a paper's is the first of its year.
    """

    records: pa.RecordBatch
    mentions: pa.RecordBatch
    offsets: np.ndarray
    keys: np.ndarray
    signatures: np.ndarray
    papers: np.ndarray
    days: np.ndarray
    unreadable: int  # records left out, since their `keyphrases` are not ours
    without_text: int

    @property
    def owners(self) -> np.ndarray:
        """Each mention's document."""
        return owners(self.offsets)


def owners(offsets: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def hashes(texts: pa.Array) -> np.ndarray:
    return hash_strings(strings.from_arrow(texts))


def read_tagged(batches: Iterable[pa.RecordBatch]) -> Iterator[Tagged]:
    """In chunks of many batches, since a step's cost is mostly by the call."""
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        size += batch.nbytes
        if size >= _CHUNK_BYTES:
            yield _tagged(pa.concat_batches(waiting))
            waiting, size = [], 0
    if waiting:
        yield _tagged(pa.concat_batches(waiting))


def are_results(records: pa.RecordBatch) -> bool:
    has_column = "keyphrases" in records.schema.names
    return has_column and _mentions(records["keyphrases"])[0].null_count < len(records)


def models(records: pa.RecordBatch, of_all_files: str | None) -> pa.Array:
    """The fingerprint of each record's file, or in a nightly table its own, or `UNRECORDED`."""
    if of_all_files:
        return pa.repeat(of_all_files, len(records))
    # Without `text_hash` beside it, a column of this name is the user's own.
    names = [MODEL, "fingerprint"] if "text_hash" in records.schema.names else [MODEL]
    return pc.coalesce(*(_column(records, name) for name in names), UNRECORDED)


def _tagged(given: pa.RecordBatch) -> Tagged:
    lists, mentions = _mentions(given["keyphrases"])
    records = given.drop_columns("keyphrases")
    if lists.null_count:
        records = records.filter(lists.is_valid())
    counts = pc.list_value_length(lists).drop_null().to_numpy()
    offsets = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
    if mentions["term"].null_count == len(mentions):
        keys = hashes(mentions["key"])
    else:
        keys = hashes(pc.coalesce(mentions["term"], mentions["key"]))
        terms = group_by_document(keys, offsets)  # two synonyms in a document are one term
        mentions, keys, offsets = mentions.take(terms.first), keys[terms.first], terms.offsets
    signed, without_text = _signatures(records, mentions, offsets, keys)
    dates = _dates(records)
    return Tagged(records, mentions, offsets, keys, signed, *dates, lists.null_count, without_text)


def _mentions(lists: pa.Array) -> tuple[pa.Array, pa.RecordBatch]:
    """The lists, null where they cannot be read, and their items in one table."""
    if pa.types.is_list(lists.type) and pa.types.is_struct(lists.type.value_type):
        items = lists.flatten()
        try:
            mentions = conform(pa.record_batch(items.flatten(), items.type.names), _MENTIONS)
        except pa.ArrowException:
            pass
        else:
            if not mentions["phrase"].null_count and not mentions["key"].null_count:
                return lists, mentions
    rows = list(map(_decoded, lists.to_pylist()))
    return _mentions(pa.array(rows, pa.list_(pa.struct(_MENTIONS))))


def _decoded(value: object) -> list[tuple] | None:
    """A CSV file holds each list as JSON."""
    try:
        if isinstance(value, str):
            mentions = msgspec.json.decode(value, type=list[_Mention])
        else:
            mentions = msgspec.convert(value, list[_Mention])
    except msgspec.MsgspecError:
        return None
    return list(map(msgspec.structs.astuple, mentions))


def _signatures(
    records: pa.RecordBatch, mentions: pa.RecordBatch, offsets: np.ndarray, keys: np.ndarray
) -> tuple[np.ndarray, int]:
    """Of the prose, or else of the field that the first phrase is from, or else of the phrases.

    Also counts the documents that have phrases but no text.
    """

    def of_column(name: str) -> np.ndarray:
        return signatures(strings.from_arrow(records[name].fill_null("")))

    texts = {field.name for field in records.schema if field.type == pa.string()}
    found = np.zeros(len(records), np.uint64)
    for name in texts.intersection(PROSE):
        found += of_column(name)
    lacking = np.flatnonzero((found == NO_HASH) & (np.diff(offsets) > 0))
    if len(lacking):
        fields = mentions["field"].take(offsets[lacking])
        for name in texts.intersection(fields.unique().to_pylist()).difference(PROSE):
            rows = lacking[equals(fields, name)]
            found[rows] = of_column(name)[rows]
        lacking = lacking[found[lacking] == NO_HASH]
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(keys)])
        found[lacking] = sums[offsets[lacking + 1]] - sums[offsets[lacking]]
        for name in texts.intersection(PROSE):
            lacking = lacking[records[name].take(lacking).is_null().to_numpy(zero_copy_only=False)]
    return found, len(lacking)


def _dates(records: pa.RecordBatch) -> tuple[np.ndarray, np.ndarray]:
    """Which records are papers, and each one's day."""
    times = _column(records, "created_at").cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
    years = _column(records, "year").fill_null(0).to_numpy().astype(np.int64)
    has_time, has_year = ~np.isnat(times), (years > 0) & (years < 9999)
    # A title beside a time of day is an article or a forum post, whose course is by the day.
    papers = are_papers(records, ("abstract", "references"))
    if not has_time.all():
        papers |= ~has_time & (has_year | are_papers(records, ("title",)))
    first_days = np.where(has_year, (years - 1970).astype("M8[Y]"), times.astype("M8[Y]"))
    days = np.where(papers, first_days.astype("M8[D]"), times.astype("M8[D]"))
    is_dated = (days >= np.datetime64("0001-01-01")) & (days < np.datetime64("9999-01-01"))
    return papers, np.where(is_dated, days.view(np.int64), UNDATED).astype(np.int32)


def equals(texts: pa.Array, value: str) -> np.ndarray:
    return pc.equal(texts, value).fill_null(False).to_numpy(zero_copy_only=False)


def _column(records: pa.RecordBatch, name: str) -> pa.Array:
    kind = RECORD_SCHEMA.field(name).type if name in RECORD_SCHEMA.names else pa.string()
    return conform(records, pa.schema({name: kind}))[name]
