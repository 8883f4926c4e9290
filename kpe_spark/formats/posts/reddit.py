"""Reddit's comments and submissions, from the API and the Pushshift and Arctic Shift dumps."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from kpe_spark.formats.batch import Batch
from kpe_spark.formats.converting import Notice, Outcomes, Record
from kpe_spark.formats.json_shapes import holds, not_a, read_shapes
from kpe_spark.formats.markup import unescape
from kpe_spark.formats.source import Source

_PLACEHOLDERS = ("[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]")
_POSTS = ("t1", "t3")
_NOTICES = {
    "t4": Notice("direct message", "private, so not read"),
    "more": Notice("link to more comments"),
}


class _Post(Struct, gc=False):
    id: str | int | None = None
    title: str | None = None
    selftext: str | None = None
    body: str | None = None
    created_utc: int | float | str | None = None
    edited: bool | int | float | str | None = None  # a time, or only whether
    author: str | None = None
    subreddit: str | None = None
    # The API wraps each post, and each listing of `children`, in a `kind` and its `data`.
    kind: str | None = None
    data: "_Post | None" = None
    children: "list[_Post | str] | None" = None
    replies: "_Post | list[Any] | str | None" = None


def recognises(source: Source) -> bool:
    return holds(source, _is_post)


def read(source: Source) -> Iterator[Batch]:
    return read_shapes(source, _Post, _convert)


def _is_post(members: dict[str, Any]) -> bool:
    if members.keys() == {"kind", "data"}:
        return members["kind"] in ("Listing", *_POSTS)
    has_text = "body" in members or "selftext" in members
    return has_text and "text" not in members and {"subreddit", "created_utc"} <= members.keys()


def _convert(thing: _Post) -> Outcomes:
    post = thing.data or thing
    if thing.kind == "Listing":
        children = [it for it in post.children or () if isinstance(it, _Post)]
        return [outcome for child in children for outcome in _convert(child)]
    if thing.data and thing.kind not in _POSTS:
        return [_NOTICES.get(thing.kind or "", Notice("account event", str(thing.kind)))]
    return [_record(post), *(_convert(post.replies) if isinstance(post.replies, _Post) else ())]


def _record(post: _Post) -> Record:
    is_comment = post.title is None
    if is_comment and post.body is None:
        raise not_a("a comment or a submission")
    return {
        "id": post.id,
        "title": _text(post.title),
        "text": _text(post.body if is_comment else post.selftext),
        "created_at": post.created_utc,
        "updated_at": None if post.edited is True else post.edited or None,
        "kind": "post",
        # The two are numbered apart, so a comment may have a submission's id.
        "namespace": "reddit-comments" if is_comment else "reddit-submissions",
        "author": post.author,
        "subreddit": post.subreddit,
    }


def _text(markdown: str | None) -> str | None:
    """The API escapes Markdown, which has entities of its own: `&amp;#x200B;`."""
    return None if not markdown or markdown in _PLACEHOLDERS else unescape(unescape(markdown))
