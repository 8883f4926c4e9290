"""Bluesky's Jetstream: one event a line, few of which are posts."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from kpe_spark.formats.batch import DELETION, Batch
from kpe_spark.formats.converting import Notice, Outcomes
from kpe_spark.formats.json_shapes import as_shape, holds, not_a, read_shapes
from kpe_spark.formats.languages import language_code
from kpe_spark.formats.source import Source

NAMESPACE = "bluesky"

_POSTS = "app.bsky.feed.post"
_ACTIVITIES = {
    "app.bsky.feed.like": "like",
    "app.bsky.feed.repost": "repost",
    "app.bsky.graph.follow": "follow",
}


class _Post(Struct, rename="camel", gc=False):
    text: str
    created_at: Any = None
    langs: list[str] | None = None


class _Commit(Struct, gc=False):
    operation: str
    collection: str
    rkey: str
    record: Any = None  # anyone may define a collection, with members of any type


class _Event(Struct, gc=False):
    did: str
    kind: str
    time_us: int | None = None
    commit: _Commit | None = None


def recognises(source: Source) -> bool:
    return holds(source, lambda members: {"did", "time_us", "kind"} <= members.keys())


def read(source: Source) -> Iterator[Batch]:
    return read_shapes(source, _Event, _convert)


def _convert(event: _Event) -> Outcomes:
    if not (commit := event.commit):
        if event.kind == "commit":
            raise not_a("a whole commit")
        return [Notice("account event", event.kind)]
    if commit.collection != _POSTS:
        activity = _ACTIVITIES.get(commit.collection) if commit.operation == "create" else None
        return [Notice(activity or "account event", commit.collection)]
    uri = f"at://{event.did}/{_POSTS}/{commit.rkey}"  # a key is unique only within its account
    if commit.operation == "delete":
        return [Notice(DELETION, id=uri, namespace=NAMESPACE)]
    post = as_shape(commit.record, _Post)
    record = {
        "id": uri,
        "text": post.text,
        "created_at": post.created_at or event.time_us,
        "updated_at": event.time_us if commit.operation == "update" else None,
        "lang": language_code(post.langs[0]) if post.langs else None,
        "kind": "post",
        "namespace": NAMESPACE,
        "author": event.did,
    }
    return [record]
