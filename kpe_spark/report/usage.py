"""A third pass, for results that do not record their model: did the authors' own words rise?

A change of model alters which phrases are found, but not how many texts hold their words.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.report.counting import Plan, compared_periods
from kpe_spark.report.shares import Share, Tables, counted, shared_out
from kpe_spark.report.tagged import PROSE, Tagged, hashes, models, read_tagged

Patterns = Mapping[int, str]  # by the phrase's number

_BETWEEN_FIELDS = " | "


def pattern(*spellings: str) -> str:
    """For RE2. It also finds a plural, and the words joined in a hashtag."""
    return "|".join(map(_pattern, {it.lower().strip() for it in spellings}))


def find(plan: Plan, patterns: Patterns, batches: Iterable[pa.RecordBatch]) -> Iterator[Share]:
    """A row for each compared document that holds a phrase's words."""
    for tagged in read_tagged(batches):
        texts, tagged_by = _texts(tagged), hashes(models(tagged.records, plan.model))
        for timeline in plan.compared:
            assert timeline.comparison
            periods = compared_periods(timeline, tagged.papers, tagged.days, tagged_by)
            found = list(_holders(texts, np.flatnonzero(periods >= 0), list(patterns.items())))
            if not found:
                continue
            numbers, rows = map(np.concatenate, zip(*found, strict=True))
            uses = counted(
                number=numbers,
                paper=tagged.papers[rows],
                latest=periods[rows] == timeline.comparison.latest,
                period=periods[rows],
                signature=tagged.signatures[rows],
            )
            yield from shared_out("uses", uses.drop_columns("documents"), "signature", plan.tasks)


def count(tables: Tables) -> Iterator[Share]:
    """As in the comparison itself, a text counts once a period."""
    uses = tables["uses"]
    texts = uses.group_by(uses.column_names, use_threads=False).aggregate([])
    yield Share("uses", counted(**{it: texts[it] for it in ("number", "paper", "latest")}))


def _pattern(spelling: str) -> str:
    words = r"[\s#_-]*".join(map(re.escape, spelling.split()))
    # RE2 knows where a word ends only in ASCII.
    opening = r"\b" if re.match("[a-z0-9]", spelling) else ""
    return opening + words + (r"(?:e?s)?\b" if re.search("[a-z0-9]$", spelling) else "")


def _texts(tagged: Tagged) -> pa.Array:
    """Each document's prose, and the other fields that phrases were taken from."""
    names = {*PROSE, *tagged.mentions["field"].unique().to_pylist()}
    parts = [pa.repeat("", len(tagged.records))]
    for name, column in zip(tagged.records.schema.names, tagged.records.columns, strict=True):
        if name in names and column.type == pa.list_(pa.string()):
            parts.append(pc.binary_join(column, _BETWEEN_FIELDS))
        elif name in names and column.type == pa.string():
            parts.append(column)
    return pc.binary_join_element_wise(*parts, _BETWEEN_FIELDS, null_handling="skip")


def _holders(
    texts: pa.Array, rows: np.ndarray, patterns: list[tuple[int, str]]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Numbers and rows. The patterns are tried by halves, so that a text is read few times."""
    any_of = "|".join(pattern for _, pattern in patterns)
    holds = pc.match_substring_regex(texts.take(rows), any_of, ignore_case=True)
    rows = rows[holds.to_numpy(zero_copy_only=False)]
    if len(patterns) == 1:
        yield np.full(len(rows), patterns[0][0]), rows
    elif len(rows):
        yield from _holders(texts, rows, patterns[::2])
        yield from _holders(texts, rows, patterns[1::2])
