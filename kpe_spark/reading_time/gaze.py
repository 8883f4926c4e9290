"""Eye-tracking tables, to each word's average total reading time in each corpus."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from kpe_spark.errors import KpeError
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.tables import Table, TableKind, WrongTable, read_tables
from kpe_spark.reading_time.lexicon import VERSION_COLUMN
from kpe_spark.reading_time.words import WORD_HEADINGS, lowered

COLUMNS = ["word", "time", "reader", "sentence"]

_TABLE = TableKind(
    "gaze table",
    "--column",
    {
        "word": WORD_HEADINGS,
        "time": """
            time time_ms trt trt_ms reading_time reading_time_ms total_time total_reading_time
            word_total_reading_time dwell_time ia_dwell_time duration
        """.split(),
        "reader": "reader reader_id participant participant_id subject subject_id pp_nr".split(),
        "sentence": ("sentence_id", "sent_id"),
        VERSION_COLUMN: (VERSION_COLUMN,),
    },
    required=("word", "time"),
)
_AROUND_A_WORD = r"^[^\pL\pN]+|[^\pL\pN\pM]+$"


@dataclass
class Gaze:
    """`corpora` holds rows of reader, sentence, word and time, by the corpus's name."""

    corpora: dict[str, pd.DataFrame] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    wordless: int = 0


def read_gaze(
    files: Sequence[InputFile], chosen: Mapping[str, str] = {}, encoding: str | None = None
) -> Gaze:
    """A folder is a corpus, and so is a table of several readers that the user named."""
    gaze, parts = Gaze(), defaultdict(list)
    refusals: list[KpeError] = []
    for file in files:
        if file.stray:
            gaze.skipped.append(f"{file.location} (not data, going by its name)")
            continue
        try:
            tables = list(read_tables(file, _TABLE, chosen, encoding))
        except WrongTable as error:
            if file.named or not file.size:
                raise
            refusals.append(error)
            gaze.skipped.append(f"{file.location} (no columns of words and times)")
            continue
        for table in tables:
            rows = _rows(table)
            is_word = rows["word"] != ""
            gaze.wordless += int((~is_word).sum())
            stands_alone = file.named and rows["reader"].nunique() > 1
            folder = re.sub(r"(/[^/=]+=[^/]*)+$", "", posixpath.dirname(table.file))
            parts[table.file if stands_alone else folder].append(rows[is_word])
    if not parts:
        raise refusals[0] if refusals else KpeError("the input has no gaze table.")
    for name in sorted(parts):
        gaze.corpora[name] = rows = pd.concat(parts[name], ignore_index=True)
        if not rows["time"].any():
            raise KpeError(f"{name} has no word with a reading time.")
    return gaze


def average_times(rows: pd.DataFrame) -> pd.DataFrame:
    """By word: `mean_time`, over readers and then over its `occurrences` in the text.

    A reader of a sentence who has no row for one of its words skipped it, which counts as 0.
    """
    readers = rows.groupby("sentence")["reader"].transform("nunique")
    times = (rows["time"] / readers).groupby(rows["word"]).sum()
    in_sentences = rows.groupby(["word", "sentence", "reader"]).size().groupby(level=[0, 1]).max()
    occurrences = in_sentences.groupby(level=0).sum()
    return pd.DataFrame({"mean_time": times / occurrences, "occurrences": occurrences})


def _rows(table: Table) -> pd.DataFrame:
    names = table.columns.column_names
    if VERSION_COLUMN in names:
        raise KpeError(f"{table.file} is a lexicon already. Give the eye-tracking tables.")
    rows = pd.DataFrame(
        {"word": _bare(table, "word"), "time": np.nan_to_num(table.numbers("time"))}
    )
    for name, default in {"reader": table.file, "sentence": ""}.items():
        rows[name] = default
        if name in names:  # a spreadsheet may name a reader once, above the rest of their rows
            cells = _bare(table, name)
            rows[name] = cells.where(cells != "", None).ffill().fillna(default)
    return rows


def _bare(table: Table, name: str) -> pd.Series:
    """Without case or outer punctuation, which make neither a new word nor a new reader."""
    return lowered(pc.replace_substring_regex(table.text(name), _AROUND_A_WORD, "")).to_pandas()
