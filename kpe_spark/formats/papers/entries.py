"""A text file as entries of several lines, each parsed alone so that a fault costs one."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from kpe_spark.formats.batch import MAX_RECORD_BYTES, Place, Reason, SetAside, set_aside
from kpe_spark.formats.lines import Unreadable, read_lines, wrong_encoding
from kpe_spark.formats.source import Source


def read_entries(
    source: Source, start: re.Pattern[bytes], end: re.Pattern[bytes] | None = None
) -> Iterator[tuple[str, Place, bytes] | SetAside]:
    """An entry runs from a line that matches `start` to `end`, or else to the next such line.

    Lines after an `end` are notes, unless another shows them to be an entry that lost its start.
    """
    held, place, is_open = bytearray(), None, end is None
    for block in read_lines(source, source.encoding, split=False):
        if isinstance(block, SetAside):
            yield block
            continue
        for index, line in enumerate(block.lines):
            line = line.removeprefix(b"\xef\xbb\xbf")  # exports are often joined end to end
            if start.match(line):
                if place and is_open:
                    yield _entry(source, bytes(held), place)
                held, place, is_open = bytearray(), block.place(index), True
            elif not held:
                place = block.place(index)
            if len(held) <= MAX_RECORD_BYTES:
                held += line
            if place and end and end.match(line):
                yield _entry(source, bytes(held), place)
                held, is_open = bytearray(), False
    if place and is_open and (place.position or start.match(held)):
        yield _entry(source, bytes(held), place)
    elif place and not place.position and not source.damage and held:
        yield set_aside(source.name, Place(0), Reason.NOT_A_RECORD, "it has no entry", source.head)


def tagged_fields(parser: Any, tags: Sequence[str], entry: str) -> dict[str, list[str]]:
    """The lines under each of `tags`, by one of rispy's parsers. The first tag opens an entry."""
    lines = re.split(r"\r\n?|\n", entry)
    parsed = parser(
        mapping={tag: tag for tag in tags}, list_tags=list(tags[1:]), skip_unknown_tags=True
    ).parse_lines(iter(filter(str.strip, lines)))
    if len(parsed) != 1:
        raise Unreadable(Reason.BROKEN_ENTRY, f"it lacks its opening {tags[0]} or closing ER line")
    return dict(parsed[0])


def _entry(source: Source, raw: bytes, place: Place) -> tuple[str, Place, bytes] | SetAside:
    if len(raw) > MAX_RECORD_BYTES:
        detail = f"the limit is {MAX_RECORD_BYTES >> 20} MiB a record"
        return set_aside(source.name, place, Reason.TOO_LONG, detail, raw)
    try:
        return raw.decode(), place, raw
    except UnicodeDecodeError as error:
        fault = wrong_encoding(error)
        return set_aside(source.name, place, fault.reason, fault.detail, raw)
