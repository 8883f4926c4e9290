"""Looking through a file that may still be changing: what is its content, and how much is whole?"""

import codecs
import copy
import io
from collections.abc import Sequence
from enum import IntEnum
from typing import IO, NamedTuple

import msgspec
import numpy as np
from xxhash import xxh3_64, xxh3_64_intdigest

from kpe_spark.errors import KpeError
from kpe_spark.formats import delimited, json_lines, plain_text
from kpe_spark.formats.batch import BATCH_BYTES, Reason, SetAside
from kpe_spark.formats.json_values import layout, parse_one
from kpe_spark.formats.lines import Lines, Unreadable, read_lines
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.locations import Location
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.reading import archive_of, format_of
from kpe_spark.formats.source import HEAD_BYTES, Source
from kpe_spark.nightly.ledger import DIGEST_BYTES, MARKED_LINES, NOTHING, Content, Ledger
from kpe_spark.nightly.sealing import Changed, sealed
from kpe_spark.nightly.storage import TRAILS, Desk

_HOLE = bytes(4)  # no text begins so, even in UTF-32
_WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Shape(IntEnum):
    UNKNOWN = 0
    JSON_LINES = 1
    TEXT_LINES = 2
    QUOTED_LINES = 3  # a row may span lines
    WHOLE = 4  # Parquet, XML, an archive: it has no tail to add


class Arrival(NamedTuple):
    """A file to look at. One that is `quiet` has gone unwritten for long enough to be finished."""

    file: InputFile
    quiet: bool
    stored: Location  # the file itself, or our copy of one that only Hadoop can reach


class Survey(msgspec.Struct, array_like=True):
    content: Content = NOTHING
    shape: Shape = Shape.UNKNOWN
    ended_lines: Content | None = None  # without the last line, if that has no line end
    unfinished: str | None = None  # what was left for a later run
    is_damaged: bool = False  # so that waiting will not mend it
    fault: str | None = None  # why the file cannot be read at all
    is_skipped: bool = False
    is_wide: bool = False  # UTF-16, whose lines are counted in UTF-8 as the readers count them
    is_enterable: bool = False  # a reader can start at any line
    is_packed: bool = False  # compressed, or behind a hole
    stored_size: int = 0
    seal: int = 0
    twin: Content | None = None  # if the last line has no line end: as it may yet be ended

    def is_in(self, ledger: Ledger) -> bool:
        return ledger.holds(self.content) or bool(self.twin and ledger.holds(self.twin))


def past_hole(source: Source) -> Source:
    """A log that was truncated under its writer goes on at its old length, after zero bytes."""
    if source.head.startswith(_HOLE):
        while (ahead := source.stream.peek()).startswith(b"\0"):
            source.stream.read(len(ahead) - len(ahead.lstrip(b"\0")))
        source.stream = io.BufferedReader(source.stream, HEAD_BYTES)  # type: ignore[arg-type]
        source.head = source.stream.peek()
    return source


def survey_files(
    desk: Desk, options: ReadOptions, arrivals: Sequence[Arrival]
) -> list[Survey | None]:
    """None stands for a file that changed meanwhile. The files' trails go into one file."""
    path = desk.new_path(TRAILS, ".bin")
    surveys: list[Survey | None] = []
    with desk.create(path) as trails:
        for arrival in arrivals:
            try:
                with sealed(arrival.stored) as (stored, size, seal):
                    source = Source(
                        str(arrival.file.location), stored, options, named=arrival.file.named
                    )
                    is_packed = source.compressed or source.head.startswith(_HOLE)
                    survey = _survey(past_hole(source), arrival.quiet, _Trail(trails, path))
                survey.is_packed, survey.stored_size, survey.seal = is_packed, size, seal
                surveys.append(survey)
            except Changed:
                surveys.append(None)
            except (KpeError, PermissionError) as error:
                surveys.append(Survey(fault=str(error)))
    return surveys


class _Trail:
    """Writes one file's trail. A digest is a sum over the lines, each weighted by its number."""

    def __init__(self, sink: IO[bytes], path: str) -> None:
        self._sink, self._path, self._start = sink, path, sink.tell() // DIGEST_BYTES
        self._marks: list[int] = []
        self._digests = np.zeros(1, np.uint64)
        self._lines = 0

    def add(self, lines: list[bytes]) -> None:
        digests = np.fromiter(map(xxh3_64_intdigest, lines), np.uint64, len(lines))
        before, self._lines = self._lines, self._lines + len(lines)
        digests *= 2 * np.arange(before, self._lines, dtype=np.uint64) + 1
        self._digests = np.cumsum(digests) + self._digests[-1]
        marked = [line - before - 1 for line in MARKED_LINES if before < line <= self._lines]
        self._marks = [*self._marks, *self._digests[marked].tolist()]
        self._sink.write(self._digests.astype("<u8").tobytes())

    def with_line(self, line: bytes, size: int) -> Content:
        """What the content would be with one more line. Nothing is written."""
        other = copy.copy(self)
        other._sink = io.BytesIO()
        other.add([line])
        return msgspec.structs.replace(other.content(0, size), trail=None)

    def content(self, index: int, size: int) -> Content:
        """The content up to the line at this index among those last added."""
        lines = self._lines - len(self._digests) + index + 1
        marks = tuple(
            it for it, line in zip(self._marks, MARKED_LINES, strict=False) if line <= lines
        )
        return Content(lines, int(self._digests[index]), size, marks, self._path, self._start)


def _survey(source: Source, quiet: bool, trail: _Trail) -> Survey:
    shape = _shape(source)
    if shape == Shape.UNKNOWN:
        survey = Survey(is_skipped=bool(source.head.strip()) and not source.damage)
    elif shape == Shape.WHOLE:
        digest = xxh3_64()
        while chunk := source.stream.read(BATCH_BYTES):
            digest.update(chunk)
        return Survey(Content(0, digest.intdigest(), 0), shape)
    else:
        survey = _survey_lines(source, shape, quiet, trail)
    if source.damage and "ended before" in source.damage:
        survey.unfinished = "the compressed file is cut off"
    elif source.damage:
        survey.unfinished = f"the rest of the file is damaged: {source.damage}"
        survey.is_damaged = True
    return survey


def _shape(source: Source) -> Shape:
    if not source.head.strip():
        return Shape.UNKNOWN
    if archive_of(source):
        return Shape.WHOLE
    format: object = format_of(source)
    if format is None:
        return Shape.UNKNOWN
    if format is delimited:
        return Shape.QUOTED_LINES
    if format is plain_text:
        return Shape.TEXT_LINES
    # The platforms' formats are JSON lines too, when they are not one document.
    laid_out = layout(source)
    if laid_out.is_lines:
        is_lines = laid_out.is_json or format is json_lines
    else:  # a few posts and then a collector's stack trace are still lines, and may grow
        is_lines = not laid_out.in_envelope and _is_json(source.head.partition(b"\n")[0])
    return Shape.JSON_LINES if is_lines else Shape.WHOLE


def _survey_lines(source: Source, shape: Shape, quiet: bool, trail: _Trail) -> Survey:
    encoding = source.options.encoding or ("utf-16" if source.head[:2] in _WIDE_BOMS else "utf-8")
    survey = Survey(shape=shape, is_wide=encoding.startswith(("utf-16", "utf-32")))
    line_end, quotes = b"\n", 0
    for block in read_lines(source, encoding if survey.is_wide else "utf-8", split=False):
        if isinstance(block, SetAside):
            if block.reason == Reason.TOO_LONG:
                trail.add([block.raw.encode()])
                survey.unfinished = "the last line is past the limit of length"
            continue
        lines, ends = block.lines, _ends(block, source)
        is_finished = quiet or (source.compressed and not source.damage)
        if lines[-1].endswith((b"\n", line_end)) or len(lines) > 1:
            line_end = lines[-1][len(lines[-1].rstrip(b"\r\n")) :][-2:]
        elif _is_json(lines[0]) if shape == Shape.JSON_LINES else is_finished and lines[0].strip():
            # As if it had its line end, so that gaining one makes no new content of it.
            bare, other_end = lines[0].rstrip(b"\r"), b"\r\n" if line_end == b"\n" else b"\n"
            lines, survey.ended_lines = [bare + line_end], survey.content
            survey.twin = trail.with_line(bare + other_end, ends[0])
        else:
            survey.unfinished = "the last line is unfinished" if lines[0].strip() else None
            break
        trail.add(lines)
        last, survey.unfinished = len(lines) - 1, None
        if shape == Shape.QUOTED_LINES and not is_finished:
            counts = quotes + np.cumsum([line.count(b'"') for line in lines])
            quotes, last = int(counts[-1]), _last_closed(counts)
            survey.unfinished = "the last row is unfinished" if quotes % 2 else None
        if last >= 0:
            survey.content = trail.content(last, ends[last])
    if shape == Shape.JSON_LINES and encoding == "utf-8" and b"\0" not in source.head[:4]:
        # The reader is not shown an unfinished line, and without it may see another layout.
        has_same_head = not survey.unfinished or survey.content.size >= HEAD_BYTES
        survey.is_enterable = has_same_head and layout(source).is_lines
    return survey


def _ends(block: Lines, source: Source) -> list[int]:
    is_only_first = block.positions[-1] == 0 and source.head.startswith(codecs.BOM_UTF8)
    end = block.positions[-1] + len(block.lines[-1]) + len(codecs.BOM_UTF8) * is_only_first
    return [*block.positions[1:], end]


def _last_closed(quotes: np.ndarray) -> int:
    """The last line that ends outside quotes, or -1."""
    return int(np.flatnonzero(quotes % 2 == 0).max(initial=-1))


def _is_json(line: bytes) -> bool:
    try:
        parse_one(line)
    except Unreadable:
        return False
    return True
