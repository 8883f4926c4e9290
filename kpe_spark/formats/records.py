"""A file's columns or rows as a batch of records, with the record's fields in their own types."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, TypeAlias

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.errors import KpeError
from kpe_spark.formats.batch import MAX_COLUMNS, Batch, Reason, SetAside, set_aside
from kpe_spark.formats.names import renamed
from kpe_spark.formats.source import Source
from kpe_spark.formats.times import TimeReader
from kpe_spark.formats.types import as_text, portable, to_array, to_json, to_python
from kpe_spark.record import RECORD_SCHEMA

Column: TypeAlias = Sequence[Any] | pa.Array

_FIELD_TYPES = {field.name: field.type for field in RECORD_SCHEMA}
_STRINGS = pa.list_(pa.string())
_TWITTER_TIME = "%a %b %d %H:%M:%S %z %Y"
_PROSE = ("text", "title", "abstract")


class _Section(msgspec.Struct, forbid_unknown_fields=True):
    heading: str | None = None
    text: str | None = None


class RecordBuilder:
    """Builds one file's batches.

    A value that does not fit its field, such as a `year` of "in press", moves to a column named
    `year_raw`. Only a record whose text is not text is set aside.
    """

    def __init__(self, source: Source, renames: dict[str, str]) -> None:
        self._file, self._renames = source.name, renames
        self._times = TimeReader(source.name, source.options.dates)

    def from_rows(self, rows: Sequence[Mapping[str, Any]], places: Batch) -> Batch:
        """`places` is the batch without its records."""
        names = dict.fromkeys(chain.from_iterable(rows))
        faults = {}
        if len(names) > MAX_COLUMNS:
            names = {}
            for index, row in enumerate(rows):
                if len(names) + sum(name not in names for name in row) <= MAX_COLUMNS:
                    names.update(dict.fromkeys(row))
                else:
                    detail = f"it takes the columns past the limit of {MAX_COLUMNS:,}"
                    place = places.place(index)
                    faults[index] = set_aside(
                        self._file, place, Reason.TOO_WIDE, detail, to_json(row)
                    )
        names = names or {"text": None}  # a batch with no column has no rows either
        columns = [[row.get(name) for row in rows] for name in names]
        return self.from_columns(list(names), columns, places, faults)

    def from_columns(
        self,
        names: Sequence[str],
        columns: Sequence[Column],
        places: Batch,
        faults: Mapping[int, SetAside] = {},
    ) -> Batch:
        arrays: dict[str, pa.Array] = {}
        raw_columns: dict[str, pa.Array] = {}
        wrong_text: dict[int, str] = {}
        for name, column in zip(renamed(names, self._renames), columns, strict=True):
            array = column if isinstance(column, pa.Array) else None
            if name not in _FIELD_TYPES:
                arrays[name] = to_array(column) if array is None else array
                continue
            arrays[name], misfits = self._field(name, column)
            if name in _PROSE:
                wrong_text.update(dict.fromkeys(misfits, name))
            elif misfits:
                raw = [as_text(misfits.get(row)) for row in range(len(column))]
                raw_columns[f"{name}_raw"] = pa.array(raw, pa.string())

        faults = dict(faults)
        for row, name in wrong_text.items():
            values = {key: _value(column, row) for key, column in zip(names, columns, strict=True)}
            detail = f"{name} is not a string"
            faults[row] = set_aside(
                self._file, places.place(row), Reason.WRONG_TYPE, detail, to_json(values)
            )
        records = pa.record_batch(
            [*arrays.values(), *raw_columns.values()], names=renamed([*arrays, *raw_columns], {})
        )
        fields = [self._renames[name] for name in names if name in self._renames]
        return places._replace(records=records, renamed_fields=fields).without(faults)

    def _field(self, name: str, column: Column) -> tuple[pa.Array, dict[int, object]]:
        """The column in its field's type, and the values that do not fit, by row."""
        kind = _FIELD_TYPES[name]
        array = column if isinstance(column, pa.Array) else None
        if array is None and set(map(type, column)) <= {str, type(None)}:
            array = pa.array(column, pa.string())
        elif array is None and kind == _STRINGS and set(map(type, column)) <= {list, type(None)}:
            with suppress(pa.ArrowException):
                array = pa.array(column, kind)
        exact = None if array is None else _cast_whole(array, kind)
        if exact is not None and _is_in_calendar(exact):
            return exact, {}

        if isinstance(column, pa.TimestampArray):
            column = column.cast(pa.string())
        values = to_python(column) if isinstance(column, pa.Array) else column
        if pa.types.is_timestamp(kind):
            self._times.learn_order(values)
        convert = self._converter(name)
        fitted, misfits = [], {}
        for row, value in enumerate(values):
            try:
                missing = value is None or value != value or (value == "" and name not in _PROSE)
                fitted.append(None if missing else convert(value))
            except KpeError:
                raise
            except (ValueError, OverflowError, msgspec.MsgspecError):
                fitted.append(None)
                misfits[row] = value
        return pa.array(fitted, kind), misfits

    def _converter(self, name: str) -> Callable[[Any], Any]:
        kind = _FIELD_TYPES[name]
        if pa.types.is_timestamp(kind):
            return self._times.read
        if kind == pa.string():
            return _string
        return {"year": _year, "sections": _sections}.get(name, _strings)


def _cast_whole(array: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """The fast way, for a column that needs no look at each value."""
    given = portable(array.type)
    routes = []
    if given == kind or (pa.types.is_integer(array.type) and kind == pa.string()):
        routes = [kind]
    elif pa.types.is_timestamp(kind) and given in (pa.string(), pa.timestamp("us")):
        routes = [kind, pa.timestamp("us")]
        if given == pa.string():  # first, since a cast is slow to fail
            with suppress(pa.ArrowException):
                return pc.strptime(array, _TWITTER_TIME, "us").cast(kind)
    for route in routes:
        try:
            return array.cast(route).cast(kind)
        except pa.ArrowException:
            continue
    return None


def _is_in_calendar(array: pa.Array) -> bool:
    """Arrow takes times in the year 0, which Python cannot hold."""
    if not pa.types.is_timestamp(array.type):
        return True
    try:
        pc.min_max(array).as_py()
    except (OverflowError, ValueError):
        return False
    return True


def _value(column: Column, row: int) -> object:
    return to_python(column.slice(row, 1))[0] if isinstance(column, pa.Array) else column[row]


def _string(value: object) -> str | None:
    if isinstance(value, dict | list):
        raise ValueError("not a string")
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)  # pandas turns ids into floats when one is missing
    return value.decode() if isinstance(value, bytes) else as_text(value)


def _year(value: object) -> int:
    if not (match := re.fullmatch(r"\s*(\d{1,4})(\.0*)?\s*", str(value))):
        raise ValueError("not a year")
    return int(match[1])


def _strings(value: object) -> list[str | None]:
    """A list, or one in a cell: as JSON, or with semicolons between its items."""
    if isinstance(value, str):
        is_json = re.match(r'\[\s*("|\d+\s*,|null|\]$)', value)
        value = msgspec.json.decode(value) if is_json else re.split(r"\s*;\s*", value.strip("; "))
    items = value if isinstance(value, list) else [value]
    return [item if type(item) is str else _string(item) for item in items]


def _sections(value: object) -> object:
    if isinstance(value, str):
        value = msgspec.json.decode(value)
    return msgspec.to_builtins(msgspec.convert(value, list[_Section]))
