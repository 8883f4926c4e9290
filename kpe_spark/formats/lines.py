"""A text file as blocks of whole UTF-8 lines, each with its place."""

import codecs
import io
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import IO, NamedTuple, TypeVar

from kpe_spark.errors import KpeError
from kpe_spark.formats.batch import (
    BATCH_BYTES,
    BATCH_ROWS,
    MAX_RAW_BYTES,
    MAX_RECORD_BYTES,
    Batch,
    Place,
    Reason,
    SetAside,
    set_aside,
)
from kpe_spark.formats.encodings import is_utf8
from kpe_spark.formats.source import Source

Row = TypeVar("Row")

_LONG_BLANK_BYTES = 1 << 19


class Unreadable(Exception):
    """Why one line is set aside."""

    def __init__(self, reason: Reason, detail: str) -> None:
        self.reason, self.detail = reason, detail


def wrong_encoding(error: UnicodeError) -> Unreadable:
    return Unreadable(Reason.WRONG_ENCODING, f"{error}; name the file's encoding with --encoding")


class Lines(NamedTuple):
    """Lines with their ends. They have no `numbers` when reading began in mid-file."""

    lines: list[bytes]
    positions: list[int]
    numbers: Sequence[int] | None

    def place(self, index: int) -> Place:
        return Place(self.positions[index], self.numbers[index] if self.numbers else None)


def read_lines(
    source: Source, encoding: str | None, split: bool = True
) -> Iterator[Lines | SetAside]:
    """The lines that start in the source's span, and what cannot be given as a line.

    A file that cannot be entered in the middle belongs wholly to the span that starts it.
    `encoding` is as `Source.encoding` gives it.
    """
    start, end = source.span
    if source.compressed or codecs.lookup(encoding or "utf-8").name != "utf-8" or not split:
        if start:
            return
        end = 1 << 63
    if start:
        # From one byte early, the first line is the rest of one that the span before has read.
        source.file.seek(start - 1)
    chunks = utf8_chunks(source.file if start else source.stream, encoding or "utf-8")

    position, number = max(start - 1, 0), 1
    line_end = b"\r" if _ends_lines_with_cr(source.head) else b"\n"
    for block, length in _blocks(chunks, line_end):
        place = Place(position, None if start else number)
        if position >= end:
            return
        if length > len(block):
            if position >= start:
                detail = f"a line of {length:,} bytes; the limit is {MAX_RECORD_BYTES:,}"
                yield set_aside(source.name, place, Reason.TOO_LONG, detail, block)
            position, number = position + length, number + 1
            continue
        if source.damage and not block.endswith(line_end):
            yield set_aside(source.name, place, Reason.DAMAGED_FILE, source.damage, block)
            return
        if length > _LONG_BLANK_BYTES and block.isspace():  # too slow a line at a time
            position, number = position + length, number + block.count(line_end)
            continue
        lines = io.BytesIO(block).readlines() if line_end == b"\n" else block.splitlines(True)
        positions = list(accumulate(map(len, lines), initial=position))
        if position == 0:
            lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
        if not encoding and not is_utf8(block):
            lines = list(map(source.as_utf8, lines))
        first, last = bisect_left(positions, start), min(bisect_left(positions, end), len(lines))
        for index in range(first, last, BATCH_ROWS):
            rows = slice(index, min(index + BATCH_ROWS, last))
            numbers = None if start else range(number + rows.start, number + rows.stop)
            yield Lines(lines[rows], positions[rows], numbers)
        position, number = positions[-1], number + len(lines)
    if source.damage:
        yield set_aside(source.name, Place(position, number), Reason.DAMAGED_FILE, source.damage)


def utf8_chunks(stream: IO[bytes], encoding: str) -> Iterator[bytes]:
    chunks = iter(lambda: stream.read(BATCH_BYTES), b"")
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig", "ascii"):
        return chunks
    return _transcoded(chunks, encoding)


def _transcoded(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    try:
        yield from (text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))
    except UnicodeError as error:
        raise KpeError(f"the input is not {encoding}: {error}. Check --encoding.") from None


def parse_lines(
    file: str,
    block: Lines | SetAside,
    parse_all: Callable[[list[bytes]], list[Row] | None],
    parse_one: Callable[[bytes], Row],
) -> tuple[list[Row], Batch]:
    """One row a line, and a batch with the rows' places and what was set aside.

    `parse_all` is the fast way. When it gives None, blank lines are passed over and the others go
    through `parse_one`, which raises `Unreadable` for a broken one.
    """
    if isinstance(block, SetAside):
        return [], Batch(file, set_aside=[block])
    if (all_rows := parse_all(block.lines)) is not None:
        return all_rows, Batch(file, positions=block.positions, lines=block.numbers)
    rows, kept, faults = [], [], []
    for index, line in enumerate(block.lines):
        try:
            if line.strip():
                rows.append(parse_one(line))
                kept.append(index)
        except Unreadable as fault:
            raw = line.rstrip(b"\r\n")
            faults.append(set_aside(file, block.place(index), fault.reason, fault.detail, raw))
    positions = [block.positions[index] for index in kept]
    numbers = [block.numbers[index] for index in kept] if block.numbers else None
    return rows, Batch(file, positions=positions, lines=numbers, set_aside=faults)


def _ends_lines_with_cr(head: bytes) -> bool:
    return b"\n" not in head and b"\r" in head[:-1]


def _blocks(chunks: Iterator[bytes], line_end: bytes) -> Iterator[tuple[bytes, int]]:
    """Runs of whole lines, then any unfinished one, each with its length in the file.

    A line past the limit comes alone and shortened, so that it is never held whole.
    """
    unfinished, length = bytearray(), 0
    for chunk in chunks:
        first_end = chunk.find(line_end) + 1
        if length + (first_end or len(chunk)) > MAX_RECORD_BYTES:
            del unfinished[MAX_RAW_BYTES:]
            length += first_end or len(chunk)
            if not first_end:
                continue
            yield bytes(unfinished), length
            unfinished, length, chunk = bytearray(), 0, chunk[first_end:]
        if last_end := chunk.rfind(line_end) + 1:
            yield bytes(unfinished) + chunk[:last_end], length + last_end
            unfinished, length = bytearray(), 0
        unfinished += chunk[last_end:]
        length += len(chunk) - last_end
    if length:
        yield bytes(unfinished), length
