"""An open file as a reader sees it: decompressed, with its first bytes to hand."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

from charset_normalizer import from_bytes

from kpe_spark.formats.batch import Batch, Place, Reason, set_aside
from kpe_spark.formats.options import ReadOptions

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEAD_BYTES = 1 << 20
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd")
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
    ) -> None:
        self.name, self.file, self.options, self.span, self.named = name, file, options, span, named
        self._content = _Filled(file.read)
        self.stream = io.BufferedReader(self._content, HEAD_BYTES)
        self.compressed = False
        for magic, decompress in _DECOMPRESSORS.items():
            if re.match(magic, self.stream.peek()):
                self._content = _UpToDamage(decompress(self.stream).read1)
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
    def encoding(self) -> str:
        """If none fits it is UTF-8, under which the lines that are not get set aside."""
        if self.options.encoding:
            return self.options.encoding
        sample = self.head
        if len(sample) == HEAD_BYTES or self.damage:
            sample = sample.rstrip(_NON_ASCII)  # it may end in half a character
        for candidates in (["utf_8"], ["utf_16", "cp1252"]):
            if match := from_bytes(sample, cp_isolation=candidates).best():
                return match.encoding
        return "utf-8"

    def damaged(self) -> Batch:
        """For a reader that `damage` leaves with nothing to go on."""
        fault = set_aside(self.name, Place(0), Reason.DAMAGED_FILE, self.damage or "", self.head)
        return Batch(self.name, set_aside=[fault])

    def head_text(self, encoding: str) -> str:
        return self.head.decode(encoding, "replace").removeprefix("\ufeff")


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

    def _next(self, size: int) -> bytes:
        try:
            return b"" if self.damage else self._read(min(size, 1 << 16))
        except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            self.damage = str(error)
        except OSError as error:
            # bz2 has no error class of its own. A failing disk or network is not damage.
            if str(error) != "Invalid data stream":
                raise
            self.damage = str(error)
        return b""
