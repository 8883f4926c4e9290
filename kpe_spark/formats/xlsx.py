"""Excel workbooks, read as the CSV that each sheet would be saved as."""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from datetime import date, time
from itertools import chain, islice
from typing import IO, Any

from kpe_spark.formats import delimited
from kpe_spark.formats.batch import (
    BATCH_BYTES,
    BATCH_ROWS,
    MAX_COLUMNS,
    MAX_EXPANSION,
    Batch,
    Reason,
    refused,
    skipped,
)
from kpe_spark.formats.names import no_text_column, plain, text_names
from kpe_spark.formats.papers import web_of_science
from kpe_spark.formats.source import HEAD_BYTES, Source
from kpe_spark.formats.zip import is_office_document

MAX_SHARED_TEXT_BYTES = 512 << 20  # a workbook keeps its texts in one list, which is held whole

_MOST_ROWS = 1 << 20  # Excel's own limit
_TITLE_ROWS = 30
_ESCAPED_CONTROL = re.compile(r"_x(00[01][\dA-F])_")

Rows = Iterator[tuple[int, list[str]]]


class _Damaged(Exception):
    pass


def recognises(source: Source) -> bool:
    return is_office_document(source) and (source.suffix == ".xlsx" or b"xl/" in source.head)


def read(source: Source) -> Iterator[Batch]:
    if source.span.start:
        return
    with source.seekable() as file:
        try:
            yield from _read_sheets(source, _open(file))
        except _Damaged as error:
            yield refused(source.name, Reason.DAMAGED_FILE, source.damage or str(error))


def _open(file: IO[bytes]) -> Any:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
    try:
        parts = zipfile.ZipFile(file).infolist()
        if any(
            it.file_size > MAX_EXPANSION * max(it.compress_size, HEAD_BYTES // 2) for it in parts
        ):
            raise ValueError(f"it expands past the limit of {MAX_EXPANSION} times its size")
        if any("sharedS" in it.filename and it.file_size > MAX_SHARED_TEXT_BYTES for it in parts):
            raise ValueError(f"it has over {MAX_SHARED_TEXT_BYTES >> 20} MiB of text; save as CSV")
        return openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    except Exception as error:  # openpyxl has no error class of its own
        raise _Damaged(error) from None


def _read_sheets(source: Source, workbook: Any) -> Iterator[Batch]:
    wanted, without_text, has_text = text_names(source.options), [], False
    for sheet in workbook.worksheets:
        rows = _rows(sheet)
        top = list(islice(rows, _TITLE_ROWS))
        if (index := _header_index([row for _, row in top], wanted)) is not None:
            names = [cell.strip() for cell in top[index][1]]
            blocks = _blocks(source, names, chain(top[index + 1 :], rows))
            if not source.options.format and web_of_science.has_long_headings(source, names):
                yield from web_of_science.read_table(source, names, blocks)
            else:
                yield from delimited.to_batches(source, names, blocks)
            has_text = True
        elif top:
            without_text.append((sheet.title, max((row for _, row in top), key=len)))
    if without_text and not has_text:
        raise no_text_column(source.name, without_text[0][1])
    for title, _ in without_text:
        yield skipped(f"{source.name}/{title}", "a sheet with no text column")


def _header_index(rows: list[list[str]], wanted: Collection[str]) -> int | None:
    """A lone cell such as "Tweet" is the table's title, if a wider row names a text column too."""
    found = [i for i, row in enumerate(rows) if any(plain(cell[:200]) in wanted for cell in row)]
    wide = [index for index in found if sum(map(bool, rows[index])) > 1]
    return next(iter(wide or found), None)


def _blocks(source: Source, names: list[str], rows: Rows) -> delimited.Blocks:
    block: dict[int, list[str]] = {}
    size, damage = 0, None

    def finished() -> tuple[list[list[str]], Batch]:
        width = max(map(len, [names, *block.values()]))
        padded = [row + [""] * (width - len(row)) for row in block.values()]
        return padded, Batch(source.name, positions=list(block), lines=list(block))

    try:
        for number, row in rows:
            if len(row) > MAX_COLUMNS:
                raise _Damaged(f"row {number} is past the limit of {MAX_COLUMNS:,} columns")
            if row != names:
                block[number] = row
                size += sum(map(len, row)) + len(row)
            if len(block) == BATCH_ROWS or size > BATCH_BYTES:
                yield finished()
                block, size = {}, 0
    except _Damaged as error:
        damage = error
    yield finished()
    if damage:
        raise damage


def _rows(sheet: Any) -> Rows:
    """The rows that hold anything, with their numbers, up to their last filled cell."""
    try:
        sheet.reset_dimensions()  # some programs state them wrongly
        for number, cells in enumerate(islice(sheet.iter_rows(), _MOST_ROWS), 1):
            row = list(map(_text, cells))
            while row and not row[-1].strip():
                row.pop()
            if row:
                yield number, row
    except Exception as error:
        raise _Damaged(error) from None


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda it: chr(int(it[1], 16)), value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        # A format such as 00000 is how a spreadsheet keeps an id's leading zeros.
        zeros = 0 if cell.number_format.strip("0") else len(cell.number_format)
        return str(int(value)).zfill(zeros)
    return "" if value is None else str(value)
