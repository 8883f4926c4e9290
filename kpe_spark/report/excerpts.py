"""The words around a mention, cut into marked and unmarked pieces."""

import re
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from typing import Any

import msgspec
import numpy as np

from kpe_spark.report.tagged import Tagged

_LENGTH = 320
_TITLE_LENGTH = 160
_LONGEST_WORD = 20
# What XML cannot hold, and what would end a cell early for pandas.
_UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Mark(IntEnum):
    NONE = 0
    OTHER = 1
    CHOSEN = 2


class Excerpt(msgspec.Struct):
    title: str | None
    field: str
    pieces: list[tuple[str, Mark]]


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def excerpts(tagged: Tagged, places: np.ndarray) -> Iterator[bytes | None]:
    """An encoded `Excerpt` for each of these mentions, or None where its text was not kept."""
    documents = np.searchsorted(tagged.offsets, places, "right") - 1
    spans = tagged.mentions.select(["field", "item", "start", "end"])
    for place, document in zip(places.tolist(), documents.tolist(), strict=True):
        first, end = tagged.offsets[document : document + 2].tolist()
        mentions = spans.slice(first, end - first).to_pylist()
        chosen = mentions[place - first]
        field, item = chosen["field"], chosen["item"]
        text = _passage(tagged, document, field, item)
        if text is None or not _fits(chosen, text):
            yield None
            continue
        others = [it for it in mentions if (it["field"], it["item"]) == (field, item)]
        spanned = [(it["start"], it["end"]) for it in others if _fits(it, text)]
        title = None if field == "title" else _passage(tagged, document, "title", None)
        pieces = _pieces(text, chosen["start"], chosen["end"], spanned)
        excerpt = Excerpt(title and shortened(title, _TITLE_LENGTH), field, pieces)
        yield msgspec.msgpack.encode(excerpt)


def shortened(text: str, length: int) -> str:
    return printable(text if len(text) <= length else text[: length - 1] + "…")


def _passage(tagged: Tagged, document: int, field: str | None, item: int | None) -> str | None:
    records, value = tagged.records, None
    with suppress(LookupError, TypeError, msgspec.DecodeError):
        if field in records.schema.names:
            value = records[field][document].as_py()
        if value is None and field != "title":  # a nightly table keeps other columns as JSON
            value = msgspec.json.decode(records["extra"][document].as_py())[field]
        if item is not None:
            value = (msgspec.json.decode(value) if isinstance(value, str) else value)[item]  # type: ignore[index]
        value = value["text"] if isinstance(value, dict) else value
        return value if isinstance(value, str) else None
    return None


def _fits(mention: dict[str, Any], text: str) -> bool:
    start, end = mention["start"], mention["end"]
    return start is not None and end is not None and 0 <= start < end <= len(text)


def _pieces(
    text: str, start: int, end: int, others: list[tuple[int, int]]
) -> list[tuple[str, Mark]]:
    room = max(0, _LENGTH - (end - start))
    first = max(0, min(start - room // 2, len(text) - _LENGTH))
    last = min(len(text), first + _LENGTH)
    if first:
        first = max(first, text.find(" ", first, min(start, first + _LONGEST_WORD)) + 1)
    if last < len(text) and (space := text.rfind(" ", max(end, last - _LONGEST_WORD), last)) > 0:
        last = space

    marks = bytearray(last - first)
    for mark, spans in ((Mark.OTHER, others), (Mark.CHOSEN, [(start, end)])):
        for span in spans:
            low, high = (min(max(at - first, 0), len(marks)) for at in span)
            marks[low:high] = bytes([mark]) * (high - low)
    shown = printable(text[first:last])
    runs = re.finditer(rb"\0+|\x01+|\x02+", marks)
    pieces = [(shown[run.start() : run.end()], Mark(marks[run.start()])) for run in runs]
    return [("… ", Mark.NONE)] * (first > 0) + pieces + [(" …", Mark.NONE)] * (last < len(text))
