"""A personal Twitter archive as its zip, in which long posts can be given their whole text."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import IO, Any

import pyarrow as pa

from kpe_spark.formats import zip
from kpe_spark.formats.batch import Batch
from kpe_spark.formats.posts.twitter_archive import NOTES_NAMESPACE
from kpe_spark.formats.posts.twitter_v1 import NAMESPACE
from kpe_spark.formats.source import ReadMember, Source

_NOTES_FILE = re.compile(r"(^|/)data/note-tweet[\w-]*\.js$")
_REPLIED_TO = re.compile(r"^(@\w+ )+")  # a reply's tweet begins with these, but its note may not
_OPENING_LENGTH = 40
_SAME_MOMENT = timedelta(minutes=1)


def recognises(source: Source) -> bool:
    """Only the list of files, at the end, would tell. Other zips pass through unchanged."""
    return zip.recognises(source)


def read(source: Source, read_member: ReadMember) -> Iterator[Batch]:
    """A note that no tweet begins like stays a record of its own."""
    note_batches: list[Batch] = []
    waiting: dict[str, list[dict[str, Any]]] = {}

    def read_and_join(path: str, content: IO[bytes]) -> Iterator[Batch]:
        for batch in read_member(path, content):
            if _NOTES_FILE.search(path) and _holds(batch, NOTES_NAMESPACE):
                note_batches.append(batch)
                for note in batch.records.to_pylist():
                    waiting.setdefault(_opening(note["text"]), []).append(note)
            else:
                yield _lengthened(batch, waiting) if waiting and _holds(batch, NAMESPACE) else batch

    yield from zip.read(source, read_and_join, first=_NOTES_FILE)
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
