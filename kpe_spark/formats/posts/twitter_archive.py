"""The scripts in a personal Twitter archive. Of them all, only the owner's tweets are read."""

import re
from collections.abc import Iterator

from msgspec import Struct

from kpe_spark.formats.batch import DELETION, Batch, skipped
from kpe_spark.formats.converting import Notice, Outcomes
from kpe_spark.formats.json_shapes import read_shapes
from kpe_spark.formats.json_values import layout
from kpe_spark.formats.posts.twitter_v1 import NAMESPACE, Tweet, to_record
from kpe_spark.formats.source import Source

NOTES_NAMESPACE = "twitter-notes"

_TWEETS = re.compile(r"window\.YTD\.(community_)?tweets?\.|Grailbird\.data\.tweets_|\Z")
_DELETED = re.compile(r"window\.YTD\.deleted_tweets?\.")
_NOTES = re.compile(r"window\.YTD\.note_tweet\.")


class _Entry(Tweet, gc=False):
    tweet: Tweet | None = None  # before 2020 the entry was the tweet


class _Core(Struct):
    text: str


class _Note(Struct, rename="camel"):
    note_tweet_id: str
    core: _Core
    created_at: str | None = None


class _NoteEntry(Struct, rename="camel"):
    note_tweet: _Note


def recognises(source: Source) -> bool:
    return bool(layout(source).assigned_to)


def read(source: Source) -> Iterator[Batch]:
    variable = layout(source).assigned_to
    if _TWEETS.match(variable):
        yield from read_shapes(source, _Entry, lambda entry: [to_record(entry.tweet or entry)])
    elif _DELETED.match(variable):
        yield from read_shapes(source, _Entry, _deletion)
    elif _NOTES.match(variable):
        yield from read_shapes(source, _NoteEntry, _long_post)
    elif not source.span.start:
        why = "a part of a Twitter archive that holds no public tweets"
        yield skipped(source.name, why)


def _deletion(entry: _Entry) -> Outcomes:
    return [Notice(DELETION, id=to_record(entry.tweet or entry)["id"], namespace=NAMESPACE)]


def _long_post(entry: _NoteEntry) -> Outcomes:
    """The archive keeps a long post's whole text apart, under an id that is not its tweet's."""
    note = entry.note_tweet
    tweet = Tweet(note.note_tweet_id, text=note.core.text, created_at=note.created_at)
    return [to_record(tweet) | {"namespace": NOTES_NAMESPACE}]
