"""The table of formats, and the one way in to all of them."""

from collections.abc import Generator, Iterator
from functools import partial
from typing import IO, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.errors import KpeError
from kpe_spark.fields import too_long
from kpe_spark.formats import delimited, jats, json_lines, parquet, plain_text, tar, xlsx
from kpe_spark.formats.batch import (
    MAX_ARCHIVE_DEPTH,
    Batch,
    Reason,
    refused,
    set_aside,
    skipped,
)
from kpe_spark.formats.listing import InputFile, is_data
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.papers import (
    aminer,
    arxiv,
    bibtex,
    crossref,
    medline,
    openalex,
    pubmed,
    ris,
    s2orc,
    scopus,
    tei,
    web_of_science,
)
from kpe_spark.formats.posts import (
    bluesky,
    mastodon,
    reddit,
    twitter_archive,
    twitter_v1,
    twitter_v2,
    twitter_zip,
)
from kpe_spark.formats.source import HEAD_BYTES, ReadMember, Source, Span
from kpe_spark.formats.types import to_json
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


# The first to recognise a file reads it, so the particular go before the general.
FORMATS: dict[str, Format] = {
    "parquet": parquet,
    "xlsx": xlsx,
    "jats": jats,
    "pubmed": pubmed,
    "tei": tei,
    "twitter-archive": twitter_archive,
    "twitter-v1": twitter_v1,
    "twitter-v2": twitter_v2,
    "mastodon": mastodon,
    "bluesky": bluesky,
    "reddit": reddit,
    "s2orc": s2orc,
    "openalex": openalex,
    "crossref": crossref,
    "aminer": aminer,
    "arxiv": arxiv,
    "jsonl": json_lines,
    "medline": medline,
    "wos": web_of_science,
    "ris": ris,
    "bibtex": bibtex,
    "scopus": scopus,
    "csv": delimited,
    "text": plain_text,
}
# Opened whatever `--format` says, which is about the files inside.
ARCHIVES: list[Archive] = [tar, twitter_zip]


def named_format(name: str) -> Format:
    if name not in FORMATS:
        raise KpeError(f"there is no format {name!r}. The formats are: {', '.join(FORMATS)}.")
    return FORMATS[name]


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
            yield skipped(name, "not data, going by its name")
        return
    with content or file.location.open() as stored:
        for batch in read_source(Source(name, stored, options, span, file.named)):
            yield _without_long_texts(_with_partition(batch, file), options)


def read_source(source: Source) -> Iterator[Batch]:
    if not source.head.strip() and not source.damage and len(source.head) < HEAD_BYTES:
        return
    if archive := next((it for it in ARCHIVES if it.recognises(source)), None):
        if not source.span.start:
            yield from archive.read(source, partial(_read_member, source))
    elif source.options.format and not twitter_archive.recognises(source):
        # No option may turn an archive's private messages into posts.
        yield from named_format(source.options.format).read(source)
    elif format := next((it for it in FORMATS.values() if it.recognises(source)), None):
        yield from format.read(source)
    elif not source.span.start:
        yield _unrecognised(source)


def _read_member(archive: Source, path: str, content: IO[bytes]) -> Iterator[Batch]:
    name = f"{archive.name}/{path}"
    if not is_data(path):
        yield skipped(name, "not data, going by its name")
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
        raw = to_json(batch.records.slice(row, 1).to_pylist()[0])
        faults[row] = set_aside(batch.file, batch.place(row), Reason.TOO_LONG, detail, raw)
    return batch.without(faults)
