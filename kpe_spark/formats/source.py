"""An open file as a reader sees it: decompressed, with its first bytes to hand."""

import bz2
import gzip
import io
import json
import lzma
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

from kpe_spark.formats.batch import MAX_EXPANSION, Batch, Place, Reason, set_aside
from kpe_spark.formats.encodings import WESTERN, find_encoding, from_western, is_utf8
from kpe_spark.formats.options import ReadOptions

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEAD_BYTES = 1 << 20
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd")
_OPENING_BYTES = 1 << 14
_NON_ASCII = bytes(range(0x80, 0x100))

# Reddit's dumps are compressed with a 2 GB window, which zstd refuses unless asked.
_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda file: zstd.open(
        file, options=_LONG_WINDOW
    ),
}

_DAMAGE = (
    EOFError,
    gzip.BadGzipFile,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
)

# Reads a file in an archive, given its path there and its content.
ReadMember = Callable[[str, IO[bytes]], Iterator[Batch]]


class Span(NamedTuple):
    """The records that start in these bytes of an uncompressed file."""

    start: int = 0
    end: int = sys.maxsize


class Source:
    """`stream` gives the content from its start; `file` is the stored file, for those who seek."""

    def __init__(
        self,
        name: str,
        file: IO[bytes],
        options: ReadOptions,
        span: Span = Span(),  # noqa: B008
        named: bool = True,
        archive: "Source | None" = None,
    ) -> None:
        self.name, self.file, self.options, self.span, self.named = name, file, options, span, named
        self.depth: int = archive.depth + 1 if archive else 0
        self._expansion: _Expansion = archive._expansion if archive else _Expansion(file)
        count = self._expansion.count
        self._content = (
            _UpToDamage(_read_some(file), partial(count, 2 * self.depth))
            if archive
            else _Filled(file.read)
        )
        self.stream = io.BufferedReader(self._content, HEAD_BYTES)
        self.compressed = False
        for magic, decompress in _DECOMPRESSORS.items():
            if re.match(magic, self.stream.peek()):
                self._content = _UpToDamage(
                    decompress(self.stream).read1, partial(count, 2 * self.depth + 1)
                )
                self.stream = io.BufferedReader(self._content, HEAD_BYTES)
                self.compressed = True
                break
        self.head = self.stream.peek()

    @property
    def damage(self) -> str | None:
        """Why `stream` ends before the content does, once that is known."""
        return self._content.damage

    @property
    def suffix(self) -> str:
        """The suffix that tells the format: `.csv` for `posts.CSV.gz`."""
        path = PurePosixPath(self.name.lower())
        return (path.with_suffix("") if path.suffix in COMPRESSED_SUFFIXES else path).suffix

    @cached_property
    def opening(self) -> str:
        """The first few kilobytes, decoded well enough to know a format by its ASCII."""
        return self.head[:_OPENING_BYTES].decode(json.detect_encoding(self.head), "replace")

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The content for a format that is read from its end. If packed, it is copied to disk."""
        if not self.compressed and not self.depth:
            yield self.file
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self.stream, copy)
            copy.seek(0)
            yield copy

    @property
    def encoding(self) -> str | None:
        """That of the whole file, or None if each line has to go through `as_utf8`."""
        return self.options.encoding or ("utf_16" if self._head_encoding == "utf_16" else None)

    def as_utf8(self, line: bytes) -> bytes:
        """A line that is UTF-8 is never read as anything else, whatever the others hold."""
        if is_utf8(line):
            return line
        found = find_encoding(line) if self._head_is_ascii else self._head_encoding
        return from_western(line) if found == WESTERN else line

    @cached_property
    def head_text(self) -> str:
        head = self.head
        if not self.encoding and not is_utf8(head):
            head = b"".join(map(self.as_utf8, head.splitlines(keepends=True)))
        return head.decode(self.encoding or "utf-8", "replace").removeprefix("\ufeff")

    @cached_property
    def _head_encoding(self) -> str | None:
        may_end_in_half_a_character = len(self.head) == HEAD_BYTES or self.damage
        if may_end_in_half_a_character and b"\0" not in self.head:
            return find_encoding(self.head.rstrip(_NON_ASCII))
        return find_encoding(self.head)

    @cached_property
    def _head_is_ascii(self) -> bool:
        return self.head.rstrip(_NON_ASCII).isascii()

    def damaged(self) -> Batch:
        """For a reader that `damage` leaves with nothing to go on."""
        fault = set_aside(self.name, Place(0), Reason.DAMAGED_FILE, self.damage or "", self.head)
        return Batch(self.name, set_aside=[fault])


def _read_some(file: IO[bytes]) -> Callable[[int], bytes]:
    """A zip's `read` would drop the bytes that came before a fault."""
    return file.read1 if isinstance(file, zipfile.ZipExtFile) else file.read


class _Expansion:
    """How far a stored file has grown at each layer of packing, all its members together."""

    def __init__(self, stored: IO[bytes]) -> None:
        self._stored = stored
        self._sizes: Counter[int] = Counter()

    def count(self, layer: int, size: int) -> None:
        self._sizes[layer] += size
        if self._sizes[layer] > MAX_EXPANSION * max(self._stored.tell(), HEAD_BYTES // 2):
            raise EOFError(f"it expands past the limit of {MAX_EXPANSION} times its size")


class _Filled(io.RawIOBase):
    """Fills each read to the brim, so that one `peek` sees a whole head."""

    damage: str | None = None

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        filled = 0
        while filled < len(buffer) and (data := self._next(len(buffer) - filled)):
            buffer[filled : filled + len(data)] = data
            filled += len(data)
        return filled

    def _next(self, size: int) -> bytes:
        return self._read(size)


class _UpToDamage(_Filled):
    """Ends where decompression fails, and keeps all that came before."""

    def __init__(self, read: Callable[[int], bytes], count: Callable[[int], None]) -> None:
        super().__init__(read)
        self._count = count

    def _next(self, size: int) -> bytes:
        try:
            data = b"" if self.damage else self._read(min(size, 1 << 16))
            self._count(len(data))
            return data
        except _DAMAGE as error:
            self.damage = self.damage or str(error) or "it ends too soon"
        except OSError as error:
            # bz2 has no error class of its own. A failing disk or network is not damage.
            if str(error) != "Invalid data stream":
                raise
            self.damage = str(error)
        return b""
