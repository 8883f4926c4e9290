"""Reddit's comments and submissions, as in the Pushshift and Arctic Shift dumps."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from kpe_spark.formats.batch import Batch
from kpe_spark.formats.converting import Outcomes
from kpe_spark.formats.json_shapes import holds, not_a, read_shapes
from kpe_spark.formats.markup import unescape
from kpe_spark.formats.source import Source

_PLACEHOLDERS = ("[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]")


class _Post(Struct, gc=False):
    id: str | int | None = None
    title: str | None = None
    selftext: str | None = None
    body: str | None = None
    created_utc: int | float | str | None = None
    edited: bool | int | float | str | None = None  # a time, or only whether
    author: str | None = None
    subreddit: str | None = None


def recognises(source: Source) -> bool:
    return holds(source, _is_post)


def read(source: Source) -> Iterator[Batch]:
    return read_shapes(source, _Post, _convert)


def _is_post(members: dict[str, Any]) -> bool:
    has_text = "body" in members or "selftext" in members
    return has_text and "text" not in members and {"subreddit", "created_utc"} <= members.keys()


def _convert(post: _Post) -> Outcomes:
    is_comment = post.title is None
    if is_comment and post.body is None:
        raise not_a("a comment or a submission")
    record = {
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
    return [record]


def _text(markdown: str | None) -> str | None:
    """The API escapes Markdown, which has entities of its own: `&amp;#x200B;`."""
    return None if not markdown or markdown in _PLACEHOLDERS else unescape(unescape(markdown))
