"""Lists of terms from files, as people and spreadsheets save them."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import fs

from kpe_spark.errors import KpeError, NoTextColumn
from kpe_spark.formats.batch import SetAside
from kpe_spark.formats.lines import read_lines
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.locations import Location, locate
from kpe_spark.formats.names import plain
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.source import Source
from kpe_spark.options import ListOptions, Terms
from kpe_spark.terms.term_list import MOST_BYTES, TermList, TermLists

# Best first. The later ones are too likely as entries to be the header of a lone column.
_PLAIN_HEADINGS = """
    preferred_term preferred_terms preferred_label preferred_name pref_label preflabel term terms
    phrase phrases stop_phrase stop_phrases stop_word stop_words stopword stopwords keyphrase
    keyphrases keyword keywords vocabulary descriptor_name mesh_heading mesh_term product_name name
""".split()
_TERM_HEADINGS = [
    *_PLAIN_HEADINGS,
    *"preferred canonical descriptor heading label concept product word title".split(),
]
_SYNONYM_HEADING = re.compile(
    r"(.+_)?(syn|synonyms?|alias(es)?|variants?|alt|alternatives?|entry_terms?|abbreviations?"
    r"|acronyms?|also_known_as|aka|(alt|alternate|alternative|other)_?(label|name|term)s?)(_?\d+|_s)?"
)
_ID_HEADING = re.compile(r"(.+_)?(id|ui|code|sku|uri)|")
_TYPED_TABLE = re.compile(rb"PAR1|PK\x03\x04|(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*\"")
_JSON = re.compile(r'\s*[\[{]\s*"')
# Read a line at a time, these would give terms that match nothing.
_NOT_TABLES = frozenset(".xml .owl .rdf .ttl .obo .yaml .yml .toml .html .rtf".split())
_NUMBER = re.compile(r"[\d. ]*")
_QUOTED = re.compile(r'"[^"]*"')
# Not the comma of "Neoplasms, Lung" or of "2,4-D".
_BARE_COMMA = re.compile(r"(?<!\d),(?! )|,(?![\d ])")
_SEPARATORS = "\t,;|"
_SAMPLE_LINES = 1000
_TITLE_LINES = 5


def read_lists(options: ListOptions) -> TermLists:
    return TermLists(**{name: _read(name, getattr(options, name)) for name in TermLists._fields})


def _read(option: str, given: Terms | None) -> TermList | None:
    if given is None:
        return None
    name = given if isinstance(given, str) else option
    terms = read_term_list(given) if isinstance(given, str) else TermList.of(option, given)
    if len(terms.wordings):
        return terms
    if option == "vocabulary":
        raise KpeError(f"{name} holds no terms, so no document could have a phrase.")
    return None


def read_term_list(name: str) -> TermList:
    location = locate(name)
    if location.info().type != fs.FileType.File:
        raise KpeError(f"there is no file {name}. Give a file with one term or phrase a line.")
    with location.open() as stored:
        source = Source(name, stored, ReadOptions())
        if source.suffix in _NOT_TABLES:
            raise KpeError(
                f"terms cannot be read from a {source.suffix} file such as {name}. "
                "Save them one a line, or as CSV with the columns term and synonyms."
            )
        is_json = _JSON.match(source.opening)
        if is_json and (listed := _json_list(source)) is not None:
            return TermList.of(name, listed)
        if is_json or _TYPED_TABLE.match(source.head):
            header, rows = _typed_table(location)
        else:
            header, rows = _text_table(source)
    if not header:
        _refuse_numbers(name, rows[:_SAMPLE_LINES].to_pylist())
    return _to_terms(name, header, rows)


def _json_list(source: Source) -> Terms | None:
    """A JSON array of terms, or an object from terms to their synonyms. None for records."""
    content = source.stream.read(MOST_BYTES + 1)
    _check_size(source.name, len(content))
    wrong = KpeError(
        f"{source.name} is not a JSON list of texts, an object from terms to their synonyms, or "
        'records such as {"term": "ferry", "synonyms": ["boat"]}. Save it as one of those.'
    )
    try:
        listed = json.loads(content)
    except (ValueError, RecursionError):
        if source.opening.lstrip().startswith("["):
            raise wrong from None
        return None
    if isinstance(listed, dict):
        names, values = list(listed), list(listed.values())
        column = _term_column(names)
        if column is not None and isinstance(values[column], str):
            return None
        has_columns = column is not None and "synonyms" in map(plain, names)
        if has_columns or any(isinstance(it, dict) for it in values):
            raise wrong  # a table by columns, as pandas saves one
        if column is not None and len(names) == 1:  # {"terms": [...]}
            listed = values[0]
    try:
        return ListOptions(vocabulary=listed).vocabulary
    except ValueError:
        raise wrong from None


def _refuse_numbers(name: str, rows: list[list[str]]) -> None:
    """Ids, counts or pandas' index would be taken for terms or synonyms."""
    columns = list(zip(*rows, strict=False))
    if len(rows) > 1 and len(columns) > 1:
        for column in columns:
            if all(map(_NUMBER.fullmatch, column)) and all(column[1:]):
                raise KpeError(
                    f"{name} has a column of numbers, and no header to say what they are. "
                    "Add one, and name the column of terms: term."
                )


def _to_terms(name: str, header: Sequence[str], table: pa.ListArray) -> TermList:
    """With no header, the first column holds the terms and all the others hold synonyms."""
    cells, row_of = table.flatten(), table.value_parent_indices().to_numpy()
    column_of = np.arange(len(cells)) - table.offsets.to_numpy()[row_of]
    term = _term_column(header) or 0
    if header:
        synonyms = [i for i, heading in enumerate(header) if _is_synonyms(heading)]
        if synonyms and synonyms[-1] == len(header) - 1:  # a row may run on past the header
            synonyms += range(len(header), column_of.max(initial=0) + 1)
        is_read = np.isin(column_of, [term, *synonyms])
        if term or not is_read.all():
            read = np.flatnonzero(is_read)
            read = read[np.argsort(2 * row_of[read] + (column_of[read] != term), kind="stable")]
            cells, row_of, column_of = cells.take(read), row_of[read], column_of[read]
    if _holds(cells, b";"):
        cells = pc.if_else(column_of == term, cells, pc.replace_substring(cells, ";", "|"))
    if _holds(cells, b"\n"):
        cells = pc.replace_substring(cells, "\n", "|")
    if _holds(cells, b"|"):
        parts = pc.split_pattern(cells, "|")
        cells, row_of = parts.flatten(), row_of[parts.value_parent_indices().to_numpy()]
    return TermList.of_rows(name, cells, row_of)


def _holds(cells: pa.StringArray, sign: bytes) -> bool:
    """Far quicker than a pass over the cells that finds nothing."""
    return ord(sign) in np.frombuffer(cells.buffers()[2] or b"", np.uint8)


def _is_synonyms(heading: str) -> bool:
    return bool(_SYNONYM_HEADING.fullmatch(plain(heading[:200])))


def _term_column(row: Sequence[str]) -> int | None:
    """Which column holds the terms, if `row` is a header."""
    names = [plain(cell[:200]) for cell in row]
    for heading in _TERM_HEADINGS if len(row) > 1 else _PLAIN_HEADINGS:
        if heading in names:
            return names.index(heading)
    if any(map(_is_synonyms, row[1:])):
        others = (not (_is_synonyms(name) or _ID_HEADING.fullmatch(name)) for name in names)
        return next((index for index, is_other in enumerate(others) if is_other), 0)
    return None


def _text_table(source: Source) -> tuple[list[str], pa.ListArray]:
    lines = _lines(source)
    found = _find_header(lines[:_TITLE_LINES].to_pylist())
    header, separator, first = found or ([], _separator(source.suffix, lines), 0)
    lines = lines[first:]
    quoted = pc.match_substring(lines, '"').to_numpy(zero_copy_only=False)
    simple = pc.split_pattern(lines.filter(~quoted), separator or "\n")
    try:
        parsed = _parsed(lines.filter(quoted).to_pylist(), separator)
        if len(parsed) < quoted.sum():  # a cell goes on over several lines
            return header, _parsed(lines.to_pylist(), separator)
    except csv.Error:
        # Take quotes as plain characters, so that a stray one cannot swallow the rows below it.
        rows = (line.split(separator) for line in lines.filter(quoted).to_pylist())
        parsed = _table([_unquoted(cell) for cell in row] for row in rows)
    order = np.where(quoted, len(simple) + quoted.cumsum(), (~quoted).cumsum()) - 1
    return header, pa.concat_arrays([simple, parsed]).take(order)


def _parsed(lines: list[str], separator: str) -> pa.ListArray:
    if not separator:
        return _table([_unquoted(line.strip())] for line in lines)
    rows = csv.reader(
        (f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    return _table(rows)


def _table(rows: Iterable[list[str]]) -> pa.ListArray:
    """A row at a time: held all at once, the lists would keep the garbage collector busy."""
    cells: list[str] = []
    offsets = [0]
    for row in rows:
        cells += row
        offsets.append(len(cells))
    return pa.ListArray.from_arrays(offsets, pa.array(cells, pa.string()))


def _lines(source: Source) -> pa.StringArray:
    """Without blank lines and comments. `#tag` is a hashtag, and `# note` a comment."""
    parts = [pa.array([], pa.string())]
    for block in read_lines(source, source.encoding, split=False):
        if isinstance(block, SetAside):
            raise KpeError(f"{source.name} cannot be read: {block.reason} ({block.detail}).")
        _check_size(source.name, block.positions[-1])
        try:
            lines = pc.ascii_rtrim(pa.array(block.lines, pa.binary()).cast(pa.string()), "\r\n")
        except pa.ArrowInvalid:
            lines = None
        if lines is None or b"\0" in b"".join(block.lines):
            raise KpeError(f"{source.name} is not text. Save it as UTF-8, with one term a line.")
        is_blank = pc.equal(pc.utf8_trim_whitespace(lines), "")
        parts.append(lines.filter(pc.invert(pc.or_(is_blank, pc.starts_with(lines, "# ")))))
    return pa.concat_arrays(parts)


def _check_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise KpeError(f"{name} is past the limit of {MOST_BYTES >> 20} MB for a list of terms.")


def _find_header(lines: list[str]) -> tuple[list[str], str, int] | None:
    """The header, its separator (none for one column), and the number of lines up to its end."""
    for count, line in enumerate(lines, 1):
        separator = max(_SEPARATORS, key=line.count)
        row = [_unquoted(cell.strip()) for cell in line.split(separator)]
        # Below a title, or Excel's "sep=;", one familiar name could be an entry.
        known = sum(plain(it[:200]) in _TERM_HEADINGS or _is_synonyms(it) for it in row)
        is_prose = known < 2 and f"{separator} " in line and plain(row[0]) not in _PLAIN_HEADINGS
        if _term_column(row) is not None and (count == 1 or known > 1) and not is_prose:
            return row, separator if len(row) > 1 else "", count
    return None


def _separator(suffix: str, lines: pa.StringArray) -> str:
    spread = lines[:: len(lines) // _SAMPLE_LINES + 1].to_pylist()
    sample = [_QUOTED.sub("", line.strip()) for line in spread]
    if suffix == ".tsv" or any("\t" in line for line in sample):
        return "\t"
    commas = sum(bool(_BARE_COMMA.search(line)) for line in sample)
    if sum(";" in line for line in sample) > commas:
        return ";"
    is_one_run = len(sample) == 1 and sample[0].count(", ") > 1  # thanks, please, good morning
    return "," if suffix == ".csv" or is_one_run or 2 * commas > len(sample) else ""


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def _typed_table(location: Location) -> tuple[list[str], pa.ListArray]:
    """An Excel workbook, Parquet or JSON."""
    try:
        records = list(_records(location))
        header = list(dict.fromkeys(chain.from_iterable(records)))
    except NoTextColumn as error:
        records, header = [], list(error.names)
    if _term_column(header) is None:
        raise KpeError(
            f"{location} has no column named term. It has: {', '.join(header)[:300]}.\n"
            "Give the column of terms that heading."
        )
    return header, _table([_as_cell(record.get(name)) for name in header] for record in records)


def _records(location: Location) -> Iterator[dict[str, object]]:
    # Imported late: a text file should not wait for every format's libraries.
    from kpe_spark.formats.reading import read_file
    from kpe_spark.formats.tables import unreadable

    size = 0
    file = InputFile(location, location.info().size)
    for batch in read_file(file, ReadOptions(fields=tuple(_TERM_HEADINGS))):
        for fault in batch.set_aside:
            raise unreadable(fault)
        _check_size(str(location), size := size + batch.records.nbytes)
        yield from batch.records.to_pylist()


def _as_cell(value: object) -> str:
    if isinstance(value, list):
        return "|".join(map(_as_cell, value))
    return "" if value is None else str(value)
