"""A JSON file's objects, however it lays them out, and a sample of them to know it by."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import msgspec
from pydantic_core import from_json

from kpe_spark.formats.batch import MAX_DEPTH, Reason, SetAside
from kpe_spark.formats.json_document import ASSIGNMENT, Values
from kpe_spark.formats.lines import Lines, Unreadable, read_lines, utf8_chunks, wrong_encoding
from kpe_spark.formats.names import plain, text_names
from kpe_spark.formats.source import Source

# Only the second version of Twitter's API has these.
TWEET_MARKS = frozenset(
    ("edit_history_tweet_ids", "public_metrics", "referenced_tweets", "note_tweet", "__twarc")
) | {"edit_history_post_ids", "referenced_posts", "note_post"}

_SAMPLE_SIZE = 50
_DEPTH_LIMIT = f"the limit is {MAX_DEPTH} levels"
_OBJECT = re.compile(rb'\s*\{\s*"')
_DOCUMENT = re.compile(rb'\s*(\{\s*"|\[\s*(\{\s*["}]|\]\s*\Z))')
_decode = msgspec.json.Decoder().decode


class Layout(NamedTuple):
    """What a file's head shows, which every span of the file sees alike."""

    is_json: bool = False
    is_lines: bool = True
    in_envelope: bool = False
    sample: tuple[dict[str, Any], ...] = ()  # the first objects; the last may be unfinished
    assigned_to: str = ""  # the variable, if the file is a script


_layouts: WeakKeyDictionary[Source, Layout] = WeakKeyDictionary()


def layout(source: Source) -> Layout:
    if source not in _layouts:
        _layouts[source] = _find_layout(source)
    return _layouts[source]


def read_values(source: Source) -> Iterator[Lines | SetAside]:
    """Blocks of values, still as JSON. Only lines can be entered in mid-file."""
    found = layout(source)
    if found.is_lines:
        yield from read_lines(source, _encoding(source))
    elif not source.span.start:
        chunks = utf8_chunks(source.stream, _encoding(source))
        yield from Values(source.name, chunks, found.in_envelope).blocks(lambda: source.damage)


def _encoding(source: Source) -> str:
    return source.options.encoding or json.detect_encoding(source.head).removesuffix("-sig")


def _find_layout(source: Source) -> Layout:
    head = b"".join(utf8_chunks(io.BytesIO(source.head), _encoding(source)))
    head = head.removeprefix(b"\xef\xbb\xbf")
    lines = list(filter(None, map(bytes.strip, islice(io.BytesIO(head), _SAMPLE_SIZE))))
    if len(lines) == 1 and b"}\r{" in head:
        lines = head.splitlines()[:_SAMPLE_SIZE]
    objects = sum(bool(_OBJECT.match(line)) and not line.endswith(b",") for line in lines)
    is_array = head.lstrip().startswith(b"[") and _DOCUMENT.match(head)
    if assignment := ASSIGNMENT.match(head[:200].decode("latin-1")):
        return Layout(True, False, False, _document_sample(head, False), assignment[1])
    if objects and 2 * objects >= len(lines) and not is_array and not _runs_on(lines[0]):
        found = Layout(True, True, False, _sample(lines))
    elif _DOCUMENT.match(head):
        found = Layout(True, False, False, _document_sample(head, False))
    else:
        return Layout(source.suffix in (".jsonl", ".ndjson"), sample=_sample(lines))
    if not is_array and _is_envelope(source, head, found.sample):
        return Layout(True, False, True, _document_sample(head, True))
    return found


def _runs_on(line: bytes) -> bool:
    """Whether several objects follow one another on the line."""
    return b'}{"' in line and len(_document_sample(line, False)) > 1


def _is_envelope(source: Source, head: bytes, sample: tuple[dict[str, Any], ...]) -> bool:
    """An object with text of its own is a record, and Twitter's pages are read whole."""
    if not Values(source.name, iter([head.lstrip()]), True).enter_envelope():
        return False
    if any(isinstance(it.get("data"), list) and is_twitter_page(it) for it in sample):
        return False
    wanted = text_names(source.options)
    inner = set(map(plain, chain.from_iterable(_document_sample(head, True))))
    holds_records = not inner.isdisjoint({*wanted, "object", "doi", "display_name"})
    if holds_records and len(sample) == 1:
        wanted -= {"message"}  # an API's "ok"
    members = chain.from_iterable(it.items() for it in sample)
    has_text = any(plain(name) in wanted and isinstance(it, str) for name, it in members)
    return not has_text and (holds_records or len(sample) <= 1)


def is_twitter_page(members: dict[str, Any]) -> bool:
    data, meta = members.get("data"), members.get("meta")
    first = data[0] if isinstance(data, list) and data else data
    return (
        not {"__twarc", "includes", "matching_rules"}.isdisjoint(members)
        or (isinstance(meta, dict) and "result_count" in meta)
        or (isinstance(first, dict) and "text" in first and not TWEET_MARKS.isdisjoint(first))
    )


def _document_sample(head: bytes, in_envelope: bool) -> tuple[dict[str, Any], ...]:
    blocks = Values("", iter([head]), in_envelope).blocks(lambda: None, _SAMPLE_SIZE)
    values = chain.from_iterable(it.lines for it in blocks if isinstance(it, Lines))
    return _sample(list(islice(values, _SAMPLE_SIZE)))


def _sample(values: list[bytes]) -> tuple[dict[str, Any], ...]:
    objects = []
    for value in values:
        with suppress(Unreadable):
            objects.append(parse_one(value))
    if values and not objects and _OBJECT.match(values[-1]):
        with suppress(ValueError):  # a first record that is longer than the head
            objects.append(from_json(values[-1], allow_partial=True))
    return tuple(objects)


def parse_all(lines: list[bytes]) -> list[dict[str, Any]] | None:
    try:
        rows = list(map(_decode, lines))
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
    is_sound = set(map(type, rows)) == {dict} and not any(map(_too_deep, lines, rows))
    return rows if is_sound else None


def parse_one(line: bytes) -> dict[str, Any]:
    try:
        row = _parse_leniently(line)
    except UnicodeDecodeError as error:
        raise wrong_encoding(error) from None
    except ValueError as error:
        raise Unreadable(Reason.BROKEN_JSON, str(error)) from None
    except RecursionError:
        raise Unreadable(Reason.TOO_DEEP, _DEPTH_LIMIT) from None
    if not isinstance(row, dict):
        raise Unreadable(Reason.NOT_A_RECORD, "it is not a JSON object")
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
