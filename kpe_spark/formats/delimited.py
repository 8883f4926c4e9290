"""CSV and TSV, as people and spreadsheets save them."""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from kpe_spark.errors import KpeError
from kpe_spark.formats.batch import (
    BATCH_BYTES,
    BATCH_ROWS,
    MAX_COLUMNS,
    MAX_RECORD_BYTES,
    Batch,
    Place,
    Reason,
    SetAside,
    set_aside,
)
from kpe_spark.formats.lines import Lines, read_lines, wrong_encoding
from kpe_spark.formats.names import find_fields, no_text_column, plain, text_names
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.records import RecordBuilder
from kpe_spark.formats.source import Source
from kpe_spark.record import RECORD_SCHEMA

# What a spreadsheet would run, after any apostrophes. Writing adds one; reading takes it off.
FORMULA = re.compile(r"'*[=+\-@\t\r]")

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 30
_KNOWN_NAMES = {*RECORD_SCHEMA.names, *text_names(ReadOptions())}


class Header(NamedTuple):
    separator: str
    padded: bool  # a space follows each separator
    names: list[str]
    last_line: int
    fitting_rows: float  # the share of the next rows that are as wide
    spare_cells: int = 0  # how many more than the names a row may have


Blocks = Iterator[tuple[list[list[str]], Batch]]


def recognises(source: Source) -> bool:
    if source.suffix in (".csv", ".tsv"):
        return True
    header = find_header(source, text_names(source.options))
    if not header or len(header.names) < 2 or header.fitting_rows <= 0.8:
        return False
    # "Please call, text, or write" is a line of prose.
    return _names_fields(header.names) or (header.last_line == 1 and not header.padded)


def read(source: Source) -> Iterator[Batch]:
    if source.span.start:
        return  # a line break may lie inside quotes, so the file cannot be entered in the middle
    header = find_header(source, text_names(source.options))
    if not header:
        if not source.damage:
            raise no_text_column(source.name, _first_row(source))
        yield source.damaged()
        return
    yield from to_batches(source, header.names, read_rows(source, header))


def to_batches(source: Source, headings: list[str], blocks: Blocks) -> Iterator[Batch]:
    """A block's rows are equally wide, and at least as wide as the headings."""
    builder = RecordBuilder(source, find_fields(source.name, headings, source.options))
    is_ours = "keyphrases" in headings or "lexicon_version" in headings
    for rows, places in blocks:
        cells = list(zip(*rows, strict=True)) or [()] * len(headings)
        header = headings + [""] * (len(cells) - len(headings))
        # Spreadsheets save the empty columns beside a table too.
        used = [index for index, name in enumerate(header) if name or any(cells[index])]
        names = [header[index] or f"column_{index + 1}" for index in used]
        columns = [[cell or None for cell in cells[index]] for index in used]
        if is_ours:
            names = [_unguarded(name) for name in names]
            columns = [[cell and _unguarded(cell) for cell in column] for column in columns]
        yield builder.from_columns(names, columns, places._replace(has_all_columns=True))


def find_header(source: Source, wanted: Collection[str]) -> Header | None:
    """The row that names a wanted column, under the separator that best fits the rows below."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    lines = io.StringIO(source.head_text, newline="").readlines()
    headers = []
    for separator in _SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = [(row, reader.line_num) for row in islice(reader, _SAMPLE_ROWS) if any(row)]
        for index, (row, line) in enumerate(rows):
            named = any(len(cell) < 200 and plain(cell) in wanted for cell in row)
            if named and (_names_fields(row) or _are_titles([it for it, _ in rows[:index]], row)):
                fits = [len(below) == len(row) for below, _ in rows[index + 1 :]]
                names = [cell.strip().strip('"') for cell in row]
                padded = lines[line - 1].count(f"{separator} ") == len(row) - 1 > 0
                headers.append(Header(separator, padded, names, line, sum(fits) / (len(fits) or 1)))
                if len(row) > 1:
                    break
    first_line = min((header.last_line for header in headers), default=0)
    headers = [it for it in headers if it.last_line == first_line or it.fitting_rows > 0.8]
    best = max(headers, key=lambda it: (len(it.names) > 1, it.fitting_rows), default=None)
    if best and len(best.names) > MAX_COLUMNS:
        raise KpeError(
            f"{source.name} has {len(best.names):,} columns. The limit is {MAX_COLUMNS:,}."
        )
    return best


def _names_fields(row: list[str]) -> bool:
    """Whether several cells are names that we know, which is no accident."""
    return len({plain(cell[:200]) for cell in row} & _KNOWN_NAMES) > 1


def _are_titles(above: list[list[str]], row: list[str]) -> bool:
    """Whether the rows above may be passed over. If not, `row` is data with a cell like "text"."""
    as_wide = sum(sum(map(bool, cells)) >= sum(map(bool, row)) for cells in above)
    if len(row) == 1:
        return as_wide <= 2
    return as_wide == 0 or (as_wide == 1 and not any(cell.strip().isdigit() for cell in row))


def read_entries(
    source: Source, header: Header
) -> Iterator[tuple[list[str], Place, bytes] | SetAside]:
    """The rows one by one, for `converting.convert_entries`."""
    return to_entries(read_rows(source, header), header.separator)


def to_entries(
    blocks: Blocks, separator: str = ","
) -> Iterator[tuple[list[str], Place, bytes] | SetAside]:
    for rows, places in blocks:
        yield from places.set_aside
        for index, row in enumerate(rows):
            yield row, places.place(index), separator.join(row).encode()


def read_rows(source: Source, header: Header) -> Blocks:
    """Rows as wide as the header, and a batch with their places and the broken rows."""
    feed = _LineFeed(source, header)
    reader = _reader(feed, header)
    is_finished = False
    while not is_finished:
        rows: list[list[str]] = []
        positions: list[int] = []
        numbers: list[int] = []
        while not rows or (len(rows) < BATCH_ROWS and positions[-1] - positions[0] < BATCH_BYTES):
            feed.take_regular_rows(rows, positions, numbers)
            feed.taken.clear()
            try:
                row = _next_row(reader, feed, header)
            except StopIteration:
                is_finished = True
                break
            place = feed.taken[0][0]
            if row is None:
                detail = f"it does not split into the header's {len(header.names)} columns"
                raw = "".join(line for _, line in feed.taken).rstrip("\r\n").encode()
                feed.faults.append(set_aside(source.name, place, Reason.BROKEN_ROW, detail, raw))
                if len(feed.faults) >= BATCH_ROWS:
                    break
            elif _is_data(row, header):
                rows.append(row)
                positions.append(place.position)
                numbers.append(place.line or 0)
        yield rows, Batch(source.name, positions=positions, lines=numbers, set_aside=feed.faults)
        feed.faults = []


def _reader(lines: Iterable[str], header: Header) -> Any:
    return csv.reader(
        lines, delimiter=header.separator, skipinitialspace=header.padded, strict=True
    )


def _is_data(row: list[str], header: Header) -> bool:
    return any(map(str.strip, row)) and row != header.names


class _LineFeed:
    """The lines below the header, for `csv.reader`. Those of the current row can be put back."""

    def __init__(self, source: Source, header: Header) -> None:
        self.taken: list[tuple[Place, str]] = []
        self.faults: list[SetAside] = []
        self._file, self._header = source.name, header
        self._waiting: deque[tuple[Place, str]] = deque()
        self._blocks = read_lines(source, source.encoding, split=False)
        self._block, self._index = Lines([], [], None), 0

    def __iter__(self) -> "_LineFeed":
        return self

    def __next__(self) -> str:
        self.taken.append(self._waiting.popleft() if self._waiting else self._next_line())
        return self.taken[-1][1]

    def put_back_all_but_first(self) -> None:
        self._waiting.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]

    def take_regular_rows(
        self, rows: list[list[str]], positions: list[int], numbers: list[int]
    ) -> None:
        """The fast way: adds the block's rows up to the first that needs a closer look."""
        block, first, width = self._block, self._index, len(self._header.names)
        if self._waiting or not block.numbers:
            return
        lines = map(block.lines.__getitem__, range(first, len(block.lines)))
        reader = _reader(map(bytes.decode, lines), self._header)
        with suppress(csv.Error, UnicodeDecodeError):
            for row in reader:
                if row and len(row) != width:
                    return
                if _is_data(row, self._header):
                    rows.append(row)
                    positions.append(block.positions[self._index])
                    numbers.append(block.numbers[self._index])
                self._index = first + reader.line_num

    def _next_line(self) -> tuple[Place, str]:
        while True:
            while self._index == len(self._block.lines):
                if isinstance(block := next(self._blocks), SetAside):
                    self.faults.append(block)
                else:
                    self._block, self._index = block, 0
            place, line = self._block.place(self._index), self._block.lines[self._index]
            self._index += 1
            try:
                if (place.line or 0) > self._header.last_line:
                    return place, line.decode()
            except UnicodeDecodeError as error:
                why = wrong_encoding(error)
                self.faults.append(set_aside(self._file, place, why.reason, why.detail, line))


def _fitted(row: list[str], header: Header, lines: int) -> list[str] | None:
    """Some programs leave out empty cells at the end of a row, and some add them."""
    width = len(header.names)
    if width <= len(row) <= width + header.spare_cells:
        return row
    if any(row[width:]) or (lines > 1 and len(row) < width - 1):
        return None
    return row[:width] + [""] * (width - len(row))


def _next_row(reader: Iterator[list[str]], feed: _LineFeed, header: Header) -> list[str] | None:
    """None if the lines now in `feed.taken` make no row."""
    try:
        cells = next(reader)
    except csv.Error:
        cells = None
    if cells is not None and (row := _fitted(cells, header, len(feed.taken))):
        return row
    # Take quotes as plain characters, so that a stray one cannot swallow the rows below it.
    line = feed.taken[0][1].rstrip("\r\n")
    row = line.split(header.separator) if len(header.names) > 1 else [line]
    width = len(header.names)
    fits = len(row) >= width and not any(row[width:])
    if fits or cells is None:
        feed.put_back_all_but_first()
    return row[:width] if fits else None


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _first_row(source: Source) -> list[str]:
    lines = source.head_text.splitlines()[:_SAMPLE_ROWS]
    first = next((line for line in lines if line.strip()), "")[:2000]
    row = next(csv.reader([first], delimiter=max(_SEPARATORS, key=first.count)), [])
    return [cell.strip() for cell in row] or [""]
