"""Holding still a file that its writer may lengthen, rotate or remove at any moment."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from xxhash import xxh3_64_intdigest

from kpe_spark.formats.locations import Location

_SEAL_BYTES = 64 << 10


class Changed(Exception):
    """The file is gone, or is no longer the one that was surveyed."""


class Prefix(io.RawIOBase):
    """The first `size` bytes of a stream, however it grows."""

    def __init__(self, stream: Any, size: int) -> None:
        self._stream, self._size, self._position = stream, size, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def read(self, size: int = -1) -> bytes:
        left = max(self._size - self._position, 0)
        data = self._stream.read(left if size < 0 else min(size, left)) if left else b""
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        self._stream.seek(self._position)
        return self._position

    def tell(self) -> int:
        return self._position


@contextmanager
def sealed(file: Location, known: tuple[int, int] | None = None) -> Iterator[tuple[Any, int, int]]:
    """The file with its size and seal, as they are now or as they are `known`. It may only grow."""
    try:
        stored = file.open()
    except FileNotFoundError:
        raise Changed from None
    with stored:
        size = known[0] if known else stored.size()
        seal = _seal(stored, size)
        if known and seal != known[1]:
            raise Changed
        try:
            yield Prefix(stored, size), size, seal
        finally:
            # By name, since an object store gives new content even through an old handle.
            if not _has_seal(file, size, seal):
                raise Changed


def _has_seal(file: Location, size: int, seal: int) -> bool:
    try:
        with file.open() as stored:
            return _seal(stored, size) == seal
    except FileNotFoundError:
        return False


def _seal(stored: Any, size: int) -> int:
    """A digest of both ends, which any rotation changes."""
    if stored.size() < size:
        raise Changed
    ends = []
    for start in (max(size - _SEAL_BYTES, 0), 0):
        stored.seek(start)
        ends.append(stored.read(min(size, _SEAL_BYTES)))
    stored.seek(0)
    return xxh3_64_intdigest(b"".join(ends))
