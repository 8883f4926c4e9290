"""Chosen spans as an Arrow column of keyphrases, and that column as Python objects."""

import functools
import gc
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kpe_spark.columnar import strings
from kpe_spark.columnar.jit import kernel
from kpe_spark.columnar.strings import Strings
from kpe_spark.keyphrase_lists import append_lists
from kpe_spark.notebook import document_html, results_html
from kpe_spark.rankers.selection import Chosen
from kpe_spark.record import (
    KEYPHRASES_TYPE,
    VOCABULARY_KEYPHRASES_TYPE,
    Keyphrase,
    VocabularyKeyphrase,
)
from kpe_spark.sections import BODY_FIELDS
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.spans import Spans, spell
from kpe_spark.text.tokens import Tokens

_DOCUMENTS_SHOWN = 20
_COLUMN_TYPES = {"score": "float64", "item": "Int32", "start": "int32", "end": "int32"}


class Keyphrases(list[Keyphrase]):
    """One document's phrases, best first. A notebook shows them marked in its text."""

    __slots__ = ("_records", "_row")
    _records: pa.RecordBatch
    _row: int

    def _repr_html_(self) -> str:
        has_text = hasattr(self, "_records")
        record = self._records.slice(self._row, 1).to_pylist()[0] if has_text else {}
        return document_html(record, self)

    def __reduce__(self) -> tuple[Any, ...]:
        # The text is part of a whole batch, which stays behind.
        return Keyphrases, (list(self),)


class Results(list[Keyphrases]):
    """Each document's phrases."""

    _kind: type[Keyphrase] = Keyphrase

    def to_pandas(self) -> pd.DataFrame:
        """A row a phrase, with its document's position from 0 and its own rank from 1."""
        frame = pd.DataFrame(list(chain.from_iterable(self)), columns=self._kind._fields)
        counts = np.fromiter(map(len, self), np.int64, len(self))
        firsts = (counts.cumsum() - counts).repeat(counts)
        frame.insert(0, "document", np.arange(len(self)).repeat(counts))
        frame.insert(1, "rank", np.arange(len(frame)) - firsts + 1)
        return frame.astype(_COLUMN_TYPES)

    def _repr_html_(self) -> str:
        shown = self[:_DOCUMENTS_SHOWN]
        shown = [it if isinstance(it, Keyphrases) else Keyphrases(it) for it in shown]
        return results_html([it._repr_html_() for it in shown], len(self))


def to_column(batch: Analysis, chosen: Chosen) -> pa.ListArray:
    spelling, spans, passage, scores, terms = chosen
    passages = batch.passages
    fields = passages.fields
    if not BODY_FIELDS.keys().isdisjoint(passages.field_names):
        cut_from_sections = passages.within(tuple(BODY_FIELDS)) & (passages.items >= 0)
        fields = np.where(cut_from_sections, len(passages.field_names), fields)
    items, bases = passages.items.take(passage), passages.bases.take(passage)
    starts, ends = _places(batch.text.positions, spelling.tokens, spans, bases)
    columns = [
        strings.to_arrow(spell(spelling, spans, False)),
        strings.to_arrow(spell(spelling, spans, True)),
        _numbers(scores),
        strings.to_arrow(strings.take(_names(passages.field_names), fields.take(passage))),
        _numbers(items, present=items >= 0),
        _numbers(starts),
        _numbers(ends),
    ]
    kind = KEYPHRASES_TYPE
    if terms is not None:
        columns, kind = [*columns, terms], VOCABULARY_KEYPHRASES_TYPE
    keyphrases = pa.StructArray.from_arrays(columns, type=kind.value_type)
    return pa.ListArray.from_arrays(spans.offsets, keyphrases, kind)


@functools.cache
def _names(fields: tuple[str, ...]) -> Strings:
    return strings.from_list([*fields, "sections"])


@kernel
def _places(
    positions: np.ndarray, tokens: Tokens, spans: Spans, bases: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where each span starts and ends in its field or item, in code points."""
    starts, ends = bases.copy(), bases.copy()
    for span in range(len(bases)):
        starts[span] += positions[tokens.starts[spans.starts[span]]]
        ends[span] += positions[tokens.ends[spans.ends[span] - 1]]
    return starts, ends


def _numbers(values: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
    """As `pa.array`, in a fraction of its time."""
    validity = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [validity, pa.py_buffer(values)])


def to_objects(
    batches: Iterable[tuple[pa.RecordBatch, Iterable[pa.ListArray]]], kind: pa.ListType
) -> Results:
    """Each batch of records comes with its keyphrases, in one column or several."""
    item = Keyphrase if kind == KEYPHRASES_TYPE else VocabularyKeyphrase
    # Nothing made here can be part of a cycle, and looking for one would take a fifth of the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        results = Results()
        results._kind = item
        for records, columns in batches:
            first = len(results)
            for column in columns:
                append_lists(results, column, Keyphrases, item)
            for row, document in enumerate(results[first:]):
                document._records, document._row = records, row
        return results
    finally:
        if collecting:
            gc.enable()
