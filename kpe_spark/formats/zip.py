"""Zip archives. Their list of files is at the end, so a nested one is first copied to disk."""

import re
import stat
import zipfile
from collections.abc import Iterator

from kpe_spark.formats.batch import Batch, Reason, refused, skipped
from kpe_spark.formats.listing import NOT_A_FILE
from kpe_spark.formats.source import ReadMember, Source

# What zipfile raises on a damaged, encrypted or unusually compressed archive.
_ERRORS = (zipfile.BadZipFile, NotImplementedError, RuntimeError, ValueError, OverflowError)

_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_OFFICE_PART = re.compile(rb"\[Content_Types\]\.xml|_rels/|docProps/|xl/|word/|ppt/|mimetype")
_FIRST_NAME_AT = 30


def is_office_document(source: Source) -> bool:
    return source.head.startswith(_MAGIC) and bool(
        source.suffix in (".xlsx", ".xlsm") or _OFFICE_PART.match(source.head, _FIRST_NAME_AT)
    )


def recognises(source: Source) -> bool:
    return source.head.startswith(_MAGIC) and not is_office_document(source)


def read(source: Source, read_member: ReadMember, first: re.Pattern[str]) -> Iterator[Batch]:
    """The members in their stored order, but for those whose path matches `first`."""
    with source.seekable() as file:
        try:
            archive = zipfile.ZipFile(file)
        except _ERRORS:
            yield _damaged(
                source.name, source.damage or "the list of files at its end is unreadable"
            )
            return
        if not (members := archive.infolist()) and source.head.startswith(_MAGIC[0]):
            yield _damaged(source.name, "its files are missing from the list at its end")
        members.sort(key=lambda it: (not first.search(it.filename), it.header_offset))
        for member in members:
            name = f"{source.name}/{member.filename}"
            if stat.S_ISLNK(member.external_attr >> 16):
                yield skipped(name, NOT_A_FILE)
            elif member.flag_bits & 1:
                yield _damaged(name, "it is encrypted; unpack the archive first")
            elif member.header_offset < 0:
                yield _damaged(name, "it lies outside the archive")
            elif not member.filename.endswith("/"):
                try:
                    content = archive.open(member)
                except (*_ERRORS, OSError) as error:
                    yield _damaged(name, str(error))
                    continue
                with content:
                    yield from read_member(member.filename, content)


def _damaged(name: str, detail: str) -> Batch:
    return refused(name, Reason.DAMAGED_FILE, detail)
