"""JSON lines: one object a line."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from kpe_spark.formats.batch import MAX_DEPTH, Batch, Reason
from kpe_spark.formats.lines import Unreadable, parse_lines, read_lines, wrong_encoding
from kpe_spark.formats.names import find_fields
from kpe_spark.formats.records import RecordBuilder
from kpe_spark.formats.source import Source

_SAMPLE_LINES = 50
_DEPTH_LIMIT = f"the limit is {MAX_DEPTH} levels"
_decode = msgspec.json.Decoder().decode


def recognises(source: Source) -> bool:
    lines = _first_lines(source)
    objects = sum(bool(re.match(r'\s*\{\s*"', line)) and line[-1] != "," for line in lines)
    return source.suffix in (".jsonl", ".ndjson") or (objects > 0 and 2 * objects >= len(lines))


def read(source: Source) -> Iterator[Batch]:
    builder = RecordBuilder(source, find_fields(source.name, _first_names(source), source.options))
    for rows, places in read_objects(source):
        yield builder.from_rows(rows, places)


def read_objects(source: Source) -> Iterator[tuple[list[dict[str, Any]], Batch]]:
    """The objects of each block of lines, and a batch with their places and the broken lines."""
    for block in read_lines(source, _encoding(source)):
        yield parse_lines(source.name, block, _parse_all, _parse_one)


def _encoding(source: Source) -> str:
    return source.options.encoding or json.detect_encoding(source.head).removesuffix("-sig")


def _first_lines(source: Source) -> list[str]:
    lines = source.head_text(_encoding(source)).split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    return [line.strip() for line in lines if line.strip()]


def _first_names(source: Source) -> list[str]:
    """The keys of the first objects, which every span of the file sees alike."""
    names: dict[str, Any] = {}
    for line in _first_lines(source):
        try:
            names.update(_parse_one(line.encode()))
        except Unreadable:
            continue
    return list(names)


def _parse_all(lines: list[bytes]) -> list[dict[str, Any]] | None:
    try:
        rows = list(map(_decode, lines))
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
    is_sound = set(map(type, rows)) == {dict} and not any(map(_too_deep, lines, rows))
    return rows if is_sound else None


def _parse_one(line: bytes) -> dict[str, Any]:
    try:
        row = _parse_leniently(line)
    except UnicodeDecodeError as error:
        raise wrong_encoding(error) from None
    except ValueError as error:
        raise Unreadable(Reason.BROKEN_JSON, str(error)) from None
    except RecursionError:
        raise Unreadable(Reason.TOO_DEEP, _DEPTH_LIMIT) from None
    if not isinstance(row, dict):
        raise Unreadable(Reason.NOT_A_RECORD, "the line is not a JSON object")
    if _too_deep(line, row):
        raise Unreadable(Reason.TOO_DEEP, _DEPTH_LIMIT)
    return row


def _parse_leniently(line: bytes) -> object:
    try:
        return _decode(line)
    except (ValueError, msgspec.DecodeError):
        # Python's parser also takes NaN, raw tabs, and half an emoji, which becomes U+FFFD.
        text = json.dumps(json.loads(line.decode("utf-8-sig"), strict=False), ensure_ascii=False)
        return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _too_deep(line: bytes, row: Any) -> bool:
    if len(line) < 2 * MAX_DEPTH or line.count(b"{") + line.count(b"[") <= MAX_DEPTH:
        return False
    level = [row]
    for _ in range(MAX_DEPTH):
        members = (it.values() if isinstance(it, dict) else it for it in level)
        level = [it for values in members for it in values if isinstance(it, dict | list)]
        if not level:
            return False
    return True
