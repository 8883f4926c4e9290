"""Mastodon: the API's statuses, threads and stream, and the activities in an `outbox.json`."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from kpe_spark.formats.batch import DELETION, Batch
from kpe_spark.formats.converting import Notice, Outcomes, Record
from kpe_spark.formats.json_shapes import as_shape, holds, not_a, read_shapes
from kpe_spark.formats.json_values import parse_one
from kpe_spark.formats.languages import language_code
from kpe_spark.formats.markup import html_text
from kpe_spark.formats.source import Source

# The stream's deletions name no server, so they hold in each of `SERVER_NAMESPACES`.
ANY_SERVER = "mastodon-stream"
SERVER_NAMESPACES = r"mastodon|[\w-]+(?:\.[\w-]+)+(?::\d+)?"

_SERVER = re.compile(r"(?:https?://|tag:)([^/,]+)")
_STATUS_NUMBER = re.compile(r"/statuses/(\d+)$")
_WIDE_AUDIENCE = re.compile(r"(^|[#:])Public$|/followers$")
_DIRECT_MESSAGE = Notice("direct message", "private, so not read")


class _Account(Struct):
    acct: str | None = None


class _Status(Struct):
    id: str | int | None = None
    uri: str | None = None
    url: str | None = None
    content: str | None = None
    spoiler_text: str | None = None
    created_at: str | None = None
    edited_at: str | None = None
    language: str | None = None
    visibility: str | None = None
    account: _Account | None = None
    reblog: "_Status | None" = None


class _Note(Struct, rename="camel"):
    id: str
    content: str | None = None
    content_map: dict[str, str] | None = None
    summary: str | None = None
    published: str | None = None
    updated: str | None = None
    attributed_to: Any = None
    to: list[str] | str | None = None
    cc: list[str] | str | None = None


class _Entry(_Status):
    type: str | None = None
    object: _Note | str | None = None
    event: str | None = None
    payload: Any = None
    ancestors: list[_Status] | None = None
    descendants: list[_Status] | None = None


def recognises(source: Source) -> bool:
    return holds(source, _is_entry)


def read(source: Source) -> Iterator[Batch]:
    return read_shapes(source, _Entry, _convert)


def _is_entry(members: dict[str, Any]) -> bool:
    is_status = isinstance(members.get("account"), dict) and {"content", "uri"} <= members.keys()
    is_activity = "object" in members and members.get("type") in ("Create", "Announce", "Delete")
    is_streamed = members.keys() - {"stream"} == {"event", "payload"}
    is_context = "ancestors" in members and members.keys() <= {"ancestors", "descendants"}
    return is_status or is_context or ("text" not in members and (is_activity or is_streamed))


def _convert(entry: _Entry) -> Outcomes:
    if entry.event in ("update", "status.update"):
        payload = entry.payload
        members = parse_one(payload.encode()) if isinstance(payload, str) else payload
        return [_from_status(as_shape(members, _Status))]
    if entry.event == "delete" and entry.payload:
        return [Notice(DELETION, id=str(entry.payload), namespace=ANY_SERVER)]
    if entry.event:
        return [Notice("stream notice", entry.event)]
    if entry.type and entry.object:
        return [_from_activity(entry.type, entry.object)]
    if entry.ancestors is not None:
        return list(map(_from_status, [*entry.ancestors, *(entry.descendants or ())]))
    return [_from_status(entry)]


def _from_status(status: _Status) -> Record | Notice:
    shown = status.reblog or status
    if shown.content is None:
        raise not_a("a status")
    if status.visibility == "direct":
        return _DIRECT_MESSAGE
    return {
        "id": status.id,
        "text": "\n".join(filter(None, [shown.spoiler_text, html_text(shown.content)])),
        "created_at": status.created_at,
        "updated_at": shown.edited_at,
        "lang": language_code(shown.language),
        "kind": "post",
        "namespace": _server(status.uri or status.url or ""),
        "author": status.account and status.account.acct,
        "repost_of": None if shown is status or shown.id is None else str(shown.id),
    }


def _from_activity(kind: str, note: _Note | str) -> Record | Notice:
    uri = note if isinstance(note, str) else note.id
    id = number[1] if (number := _STATUS_NUMBER.search(uri)) else uri  # as in its server's API
    if kind == "Delete":
        return Notice(DELETION, id=id, namespace=_server(uri))
    if isinstance(note, str) or kind not in ("Create", "Update"):
        return Notice("repost" if kind == "Announce" else "account event", uri)
    audience = [
        it for to in (note.to, note.cc) for it in ([to] if isinstance(to, str) else to or ())
    ]
    if note.to is not None and not any(map(_WIDE_AUDIENCE.search, audience)):
        return _DIRECT_MESSAGE
    language, translation = next(iter((note.content_map or {}).items()), (None, ""))
    author = note.attributed_to if isinstance(note.attributed_to, str) else ""
    status = _Status(
        id,
        uri,
        content=note.content or translation,
        spoiler_text=note.summary,
        created_at=note.published,
        edited_at=note.updated,
        language=language,
        account=_Account(author.rpartition("/")[2] or None),
    )
    return _from_status(status)


def _server(uri: str) -> str:
    return server[1].lower() if (server := _SERVER.match(uri)) else "mastodon"
