"""Twitter's API v2: pages, streams, compliance events, and tweets flattened by twarc."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from kpe_spark.formats.batch import DELETION, Batch
from kpe_spark.formats.converting import Notice, Outcomes, Record
from kpe_spark.formats.json_shapes import holds, not_a, read_shapes
from kpe_spark.formats.json_values import TWEET_MARKS, is_twitter_page
from kpe_spark.formats.languages import language_code
from kpe_spark.formats.markup import unescape
from kpe_spark.formats.posts.twitter_v1 import NAMESPACE
from kpe_spark.formats.source import Source

_EVENTS = frozenset(("delete", "withheld", "drop", "undrop", "tweet_edit"))


class _User(Struct, gc=False):
    id: str | int | None = None
    username: str | None = None


class _Note(Struct, gc=False):
    text: str | None = None


class _Tweet(Struct, gc=False):
    """The API says "post" for "tweet" in its answer if the request did."""

    id: str | int | None = None
    text: str | None = None
    note_tweet: _Note | None = None
    note_post: _Note | None = None
    created_at: str | None = None
    lang: str | None = None
    author_id: str | int | None = None
    author: _User | None = None
    referenced_tweets: "list[_Tweet] | None" = None
    referenced_posts: "list[_Tweet] | None" = None
    type: str | None = None  # of a reference
    delete: "_Deletion | None" = None

    @property
    def whole_text(self) -> str | None:
        note = self.note_tweet or self.note_post
        return (note and note.text) or self.text


class _Deletion(Struct, gc=False):
    tweet: _Tweet


class _Includes(Struct, gc=False):
    tweets: list[_Tweet] = []
    posts: list[_Tweet] = []
    users: list[_User] = []


class _Line(_Tweet, gc=False):
    data: list[_Tweet] | _Tweet | None = None
    includes: _Includes | None = None
    errors: Any = None
    meta: Any = None
    action: str | None = None  # in the result of a batch compliance job
    reason: str | None = None


def recognises(source: Source) -> bool:
    return holds(source, _is_line)


def read(source: Source) -> Iterator[Batch]:
    return read_shapes(source, _Line, _convert)


def _is_line(members: dict[str, Any]) -> bool:
    if "text" in members:
        return any(isinstance(members.get(name), dict | list) for name in TWEET_MARKS)
    data = members.get("data")
    if isinstance(data, dict) and (set(data) == {"id", "text"} or _EVENTS.intersection(data)):
        return True
    is_compliance = members.get("action") == "delete" and {"id", "reason"} <= members.keys()
    is_response = not {"data", "meta", "errors"}.isdisjoint(members) and is_twitter_page(members)
    return is_compliance or is_response or set(members) == {"errors"}


def _convert(line: _Line) -> Outcomes:
    if line.text is not None:
        return [_outcome(line, {}, {})]
    if line.action == "delete" and line.id:
        # The other reasons, such as a protected or suspended account, can be undone.
        is_final = line.reason in ("deleted", "bounced", None)
        return [_deletion(line) if is_final else Notice("compliance notice", line.reason or "")]
    if line.data:
        includes = line.includes or _Includes()
        tweets = {it.id: it for it in includes.tweets or includes.posts}
        users = {it.id: it for it in includes.users}
        data = line.data if isinstance(line.data, list) else [line.data]
        return [_outcome(tweet, tweets, users) for tweet in data]
    if line.errors or line.meta:
        return [Notice("API error notice" if line.errors else "empty page")]
    raise not_a("a tweet or a page of them")


def _outcome(tweet: _Tweet, tweets: dict[Any, _Tweet], users: dict[Any, _User]) -> Record | Notice:
    if tweet.delete:
        return _deletion(tweet.delete.tweet)
    if (text := tweet.whole_text) is None:
        return Notice("entry without text" if tweet.id else "compliance notice")
    referenced = tweet.referenced_tweets or tweet.referenced_posts or ()
    original = next((it for it in referenced if it.type in ("retweeted", "reposted")), None)
    if original:
        text = tweets.get(original.id, original).whole_text or text
    author = tweet.author or users.get(tweet.author_id)
    return {
        "id": tweet.id,
        "text": unescape(text),
        "created_at": tweet.created_at,
        "lang": language_code(tweet.lang),
        "kind": "post",
        "namespace": NAMESPACE,
        "author": author and author.username,
        "repost_of": str(original.id) if original and original.id else None,
    }


def _deletion(tweet: _Tweet) -> Notice:
    if tweet.id is None:
        raise not_a("a whole deletion notice")
    return Notice(DELETION, id=str(tweet.id), namespace=NAMESPACE)
