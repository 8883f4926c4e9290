"""The table's fixed schema, and any reader's records as its rows."""

from collections.abc import Sequence

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from kpe_spark.fields import field_names
from kpe_spark.formats.types import as_text, conform, to_array, to_python
from kpe_spark.formats.writing import json_lines
from kpe_spark.record import DEFAULT_FIELDS, KEYPHRASES_TYPE, RECORD_SCHEMA

DAY = "day"
UNDATED = "undated"

UNTAGGED_SCHEMA = pa.schema(
    [*RECORD_SCHEMA, ("extra", pa.string()), ("source", pa.string()), ("text_hash", pa.int64())]
)
FILE_SCHEMA = pa.schema(
    [*UNTAGGED_SCHEMA, ("keyphrases", KEYPHRASES_TYPE), ("fingerprint", pa.string())]
)
TABLE_SCHEMA = pa.schema([*FILE_SCHEMA, (DAY, pa.string())])

_TEXT_FIELDS = (*DEFAULT_FIELDS, "sections")


def with_result_type(schema: pa.Schema, kind: pa.ListType) -> pa.Schema:
    """A table's phrases have a `term` from the first run with a vocabulary on."""
    return schema.set(schema.get_field_index("keyphrases"), pa.field("keyphrases", kind))


def other_fields(fields: Sequence[str] | None) -> list[str]:
    """The fields to read that have no column of their own, and so are kept in `extra`."""
    return [name for name in field_names(fields) if name not in RECORD_SCHEMA.names]


def to_rows(
    records: pa.RecordBatch, source: str, fields: Sequence[str] | None, keep: Sequence[str] | None
) -> pa.RecordBatch:
    others = other_fields(fields)
    unknown = set(records.schema.names) - {*RECORD_SCHEMA.names, "keyphrases"}
    extra = unknown & {*keep, *others} if keep else unknown
    columns = [
        *conform(records, RECORD_SCHEMA).columns,
        _as_json(records, sorted(extra)),
        pa.repeat(source, len(records)),
        pa.array(_text_hashes(records, others)),
    ]
    return pa.record_batch(columns, schema=UNTAGGED_SCHEMA)


def with_other_fields(rows: pa.RecordBatch, names: Sequence[str]) -> pa.RecordBatch:
    """The record's own columns, and those of `names` taken back out of `extra`."""
    records = rows.select(RECORD_SCHEMA.names)
    extras = [msgspec.json.decode(it or "{}") for it in rows["extra"].to_pylist()] if names else []
    for name in names:
        values = [extra.get(name) for extra in extras]
        column = to_array(values)
        if column.type not in (pa.string(), pa.list_(pa.string())):
            column = pa.array(map(as_text, values), pa.string())
        records = records.append_column(name, column)
    return records


def days_of(rows: pa.Table) -> pa.DictionaryArray:
    dates = rows["created_at"].combine_chunks().cast(pa.timestamp("us")).cast(pa.date32())
    days = dates.dictionary_encode(null_encoding="encode")
    names = days.dictionary.cast(pa.string()).fill_null(UNDATED)
    return pa.DictionaryArray.from_arrays(days.indices, names)


def hashes(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """They are stored, so they must not change with the engine's own hashing."""
    values = texts.fill_null("").cast(pa.binary()).to_numpy(zero_copy_only=False)
    return np.fromiter(map(xxh3_64_intdigest, values), np.uint64, len(values))


def _text_hashes(records: pa.RecordBatch, others: list[str]) -> np.ndarray:
    own = _combined_hashes(records, _TEXT_FIELDS)
    return np.where(own, own, _combined_hashes(records, sorted(others))).view(np.int64)


def _combined_hashes(records: pa.RecordBatch, names: Sequence[str]) -> np.ndarray:
    """A column that is missing counts the same as one that is null."""
    total = np.zeros(len(records), np.uint64)
    for index, name in enumerate(names):
        if name in records.schema.names:
            column = records[name]
            texts = column if column.type == pa.string() else _each_as_json(column)
            is_there = column.is_valid().to_numpy(zero_copy_only=False)
            total += hashes(texts) * np.uint64(2 * index + 1) * is_there
    return total


def _as_json(records: pa.RecordBatch, names: list[str]) -> pa.Array:
    """An object a row, built by column. Nulls are left out, as a batch's other rows cause them."""
    if not names:
        return pa.nulls(len(records), pa.string())
    members = []
    for name in names:
        label = f",{msgspec.json.encode(name).decode()}:"
        member = pc.binary_join_element_wise(label, _each_as_json(records[name]), "")
        members.append(pc.if_else(records[name].is_valid(), member, ""))
    joined = pc.binary_join_element_wise(*members, "")
    objects = pc.binary_join_element_wise(pc.binary_replace_slice(joined, 0, 1, "{"), "}", "")
    return pc.if_else(pc.equal(joined, ""), pa.scalar(None, pa.string()), objects)


def _each_as_json(column: pa.Array) -> pa.Array:
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        return column.cast(pa.string())
    return pa.array(json_lines(to_python(column)).split(b"\n")[:-1], pa.string())
