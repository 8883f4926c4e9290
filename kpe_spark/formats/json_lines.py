"""JSON in no platform's format: an object is a record, and its members are the columns."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from kpe_spark.formats.batch import Batch
from kpe_spark.formats.json_values import layout, parse_all, parse_one, read_values
from kpe_spark.formats.lines import parse_lines
from kpe_spark.formats.names import find_fields, plain, text_names
from kpe_spark.formats.records import RecordBuilder
from kpe_spark.formats.source import Source


def recognises(source: Source) -> bool:
    """In a folder, a JSON document with no text is someone's settings or notes."""
    found = layout(source)
    if source.named or found.is_lines:
        return found.is_json
    return not text_names(source.options).isdisjoint(map(plain, _first_names(source)))


def read(source: Source) -> Iterator[Batch]:
    builder = RecordBuilder(source, find_fields(source.name, _first_names(source), source.options))
    for rows, places in read_objects(source):
        yield builder.from_rows(rows, places)


def read_objects(source: Source) -> Iterator[tuple[list[dict[str, Any]], Batch]]:
    """The objects of each block, and a batch with their places and the broken ones."""
    for block in read_values(source):
        yield parse_lines(source.name, block, parse_all, parse_one)


def _first_names(source: Source) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(layout(source).sample)))
