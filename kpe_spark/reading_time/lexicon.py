"""The stored lexicon: a row a word, with its reading time and where that came from."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.errors import KpeError
from kpe_spark.formats.listing import SUMMARY_FILE, InputFile, list_files
from kpe_spark.formats.locations import Locate
from kpe_spark.formats.tables import Table, TableKind, read_tables
from kpe_spark.reading_time.words import WORD_HEADINGS, lowered

FORMAT_VERSION = 1
VERSION_COLUMN = "lexicon_version"
MEASURED = "gaze"  # the `source` of a word that was not expanded
ENTRIES = pa.schema({"word": pa.string(), "reading_time": pa.float64(), "source": pa.string()})

_TABLE = TableKind(
    "lexicon",
    "--lexicon-column",
    {
        "word": WORD_HEADINGS,
        "reading_time": ("reading_time", "time", "trt"),
        "source": ("source",),
        VERSION_COLUMN: (VERSION_COLUMN,),
    },
    required=("word", "reading_time"),
)


class _Summary(msgspec.Struct):
    written: int


def versioned(entries: pa.RecordBatch) -> pa.RecordBatch:
    """The version is a column, which CSV keeps too, and the last, which a cut row lacks."""
    return entries.append_column(VERSION_COLUMN, pa.repeat(FORMAT_VERSION, len(entries)))


def open_lexicon(name: str, locate: Locate, chosen: Mapping[str, str] = {}) -> pa.Table:
    """A whole lexicon that has measured words. A folder's rows must be those that were written."""
    lexicon = read_lexicon(list_files([name], locate), chosen)
    note = locate(name).child(SUMMARY_FILE)
    if note.info().is_file:
        try:
            with note.open() as stored:
                written = msgspec.json.decode(stored.read(), type=_Summary).written
        except msgspec.MsgspecError:
            raise KpeError(f"{note} is cut short or damaged.") from None
        if len(lexicon) < written:
            raise KpeError(
                f"the lexicon {name} is cut short: it has {len(lexicon):,} of the "
                f"{written:,} rows that its {SUMMARY_FILE} counts."
            )
    if not len(measured_words(lexicon)):
        raise KpeError(f"the lexicon {name} has no measured word, whose source is {MEASURED}.")
    return lexicon


def measured_words(lexicon: pa.Table) -> pa.Table:
    """The only rows that are neighbours, so that no time depends on an earlier expansion."""
    return lexicon.filter(pc.field("source") == MEASURED).sort_by("word")


def read_lexicon(files: Sequence[InputFile], chosen: Mapping[str, str] = {}) -> pa.Table:
    """Ours, or any table of words and their times, as `ENTRIES`."""
    data = [file for file in files if not file.stray] or files
    tables = [table for file in data for table in read_tables(file, _TABLE, chosen)]
    entries = pa.concat_tables(map(_entries, tables))
    counts = pc.value_counts(entries["word"])
    if len(counts) < len(entries):
        word = counts.filter(pc.greater(counts.field("counts"), 1))[0]["values"].as_py()
        raise KpeError(
            f"{tables[0].file} is not a lexicon: it has {word!r} more than once. "
            "To average the times of a gaze table, run kpe lexicon."
        )
    return entries


def _entries(table: Table) -> pa.Table:
    words, sources = lowered(table.text("word")), pa.repeat(MEASURED, len(table.lines))
    if VERSION_COLUMN in table.columns.column_names:
        if (table.numbers(VERSION_COLUMN, whole=True) > FORMAT_VERSION).any():
            raise KpeError(
                f"the lexicon {table.file} is from a later kpe-spark. Upgrade to read it."
            )
        if "source" in table.columns.column_names:
            sources = pc.if_else(pc.equal(table.text("source"), ""), MEASURED, table.text("source"))
    times = table.numbers("reading_time")
    lacking = np.isnan(times) | (pc.binary_length(words).to_numpy() == 0)
    if lacking.any():
        raise table.fault(int(lacking.argmax()), "the row lacks its word or its reading time.")
    return pa.table([words, times, sources], schema=ENTRIES)
