"""Small tables that are not documents, such as a lexicon, through the readers of documents.

A table with a row missing would give wrong figures, so any fault refuses the whole file.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.errors import KpeError, NoTextColumn
from kpe_spark.formats.batch import Batch, Reason, SetAside
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.names import plain
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.reading import read_file

_NO_NUMBER = pa.array(["", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"])
_CONVENTIONS = [(",", "."), (".", ",")]  # the sign that groups thousands, and the decimal sign
_NUMBER = (
    r"^([1-9]\d{{0,2}}([{0}'\p{{Zs}}]\d{{3}})+([{1}]\d+)?|(\d+[{1}]?\d*|[{1}]\d+)(e[+-]?\d+)?)$"
)


class WrongTable(KpeError):
    """The file is whole, but is not the kind of table that was asked for."""


class TableKind(NamedTuple):
    """`headings` gives the plain names that each column may have. The first finds the header."""

    name: str
    option: str
    headings: Mapping[str, Sequence[str]]
    required: Sequence[str]


class Table(NamedTuple):
    """One file's columns as text, or as numbers where the file has types."""

    file: str
    columns: pa.Table
    lines: np.ndarray

    def fault(self, row: int, problem: str) -> KpeError:
        return KpeError(f"{self.file}, line {self.lines[row]}: {problem}")

    def text(self, name: str) -> pa.Array:
        cells = self.columns[name].combine_chunks().cast(pa.string())
        return pc.utf8_trim_whitespace(cells).fill_null("")

    def numbers(self, name: str, whole: bool = False) -> np.ndarray:
        """Numbers from 0 up, with a decimal point or comma. A cell with none gives NaN."""
        cells = pc.utf8_lower(self.text(name))
        cells = pc.if_else(pc.is_in(cells, _NO_NUMBER), None, cells)
        readings, misfits = [], []
        is_typed = self.columns[name].type != pa.string()
        for group, point in _CONVENTIONS[: 1 if is_typed else None]:
            fits = pc.match_substring_regex(cells, _NUMBER.format(group, point))
            digits = pc.replace_substring_regex(
                pc.if_else(fits, cells, None), rf"[^\de+{point}-]", ""
            )
            values = pc.replace_substring(digits, point, ".").cast(pa.float64())
            values = values.to_numpy(zero_copy_only=False)
            wrong = ~fits.fill_null(True).to_numpy(zero_copy_only=False) | np.isinf(values)
            misfits.append(np.flatnonzero(wrong | (whole & (values > np.floor(values)))))
            if not len(misfits[-1]):
                readings.append(values)
        if not readings:
            row = min(misfits, key=len)[0]
            wanted = "a whole number" if whole else "a number"
            raise self.fault(row, f"the {name} {cells[row].as_py()!r} is not {wanted} from 0 up.")
        # 5,000 is five thousand in a column of counts; 5.125 is a fraction among fractions.
        gaps = readings[-1] - readings[0]
        differing = np.flatnonzero((gaps if whole else np.abs(gaps)) > 0)
        if len(differing) and not pc.all(pc.match_substring_regex(cells, r"\.|^0$")).as_py():
            raise self.fault(
                differing[0],
                f"the {name} {cells[differing[0]].as_py()!r} may be thousands or a fraction. "
                "Save the numbers with no thousands separator, or with four decimals.",
            )
        return readings[0]


def read_tables(
    file: InputFile, kind: TableKind, chosen: Mapping[str, str] = {}, encoding: str | None = None
) -> Iterator[Table]:
    """The file's table, or an archive's tables. `chosen` holds the headings that the user named."""
    if unknown := chosen.keys() - kind.headings.keys():
        raise KpeError(f"{kind.option} cannot name {min(unknown)}: a {kind.name} has none.")
    first = next(iter(kind.headings))
    fields = (chosen[first],) if first in chosen else tuple(kind.headings[first])
    batches = _whole_batches(file, kind, ReadOptions(fields=fields, encoding=encoding))
    is_empty = True
    for name, grouped in groupby(batches, lambda batch: batch.file):
        parts = list(grouped)
        columns = _chosen_columns(name, parts, kind, chosen)
        lines = [part.lines or np.add(part.positions, 1) for part in parts]
        table = Table(name, columns, np.concatenate(lines))
        if not parts[-1].records.columns[-1][-1].is_valid and _ends_within_a_cell(file):
            raise table.fault(-1, "the file is cut short, in the middle of this row.")
        is_empty = False
        yield table
    if is_empty:
        raise WrongTable(f"{file.location} is not a {kind.name}: it has no rows.")


def unreadable(fault: SetAside) -> KpeError:
    place = f", line {fault.line}" if fault.line else ""
    return KpeError(f"{fault.file}{place}: {fault.reason} ({fault.detail}).")


def _whole_batches(file: InputFile, kind: TableKind, options: ReadOptions) -> Iterator[Batch]:
    try:
        for batch in read_file(file, options):
            for fault in batch.set_aside:
                if fault.reason == Reason.UNKNOWN_FORMAT:
                    raise WrongTable(f"{fault.file} is not a {kind.name}, nor any table.")
                raise unreadable(fault)
            if len(batch.records):
                yield batch
    except NoTextColumn as error:
        raise _lacking(str(file.location), kind, next(iter(kind.headings)), error.names) from None


def _chosen_columns(
    file: str, parts: list[Batch], kind: TableKind, chosen: Mapping[str, str]
) -> pa.Table:
    names = list(dict.fromkeys(name for part in parts for name in part.records.schema.names))
    columns = {}
    for column, headings in kind.headings.items():
        wanted = [plain(chosen[column])] if column in chosen else headings
        matches = [name for name in names if plain(name) in wanted]
        if len(matches) > 1 and chosen.get(column) not in matches:
            raise KpeError(
                f"{file} has more than one possible {column} column: {', '.join(matches)}.\n"
                f"Name the one to use: {kind.option} {column}={matches[0]}"
            )
        if matches:
            name = matches[0] if len(matches) == 1 else chosen[column]
            columns[column] = _joined(file, parts, name)
        elif column in kind.required or column in chosen:
            raise _lacking(file, kind, column, names)
    return pa.table(columns)


def _joined(file: str, parts: list[Batch], name: str) -> pa.ChunkedArray:
    arrays = [
        records[name] if name in records.schema.names else pa.nulls(len(records))
        for records in (part.records for part in parts)
    ]
    if any(pa.types.is_nested(array.type) for array in arrays):
        raise WrongTable(f"{file} has lists or objects in its {name} column.")
    is_numeric = all(pa.types.is_floating(array.type) for array in arrays)
    return pa.chunked_array([it.cast(pa.float64() if is_numeric else pa.string()) for it in arrays])


def _lacking(file: str, kind: TableKind, column: str, names: Sequence[str]) -> WrongTable:
    has = re.sub(r"[\x00-\x1f]", "?", ", ".join(names)[:300])
    return WrongTable(
        f"{file} is not a {kind.name}: it has no {column} column. It has: {has}.\n"
        f"If one of them is that column, name it: {kind.option} {column}=NAME"
    )


def _ends_within_a_cell(file: InputFile) -> bool:
    """The reader pads a short row, which a line end or a separator shows to be whole."""
    if not file.location.name.lower().endswith((".csv", ".tsv", ".txt")):
        return False
    with file.location.open() as stored:
        stored.seek(max(0, stored.size() - 2))
        return stored.read().strip(b"\0")[-1:] not in b'\r\n,;\t|" '
