"""Twitter's API v1.1: tweets from search and timelines, and the stream with its notices."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from kpe_spark.formats.batch import DELETION, Batch
from kpe_spark.formats.converting import Notice, Outcomes, Record
from kpe_spark.formats.json_shapes import holds, not_a, read_shapes
from kpe_spark.formats.languages import language_code
from kpe_spark.formats.markup import unescape
from kpe_spark.formats.source import Source

NAMESPACE = "twitter"

_NOTICES = {
    "limit": "rate limit notice",
    "scrub_geo": "location removal notice",
    "status_withheld": "withholding notice",
    "user_withheld": "withholding notice",
    "disconnect": "stream notice",
    "warning": "stream notice",
    "info": "stream notice",
    "delete": "account event",  # of a like
}
_NESTED = ("user", "entities", "extended_tweet", "retweeted_status")


class _Identified(Struct, gc=False):
    id_str: str | None = None
    id: int | str | float | None = None

    @property
    def exact_id(self) -> str | None:
        """`id` may have been rounded by a program that took it for a float."""
        return self.id_str or (None if self.id is None else str(self.id))


class _User(Struct, gc=False):
    screen_name: str | None = None


class _Extended(Struct, gc=False):
    full_text: str | None = None


class Tweet(_Identified, gc=False):
    text: str | None = None
    full_text: str | None = None
    extended_tweet: _Extended | None = None
    retweeted_status: "Tweet | None" = None
    created_at: str | int | None = None
    lang: str | None = None
    user: _User | None = None

    @property
    def whole_text(self) -> str | None:
        retweeted = self.retweeted_status and self.retweeted_status.whole_text
        extended = self.extended_tweet and self.extended_tweet.full_text
        return retweeted or extended or self.full_text or self.text


class _Deletion(Struct, gc=False):
    status: _Identified | None = None


class _Message(Tweet, gc=False):
    delete: _Deletion | None = None
    limit: Any = None
    scrub_geo: Any = None
    status_withheld: Any = None
    user_withheld: Any = None
    disconnect: Any = None
    warning: Any = None
    info: Any = None


def recognises(source: Source) -> bool:
    return holds(source, _is_message)


def read(source: Source) -> Iterator[Batch]:
    return read_shapes(source, _Message, _convert)


def to_record(tweet: Tweet) -> Record:
    if (text := tweet.whole_text) is None:
        raise not_a("a tweet")
    return {
        "id": tweet.exact_id,
        "text": unescape(text),
        "created_at": tweet.created_at,
        "lang": language_code(tweet.lang),
        "kind": "post",
        "namespace": NAMESPACE,
        "author": tweet.user and tweet.user.screen_name,
        "repost_of": tweet.retweeted_status and tweet.retweeted_status.exact_id,
    }


def _is_message(members: dict[str, Any]) -> bool:
    if "text" not in members and "full_text" not in members:
        return len(members) <= 2 and any(isinstance(members.get(it), dict) for it in _NOTICES)
    nested = [name for name in _NESTED if isinstance(members.get(name), dict)]
    is_plainly_twitter = "id_str" in members or "in_reply_to_status_id" in members
    return bool(nested) and (is_plainly_twitter or nested[-1] in _NESTED[2:])


def _convert(message: _Message) -> Outcomes:
    if message.text is None and message.full_text is None:
        if message.delete and message.delete.status and (id := message.delete.status.exact_id):
            return [Notice(DELETION, id=id, namespace=NAMESPACE)]
        for name, kind in _NOTICES.items():
            if getattr(message, name) is not None:
                return [Notice(kind, name)]
    return [to_record(message)]
