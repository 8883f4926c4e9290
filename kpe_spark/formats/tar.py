"""Tar archives, streamed. `reading.ARCHIVES` is the table of archives."""

import tarfile
from collections.abc import Iterator
from typing import Self

from kpe_spark.formats.batch import Batch, Reason, refused, skipped
from kpe_spark.formats.listing import NOT_A_FILE
from kpe_spark.formats.source import ReadMember, Source

_MAX_HEADER_BYTES = 1 << 20
_LONG_HEADERS = (b"L", b"K", b"x", b"X", b"g")


def recognises(source: Source) -> bool:
    return source.head[257:263] in (b"ustar\0", b"ustar ") or source.suffix in (".tar", ".tgz")


def read(source: Source, read_member: ReadMember) -> Iterator[Batch]:
    """What `read_member` gives for each file's path and content, and any damage between them."""
    header = _watchful_header()
    position = 0
    try:
        with tarfile.open(
            mode="r|",
            fileobj=source.stream,
            tarinfo=header,
            bufsize=1 << 16,
            ignore_zeros=True,
            errors="backslashreplace",
        ) as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # it would list them all
                if header.fault:
                    yield _damaged(source, position, "a file's header is unreadable")
                    header.fault = False
                position = member.offset
                yield from _read_entry(source, archive, member, read_member)
    except (tarfile.TarError, _LongHeader) as error:
        yield _damaged(source, position, source.damage or str(error))
        return
    if source.damage or header.fault or not header.at_end:
        yield _damaged(source, position, source.damage or "the archive has no proper end")


def _read_entry(
    source: Source, archive: tarfile.TarFile, member: tarfile.TarInfo, read_member: ReadMember
) -> Iterator[Batch]:
    path = member.name.removeprefix("./")
    if member.isfile() and (content := archive.extractfile(member)):
        yield from read_member(path, content)
    elif not member.isdir():
        yield skipped(f"{source.name}/{path}", NOT_A_FILE)


def _damaged(source: Source, position: int, detail: str) -> Batch:
    return refused(source.name, Reason.DAMAGED_FILE, detail, position)


class _LongHeader(Exception):
    pass


class _Header(tarfile.TarInfo):
    """Notes on its class what `tarfile` passes over in silence: bad headers, and a missing end."""

    fault = False
    at_end = False

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            member = super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            kind = type(error).__name__
            cls.at_end |= kind == "EOFHeaderError"
            cls.fault |= kind not in ("EOFHeaderError", "EmptyHeaderError")
            raise
        cls.at_end = False
        return member

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if self.type in _LONG_HEADERS and self.size > _MAX_HEADER_BYTES:
            raise _LongHeader(f"a file's header is past the limit of {_MAX_HEADER_BYTES:,} bytes")
        return super()._proc_member(archive)  # type: ignore[misc]


def _watchful_header() -> type[_Header]:
    return type("Header", (_Header,), {})
