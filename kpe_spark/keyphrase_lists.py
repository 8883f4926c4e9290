"""An Arrow column of keyphrases as Python lists, made by a kernel in half of Python's time."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kpe_spark.columnar import objects, strings
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.strings import Strings
from kpe_spark.record import Keyphrase

_NO_TERMS = strings.from_list([])
_NO_ITEM = pa.scalar(-1, pa.int32())


class _Column(NamedTuple):
    """Document `d` has the rows `offsets[d]:offsets[d + 1]`. An item of -1 is none."""

    offsets: np.ndarray
    phrases: Strings
    keys: Strings
    scores: np.ndarray
    fields: Strings
    items: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    terms: Strings


class _Addresses(NamedTuple):
    results: int
    list_type: int
    phrase_type: int
    tuple_constructor: int
    none: int


def append_lists(
    results: list[Any], column: pa.ListArray, list_type: type, phrase_type: type[Keyphrase]
) -> None:
    """Add to `results` a `list_type` of `phrase_type` for each of the column's documents."""
    phrases, keys, scores, fields, items, starts, ends, *terms = column.values.flatten()
    arrays = _Column(
        column.offsets.to_numpy(),
        strings.from_arrow(phrases),
        strings.from_arrow(keys),
        scores.to_numpy(),
        strings.from_arrow(fields),
        items.fill_null(_NO_ITEM).to_numpy(),
        starts.to_numpy(),
        ends.to_numpy(),
        strings.from_arrow(terms[0]) if terms else _NO_TERMS,
    )
    addresses = _Addresses(*map(id, (results, list_type, phrase_type, tuple.__new__, None)))
    _append_lists(arrays, addresses, len(phrase_type._fields))


@step
def _fill(values: int, column: _Column, row: int, none: int) -> None:
    """Overwrite a plain tuple that holds the row before, whose field's name will often do."""
    item = column.items[row]
    objects.put(values, 0, objects.new_string(column.phrases, row))
    objects.put(values, 1, objects.new_string(column.keys, row))
    objects.put(values, 2, objects.new_float(column.scores[row]))
    if row == column.offsets[0] or not strings.are_equal(column.fields, row - 1, row):
        objects.put(values, 3, objects.new_string(column.fields, row))
    objects.put(values, 4, objects.new_reference(none) if item < 0 else objects.new_integer(item))
    objects.put(values, 5, objects.new_integer(column.starts[row]))
    objects.put(values, 6, objects.new_integer(column.ends[row]))
    if len(column.terms.offsets) > 1:
        objects.put(values, 7, objects.new_string(column.terms, row))


@kernel
def _append_lists(column: _Column, addresses: _Addresses, width: int) -> None:
    """Each phrase is `tuple.__new__(phrase_type, values)`."""
    values, arguments = objects.made(objects.new_tuple(width)), objects.made(objects.new_tuple(2))
    objects.put(arguments, 0, objects.new_reference(addresses.phrase_type))
    objects.put(arguments, 1, values)
    for document in range(len(column.offsets) - 1):
        phrases = objects.call(addresses.list_type, 0)
        objects.append(addresses.results, phrases)
        for row in range(column.offsets[document], column.offsets[document + 1]):
            _fill(values, column, row, addresses.none)
            phrase = objects.call(addresses.tuple_constructor, arguments)
            objects.append(phrases, phrase)
            # Texts and numbers make no cycle. Python does the same for its plain tuples.
            objects.untrack(phrase)
    objects.release(arguments)
