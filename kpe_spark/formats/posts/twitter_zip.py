"""A personal Twitter archive as its zip or folder, where long posts can get their whole text."""

import re
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

import pyarrow as pa

from kpe_spark.formats import zip
from kpe_spark.formats.batch import Batch
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.locations import Location
from kpe_spark.formats.posts.twitter_archive import NOTES_NAMESPACE
from kpe_spark.formats.posts.twitter_v1 import NAMESPACE
from kpe_spark.formats.source import ReadMember, Source

_NOTES_FILE = re.compile(r"(^|/)data/note-tweet[\w-]*\.js$")
_TWEETS_FILE = re.compile(r"(^|/)data/(community-)?tweets?(-part\d+)?\.js$")
_REPLIED_TO = re.compile(r"^(@\w+ )+")  # a reply's tweet begins with these, but its note may not
_OPENING_LENGTH = 40
_SAME_MOMENT = timedelta(minutes=1)


def recognises(source: Source) -> bool:
    """Only the list of files, at the end, would tell. Other zips pass through unchanged."""
    return zip.recognises(source)


def read(source: Source, read_member: ReadMember) -> Iterator[Batch]:
    return with_whole_texts(zip.read(source, read_member, first=_NOTES_FILE))


def unpacked_parts(file: InputFile) -> list[Location]:
    """The notes and then the tweets of the unpacked archive that the file is one of, if any."""
    path = file.location.path
    is_part = _TWEETS_FILE.search(path) or (_NOTES_FILE.search(path) and not file.named)
    if not is_part or file.location.filesystem is None:  # a worker cannot list through Hadoop
        return []
    paths = [entry.path for entry in file.location.parent.entries() if entry.is_file]
    notes, tweets = (list(filter(it.search, paths)) for it in (_NOTES_FILE, _TWEETS_FILE))
    return [file.location._replace(path=it) for it in notes + tweets] if notes else []


def with_whole_texts(batches: Iterable[Batch]) -> Iterator[Batch]:
    """The notes come first. One that no tweet begins like stays a record of its own."""
    note_batches: list[Batch] = []
    waiting: dict[str, list[dict[str, Any]]] = {}
    for batch in batches:
        if _NOTES_FILE.search(batch.file) and _holds(batch, NOTES_NAMESPACE):
            note_batches.append(batch)
            for note in batch.records.to_pylist():
                waiting.setdefault(_opening(note["text"]), []).append(note)
        else:
            yield _lengthened(batch, waiting) if waiting and _holds(batch, NAMESPACE) else batch
    unmatched = {note["id"] for notes in waiting.values() for note in notes}
    for batch in note_batches:
        ids = batch.records["id"].to_pylist()
        yield batch.only([row for row, id in enumerate(ids) if id in unmatched])


def _holds(batch: Batch, namespace: str) -> bool:
    has_columns = {"text", "created_at", "namespace"} <= set(batch.records.schema.names)
    return has_columns and batch.records["namespace"][:1].to_pylist() == [namespace]


def _lengthened(batch: Batch, waiting: dict[str, list[dict[str, Any]]]) -> Batch:
    texts, times = batch.records["text"].to_pylist(), batch.records["created_at"].to_pylist()
    for row, time in enumerate(times):
        notes = waiting.get(_opening(texts[row] or ""), [])
        for note in notes:
            if time and note["created_at"] and abs(time - note["created_at"]) < _SAME_MOMENT:
                texts[row] = note["text"]
                notes.remove(note)
                break
    index = batch.records.schema.get_field_index("text")
    records = batch.records.set_column(index, "text", pa.array(texts, pa.string()))
    return batch._replace(records=records)


def _opening(text: str) -> str:
    return _REPLIED_TO.sub("", text)[:_OPENING_LENGTH]
