"""One Arrow type for a column, whatever its values, with no value lost.

Values that share no type become text: strings as they are, anything else as JSON.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Past these, a nested value is a map or a tree rather than a structure, and is kept as JSON.
MAX_LEAVES = 500
MAX_LEVELS = 16

_LARGEST_EXACT_FLOAT = 2**53
_BEYOND_FLOATS = {b"integers": b"beyond floats"}
_REFUSALS = (pa.ArrowException, OverflowError, TypeError)

to_json = msgspec.json.Encoder(enc_hook=str).encode


def as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict | list | tuple | bool):
        return to_json(value).decode()
    return str(msgspec.to_builtins(value, enc_hook=str))


def to_python(values: pa.Array | pa.RecordBatch) -> list[Any]:
    """Like `to_pylist`, but a time that Python cannot hold, such as "infinity", becomes text."""
    try:
        return values.to_pylist()
    except (OverflowError, ValueError):
        array = values.to_struct_array() if isinstance(values, pa.RecordBatch) else values
        return list(map(_python_value, array))


def _python_value(value: pa.Scalar) -> object:
    with suppress(OverflowError, ValueError):
        return value.as_py()
    if isinstance(value, pa.StructScalar):
        return {name: _python_value(member) for name, member in value.items()}
    if isinstance(value, pa.MapScalar):
        return [tuple(pair.values()) for pair in to_python(value.values)]
    if isinstance(value, pa.ListScalar):
        return to_python(value.values)
    time = pa.repeat(value, 1).to_numpy(zero_copy_only=False)[0]
    is_zoned = getattr(value.type, "tz", None)
    return str(np.datetime_as_string(time, timezone="UTC") if is_zoned else time)


def to_array(values: Sequence[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str}:
        return pa.array(values, pa.string())
    if len(kinds) <= 1 or kinds == {int, float}:
        try:
            inferred = pa.infer_type(values)
            if _is_structure(inferred):
                return pa.array(values, inferred)
        except _REFUSALS:
            pass
    return _text_array(values)


def schema_of(records: pa.RecordBatch) -> pa.Schema:
    """The batch's schema, with a mark on the columns that a float would round."""
    return pa.schema(
        pa.field(name, column.type, metadata=_BEYOND_FLOATS if _beyond_floats(column) else None)
        for name, column in zip(records.schema.names, records.columns, strict=True)
    )


def unify(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """The schema that holds the values of all `schemas`, in types that Spark and Parquet have."""
    columns: dict[str, list[pa.Field]] = {}
    for schema in schemas:
        for field in schema:
            columns.setdefault(field.name, []).append(field)
    return pa.schema({name: _common_type(fields) for name, fields in columns.items()})


def conform(records: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The columns of `schema`, which came from `unify`. Missing ones are null."""
    present = set(records.schema.names)
    columns = [
        _convert(records[field.name], field.type)
        if field.name in present
        else pa.nulls(len(records), field.type)
        for field in schema
    ]
    return pa.record_batch(columns, schema=schema)


def portable(kind: pa.DataType) -> pa.DataType | None:
    """The nearest type that Spark has, or None if there is none."""
    is_a = pa.types
    if is_a.is_dictionary(kind):
        return portable(kind.value_type)
    if is_a.is_struct(kind):
        members = {field.name: portable(field.type) for field in kind}
        return pa.struct(members) if members and None not in members.values() else None
    if is_a.is_map(kind):
        key, item = portable(kind.key_type), portable(kind.item_type)
        return key and item and pa.map_(key, item)
    if is_a.is_list(kind) or is_a.is_large_list(kind) or is_a.is_fixed_size_list(kind):
        item = portable(kind.value_type)
        return item and pa.list_(item)
    if is_a.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if is_a.is_decimal128(kind):
        return kind
    return _PORTABLE.get(kind)


_PORTABLE = {
    **{kind: kind for kind in (pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.bool_())},
    **dict.fromkeys((pa.uint8(), pa.uint16(), pa.uint32()), pa.int64()),
    **dict.fromkeys((pa.null(), pa.string(), pa.large_string(), pa.string_view()), pa.string()),
    **dict.fromkeys((pa.binary(), pa.large_binary(), pa.binary_view()), pa.binary()),
    **dict.fromkeys((pa.date32(), pa.date64()), pa.date32()),
    **dict.fromkeys((pa.float16(), pa.float32()), pa.float32()),
    pa.float64(): pa.float64(),
    pa.uint64(): pa.decimal128(20, 0),
}


def _common_type(fields: list[pa.Field]) -> pa.DataType:
    exact = any(field.metadata == _BEYOND_FLOATS for field in fields)
    try:
        schemas = [pa.schema([field]) for field in fields]
        merged = pa.unify_schemas(schemas, promote_options="default" if exact else "permissive")
    except pa.ArrowException:
        return pa.string()
    kind = merged.field(0).type
    return (_is_structure(kind) and portable(kind)) or pa.string()


def _convert(column: pa.Array, kind: pa.DataType) -> pa.Array:
    if column.type == kind:
        return column
    if kind == pa.string() and portable(column.type) != kind:
        return _text_array(to_python(column))
    return pc.cast(column, options=pc.CastOptions(kind, allow_time_truncate=True))


def _text_array(values: Iterable[object]) -> pa.Array:
    return pa.array([as_text(value) for value in values], pa.string())


def leaves(kind: pa.DataType, level: int = 0) -> Iterator[tuple[pa.DataType, int]]:
    """The innermost types, each with its depth."""
    if not kind.num_fields or level > MAX_LEVELS:
        yield kind, level
        return
    for index in range(kind.num_fields):
        yield from leaves(kind.field(index).type, level + 1)


def _is_structure(kind: pa.DataType) -> bool:
    levels = [level for _, level in leaves(kind)]
    return len(levels) <= MAX_LEAVES and max(levels) <= MAX_LEVELS


def _beyond_floats(column: pa.Array) -> bool:
    if isinstance(column, pa.StructArray):
        return any(map(_beyond_floats, column.flatten()))
    if isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return _beyond_floats(column.values)
    if column.type not in (pa.int64(), pa.uint64()):
        return False
    extremes = pc.min_max(column).as_py().values()
    return any(abs(extreme or 0) > _LARGEST_EXACT_FLOAT for extreme in extremes)
