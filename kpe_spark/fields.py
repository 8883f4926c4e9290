"""Which of a record's columns are read, and how they become passages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.columnar.jit import kernel
from kpe_spark.columnar.strings import Strings
from kpe_spark.errors import KpeError
from kpe_spark.record import DEFAULT_FIELDS, MAX_CHARACTERS, RECORD_SCHEMA
from kpe_spark.sections import BODY_FIELDS
from kpe_spark.text.passages import Passages

_LETTERS = {
    "T": "title",
    "A": "abstract",
    "I": "introduction",
    "C": "conclusion",
    "Fp": "first_sentences",
    "Lp": "last_sentences",
    "F": "full_text",
    "R": "references",
}
# The ten corpora of the references paper.
CORPORA = {
    name: tuple(_LETTERS[letter] for letter in re.findall("[A-Z]p?", name))
    for name in ["TA", "TAI", "TAC", "TAFp", "TALp", "TAR", "TAF", "TAFR", "TAICFpLp", "TAICFpLpR"]
}

KNOWN_FIELDS = frozenset([*RECORD_SCHEMA.names, *BODY_FIELDS])

# Small enough for a batch's arrays to stay in the processor's cache.
_BATCH_BYTES = 200_000
_BLOCK_ROWS = 10_000


class _Column(NamedTuple):
    """One field's texts, and where each is from."""

    texts: pa.StringArray | pa.LargeStringArray
    rows: np.ndarray
    items: np.ndarray
    bases: np.ndarray


class _Layout(NamedTuple):
    """Text `t` is `data[bounds[t]:bounds[t + 1]]`. Row `r` has `order[firsts[r]:firsts[r + 1]]`."""

    data: np.ndarray
    bounds: np.ndarray
    order: np.ndarray
    firsts: np.ndarray
    fields: np.ndarray
    items: np.ndarray
    bases: np.ndarray


def field_names(fields: Sequence[str] | None) -> tuple[str, ...]:
    """The fields to read, with each corpus's name spelt out."""
    names = [name for field in fields or DEFAULT_FIELDS for name in CORPORA.get(field, [field])]
    if "keywords" in names:
        raise KpeError("keywords holds the right answers, so it cannot be among the fields.")
    return tuple(dict.fromkeys(names))


def sources(field: str) -> tuple[str, ...]:
    """The columns that a field can come from."""
    return (field, "sections") if field in BODY_FIELDS else (field,)


def columns_read(
    available: Iterable[str], fields: Sequence[str] | None, every: bool = True
) -> list[str]:
    """The columns that hold `fields`. One must be there, and `every` one that is named."""
    available = list(available)
    found = {
        field: [column for column in sources(field) if column in available]
        for field in field_names(fields)
    }
    missing = [field for field, columns in found.items() if not columns]
    has = f"It has: {', '.join(available) or 'no columns'}."
    if fields and every and missing:
        raise KpeError(f"the input has no {' or '.join(missing)} column. {has}")
    if len(missing) == len(found):
        raise KpeError(
            f"the input has no {' or '.join(missing)} column. {has}\n"
            "Name the ones to read with --fields, or fields= in Python."
        )
    return list(dict.fromkeys(column for columns in found.values() for column in columns))


def too_long(batch: pa.RecordBatch, fields: Sequence[str] | None) -> pa.BooleanArray:
    return pa.array(characters(batch, field_names(fields)) > MAX_CHARACTERS)


def characters(batch: pa.RecordBatch, fields: tuple[str, ...]) -> np.ndarray:
    """The length of each record's fields, added up."""
    return _lengths(_columns(batch, fields), len(batch))


def to_passages(batch: pa.RecordBatch, fields: tuple[str, ...]) -> Iterator[Passages]:
    """The batch's documents in order, a few hundred kilobytes at a time."""
    for block in to_blocks(batch, fields):
        yield from (passages for _, passages in block.passages(np.arange(len(block.records))))


def to_blocks(batch: pa.RecordBatch, fields: tuple[str, ...]) -> Iterator["Block"]:
    for start in range(0, len(batch), _BLOCK_ROWS):
        yield Block(batch.slice(start, _BLOCK_ROWS) if len(batch) > _BLOCK_ROWS else batch, fields)


class Block:
    """Some records' fields, flattened once, from which any rows can be taken as passages."""

    def __init__(self, records: pa.RecordBatch, fields: tuple[str, ...]) -> None:
        self.records, self.fields = records, fields
        self._columns = _columns(records, fields)

    def exceeds(self, field: int, limit: int) -> np.ndarray | bool:
        """Whether each record has over `limit` characters in `fields[field]`."""
        column = self._columns[field]
        if column is _NOTHING:
            return False
        return _exceeds(
            _bytes(column.texts), _bounds(column.texts), column.rows, len(self.records), limit
        )

    def passages(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, Passages]]:
        """These rows, a few hundred kilobytes at a time, each time with their numbers."""
        layout, sizes = self._layout
        totals = sizes.take(rows).cumsum()
        is_small = len(rows) == 0 or totals[-1] < _BATCH_BYTES
        cuts = [] if is_small else (np.flatnonzero(np.diff(totals // _BATCH_BYTES)) + 1).tolist()
        for first, end in zip([0, *cuts], [*cuts, len(rows)], strict=True):
            if end > first:
                yield rows[first:end], Passages(*_gather(layout, rows[first:end]), self.fields)

    @cached_property
    def _layout(self) -> tuple[_Layout, np.ndarray]:
        """With each record's size in bytes."""
        columns, count = self._columns, len(self.records)
        filled = [column for column in columns if column is not _NOTHING] or [_NOTHING]
        texts, rows, items, bases = filled[0] if len(filled) == 1 else _joined(filled)
        sizes = np.bincount(rows, _sizes(texts), count)
        if sizes.max() > MAX_CHARACTERS and (most := _lengths(columns, 0).max()) > MAX_CHARACTERS:
            raise KpeError(
                f"a document has {most:,.0f} characters, and the limit is {MAX_CHARACTERS:,}. "
                "Split it, or read fewer fields."
            )
        order = rows.argsort(kind="stable")
        firsts = rows.take(order).searchsorted(np.arange(count + 1))
        fields = np.arange(len(columns)).repeat([len(column.rows) for column in columns])
        return _Layout(_bytes(texts), _bounds(texts), order, firsts, fields, items, bases), sizes


@kernel
def _gather(
    layout: _Layout, rows: np.ndarray
) -> tuple[Strings, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Passages`, less the names."""
    offsets = np.zeros(len(rows) + 1, np.int32)
    for document, row in enumerate(rows):
        offsets[document + 1] = offsets[document] + layout.firsts[row + 1] - layout.firsts[row]
    chosen, bounds = np.empty(offsets[-1], np.int64), np.zeros(offsets[-1] + 1, np.int32)
    for document, row in enumerate(rows):
        for at in range(offsets[document], offsets[document + 1]):
            text = chosen[at] = layout.order[layout.firsts[row] + at - offsets[document]]
            bounds[at + 1] = bounds[at] + layout.bounds[text + 1] - layout.bounds[text]
    data = np.empty(bounds[-1], np.uint8)
    for at, text in enumerate(chosen):
        source, target = layout.data[layout.bounds[text] :], data[bounds[at] : bounds[at + 1]]
        for byte in range(len(target)):
            target[byte] = source[byte]
    texts = Strings(data, bounds)
    return texts, offsets, layout.fields[chosen], layout.items[chosen], layout.bases[chosen]


@kernel
def _exceeds(
    data: np.ndarray, bounds: np.ndarray, rows: np.ndarray, count: int, limit: int
) -> np.ndarray:
    lengths = np.zeros(count, np.int64)
    for text, row in enumerate(rows):
        # A character has at most four bytes.
        some = data[bounds[text] : min(bounds[text + 1], bounds[text] + 4 * limit + 1)]
        length = 0
        for at in range(len(some)):
            length += some[at] & 0xC0 != 0x80
        lengths[row] += length
    return lengths > limit


def _bytes(texts: pa.Array) -> np.ndarray:
    data = np.frombuffer(texts.buffers()[2] or b"", np.uint8)
    data.flags.writeable = False  # or kernels would be compiled for both kinds of buffer
    return data


def _bounds(texts: pa.Array) -> np.ndarray:
    if len(texts) == 0:
        return np.zeros(1, np.int64)
    kind = np.dtype(np.int32 if texts.type == pa.string() else np.int64)
    bounds = np.frombuffer(texts.buffers()[1], kind, len(texts) + 1, kind.itemsize * texts.offset)
    return bounds.astype(np.int64)


def _sizes(texts: pa.Array) -> np.ndarray:
    bounds = _bounds(texts)
    return bounds[1:] - bounds[:-1]


def _joined(columns: list[_Column]) -> _Column:
    texts, *numbers = zip(*columns, strict=True)
    if any(it.type != pa.string() for it in texts) or sum(it.nbytes for it in texts) >= 2**31:
        texts = tuple(it.cast(pa.large_string()) for it in texts)
    return _Column(pa.concat_arrays(texts), *map(np.concatenate, numbers))


def _lengths(columns: list[_Column], rows: int) -> np.ndarray:
    every_row = np.concatenate([column.rows for column in columns])
    lengths = np.concatenate([pc.utf8_length(column.texts).to_numpy() for column in columns])
    return np.bincount(every_row, lengths, rows)


def _column_of(texts: list[str], rows: list[int], items: list[int], bases: list[int]) -> _Column:
    numbers = (np.array(values, np.int32) for values in (rows, items, bases))
    return _Column(pa.array(texts, pa.large_string()), *numbers)


_NOTHING = _column_of([], [], [], [])


def _columns(batch: pa.RecordBatch, fields: tuple[str, ...]) -> list[_Column]:
    names = batch.schema.names
    columns = [_flatten(name, batch[name]) if name in names else _NOTHING for name in fields]
    if "sections" in names:
        for i, name in enumerate(fields):
            if name in BODY_FIELDS:
                columns[i] = _with_excerpts(columns[i], name, batch["sections"])
    return columns


def _flatten(name: str, values: pa.Array) -> _Column:
    if values.null_count == len(values):
        return _NOTHING
    rows, items = np.arange(len(values), dtype=np.int32), np.full(len(values), -1, np.int32)
    if pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
        lengths = pc.list_value_length(values).fill_null(0).to_numpy()
        rows = np.repeat(rows, lengths)
        items = (np.arange(len(rows)) - (np.cumsum(lengths) - lengths)[rows]).astype(np.int32)
        values = values.flatten()
        if pa.types.is_struct(values.type) and values.type.get_field_index("text") >= 0:
            values = pc.struct_field(values, "text")
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if values.type not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        raise KpeError(
            f"{name} holds {values.type}, but a field must hold text or a list of texts."
        )
    if values.type != pa.string():
        values = values.cast(pa.large_string())
    if values.null_count:
        present = values.is_valid().to_numpy(zero_copy_only=False)
        values, rows, items = values.drop_null(), rows[present], items[present]
    return _Column(values, rows, items, np.zeros(len(rows), np.int32))


def _holds_sections(kind: pa.DataType) -> bool:
    item = getattr(kind, "value_type", kind)
    return item != kind and (pa.types.is_struct(item) or pa.types.is_null(item))


def _with_excerpts(own: _Column, field: str, sections: pa.Array) -> _Column:
    """Cut the field from `sections` for the records that lack it. Only those have an item."""
    if len(own.items) and own.items.max() >= 0:
        raise KpeError(f"{field} holds lists, but beside sections it must hold one text a record.")
    if sections.null_count < len(sections) and not _holds_sections(sections.type):
        raise KpeError(f"sections holds {sections.type}, but must hold lists of heading and text.")
    lacking = np.setdiff1d(np.arange(len(sections)), own.rows).tolist()
    excerpts = [
        (excerpt.text, row, excerpt.section, excerpt.start)
        for row in lacking
        for excerpt in BODY_FIELDS[field](sections[row].as_py() or [])
    ]
    if not excerpts:
        return own
    return _joined([own, _column_of(*map(list, zip(*excerpts, strict=True)))])
