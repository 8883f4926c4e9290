"""Bluesky: Jetstream's events, few of which are posts, and the API's feeds and threads."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from kpe_spark.formats.batch import DELETION, Batch
from kpe_spark.formats.converting import Notice, Outcomes, Record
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


class _Entry(Struct, gc=False):
    """An event of Jetstream, or one of the API's views of a post, or what holds those."""

    did: str | None = None
    kind: str | None = None
    time_us: int | None = None
    commit: _Commit | None = None

    uri: str | None = None
    record: _Post | None = None
    value: _Post | None = None

    feed: "list[_Entry] | None" = None
    posts: "list[_Entry] | None" = None
    thread: "_Entry | None" = None
    parent: "_Entry | None" = None
    post: "_Entry | None" = None
    replies: "list[_Entry] | None" = None


def recognises(source: Source) -> bool:
    return holds(source, lambda it: {"did", "time_us", "kind"} <= it.keys() or _is_view(it))


def read(source: Source) -> Iterator[Batch]:
    return read_shapes(source, _Entry, _convert)


def _is_view(members: Any) -> bool:
    if isinstance(members, list):
        return any(map(_is_view, members[:1]))
    if not isinstance(members, dict) or "text" in members:
        return False
    if f"/{_POSTS}/" in str(members.get("uri")):
        return any(isinstance(members.get(name), dict) for name in ("record", "value"))
    if members.get("feed") == [] and members.keys() <= {"feed", "cursor"}:
        return True
    return any(_is_view(members.get(name)) for name in ("feed", "posts", "thread", "post"))


def _convert(entry: _Entry) -> Outcomes:
    if entry.did and entry.kind:
        return [_from_event(entry)]
    if entry.uri:
        post = entry.record or entry.value
        return [_record(entry.uri, post) if post else Notice("unavailable post", entry.uri)]
    listed = [*(entry.feed or ()), *(entry.posts or ()), *(entry.replies or ())]
    inner = list(filter(None, [entry.thread, entry.parent, entry.post, *listed]))
    if not inner and entry.feed is entry.posts is None:
        raise not_a("an event, a post or a feed")
    return [outcome for it in inner for outcome in _convert(it)]


def _from_event(event: _Entry) -> Record | Notice:
    if not (commit := event.commit):
        if event.kind == "commit":
            raise not_a("a whole commit")
        return Notice("account event", str(event.kind))
    if commit.collection != _POSTS:
        activity = _ACTIVITIES.get(commit.collection) if commit.operation == "create" else None
        return Notice(activity or "account event", commit.collection)
    uri = f"at://{event.did}/{_POSTS}/{commit.rkey}"  # a key is unique only within its account
    if commit.operation == "delete":
        return Notice(DELETION, id=uri, namespace=NAMESPACE)
    edited = event.time_us if commit.operation == "update" else None
    return _record(uri, as_shape(commit.record, _Post), event.time_us, edited)


def _record(uri: str, post: _Post, seen: int | None = None, edited: int | None = None) -> Record:
    return {
        "id": uri,
        "text": post.text,
        "created_at": post.created_at or seen,
        "updated_at": edited,
        "lang": language_code(post.langs[0]) if post.langs else None,
        "kind": "post",
        "namespace": NAMESPACE,
        "author": uri.removeprefix("at://").partition("/")[0],
    }
