"""The table of formats, and the one way in to all of them."""

from collections.abc import Generator, Iterator
from functools import cache, partial
from importlib import import_module
from itertools import chain
from typing import IO, Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.errors import KpeError
from kpe_spark.fields import too_long
from kpe_spark.formats.batch import (
    MAX_ARCHIVE_DEPTH,
    Batch,
    Reason,
    refused,
    set_aside,
    skipped,
)
from kpe_spark.formats.listing import NOT_DATA, InputFile, is_data
from kpe_spark.formats.locations import Location
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.posts import twitter_archive, twitter_zip
from kpe_spark.formats.source import HEAD_BYTES, ReadMember, Source, Span
from kpe_spark.formats.types import to_json, to_python
from kpe_spark.record import MAX_CHARACTERS


class Format(Protocol):
    def recognises(self, source: Source) -> bool:
        """Judge by `source.head`, and by its suffix only where content cannot tell."""

    def read(self, source: Source) -> Iterator[Batch]:
        """Give what starts in `source.span`."""


class Archive(Protocol):
    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source, read_member: ReadMember) -> Iterator[Batch]:
        """Give what `read_member` gives for each file in it, and set aside any damage."""


# Modules of this package. The first to recognise a file reads it: particular before general.
FORMATS = {
    "parquet": "parquet",
    "xlsx": "xlsx",
    "jats": "jats",
    "pubmed": "papers.pubmed",
    "tei": "papers.tei",
    "twitter-archive": "posts.twitter_archive",
    "twitter-v1": "posts.twitter_v1",
    "twitter-v2": "posts.twitter_v2",
    "mastodon": "posts.mastodon",
    "bluesky": "posts.bluesky",
    "reddit": "posts.reddit",
    "s2orc": "papers.s2orc",
    "openalex": "papers.openalex",
    "crossref": "papers.crossref",
    "aminer": "papers.aminer",
    "arxiv": "papers.arxiv",
    "jsonl": "json_lines",
    "medline": "papers.medline",
    "wos": "papers.web_of_science",
    "ris": "papers.ris",
    "bibtex": "papers.bibtex",
    "scopus": "papers.scopus",
    "csv": "delimited",
    "text": "plain_text",
}
# Opened whatever `--format` says, which is about the files inside.
ARCHIVES = ["tar", "posts.twitter_zip"]


@cache
def _module(name: str) -> Any:
    return import_module(f"{__package__}.{name}")


def named_format(name: str) -> Format:
    if name not in FORMATS:
        raise KpeError(f"there is no format {name!r}. The formats are: {', '.join(FORMATS)}.")
    return _module(FORMATS[name])


def read_file(
    file: InputFile,
    options: ReadOptions,
    span: Span = Span(),  # noqa: B008
    content: IO[bytes] | None = None,
) -> Generator[Batch, None, None]:
    """The batches of a listed file. `content` stands in for one that only Hadoop can open."""
    name = str(file.location)
    if file.stray:
        if not span.start:
            yield skipped(name, file.stray)
        return

    def read(part: Location) -> Iterator[Batch]:
        with content if content and part.path == file.location.path else part.open() as stored:
            yield from read_source(Source(str(part), stored, options, span, file.named))

    batches = read(file.location)
    if parts := twitter_zip.unpacked_parts(file):
        joined = twitter_zip.with_whole_texts(chain.from_iterable(map(read, parts)))
        batches = (batch for batch in joined if batch.file == name)
    for batch in batches:
        yield _without_long_texts(_with_partition(batch, file), options)


def archive_of(source: Source) -> Archive | None:
    return next((it for it in map(_module, ARCHIVES) if it.recognises(source)), None)


def format_of(source: Source) -> Format | None:
    # No option may turn a Twitter archive's private messages into posts.
    if source.options.format and not twitter_archive.recognises(source):
        return named_format(source.options.format)
    return next((it for it in map(_module, FORMATS.values()) if it.recognises(source)), None)


def read_source(source: Source) -> Iterator[Batch]:
    if not source.head.strip() and not source.damage and len(source.head) < HEAD_BYTES:
        return
    if archive := archive_of(source):
        if not source.span.start:
            yield from archive.read(source, partial(_read_member, source))
    elif format := format_of(source):
        yield from format.read(source)
    elif not source.span.start:
        yield _unrecognised(source)


def _read_member(archive: Source, path: str, content: IO[bytes]) -> Iterator[Batch]:
    name = f"{archive.name}/{path}"
    if not is_data(path):
        yield skipped(name, NOT_DATA)
    elif archive.depth >= MAX_ARCHIVE_DEPTH:
        detail = f"the limit is {MAX_ARCHIVE_DEPTH} archives within one another"
        yield refused(name, Reason.TOO_DEEP, detail)
    else:
        yield from read_source(Source(name, content, archive.options, named=False, archive=archive))


def _unrecognised(source: Source) -> Batch:
    if source.damage:
        return source.damaged()
    reason, detail = Reason.UNKNOWN_FORMAT, f"not one of: {', '.join(FORMATS)}; see --format"
    if not source.named:
        return skipped(source.name, reason.value)
    return refused(source.name, reason, detail)


def _with_partition(batch: Batch, file: InputFile) -> Batch:
    records = batch.records
    for name, value in file.partition:
        if len(records) and name not in records.schema.names:
            column = pa.repeat(pa.scalar(value, pa.string()), len(records))
            records = records.append_column(name, column)
    return batch._replace(records=records)


def _without_long_texts(batch: Batch, options: ReadOptions) -> Batch:
    if batch.records.nbytes <= MAX_CHARACTERS:
        return batch
    detail = f"more than {MAX_CHARACTERS:,} characters of text"
    faults = {}
    for row in pc.indices_nonzero(too_long(batch.records, options.fields)).to_pylist():
        raw = to_json(to_python(batch.records.slice(row, 1))[0])
        faults[row] = set_aside(batch.file, batch.place(row), Reason.TOO_LONG, detail, raw)
    return batch.without(faults)
