"""Chosen spans as an Arrow column of keyphrases, and that column as Python objects."""

import gc
from collections.abc import Iterable
from itertools import chain, islice, repeat
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kpe_spark.columnar import strings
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
from kpe_spark.text.spans import spell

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
    passages, tokens = batch.passages, spelling.tokens
    items, bases = passages.items.take(passage), passages.bases.take(passage)
    fields = passages.fields.take(passage)
    if not BODY_FIELDS.keys().isdisjoint(passages.field_names):
        cut_from_sections = passages.within(tuple(BODY_FIELDS)).take(passage) & (items >= 0)
        fields[cut_from_sections] = len(passages.field_names)
    columns = [
        strings.to_arrow(spell(spelling, spans, False)),
        strings.to_arrow(spell(spelling, spans, True)),
        pa.array(scores),
        pa.array([*passages.field_names, "sections"], pa.string()).take(fields),
        pa.array(items, mask=items < 0),
        pa.array(bases + batch.text.positions.take(tokens.starts.take(spans.starts))),
        pa.array(bases + batch.text.positions.take(tokens.ends.take(spans.ends - 1))),
    ]
    kind = KEYPHRASES_TYPE
    if terms is not None:
        columns, kind = [*columns, terms], VOCABULARY_KEYPHRASES_TYPE
    keyphrases = pa.StructArray.from_arrays(columns, type=kind.value_type)
    return pa.ListArray.from_arrays(spans.offsets, keyphrases, kind)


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
            documents = chain.from_iterable(_to_lists(column, item) for column in columns)
            for row, document in enumerate(documents):
                document._records, document._row = records, row
                results.append(document)
        return results
    finally:
        if collecting:
            gc.enable()


def _to_lists(column: pa.ListArray, item: type[Keyphrase]) -> Iterable[Keyphrases]:
    values = [field.to_pylist() for field in column.values.flatten()]
    flat = map(tuple.__new__, repeat(item), zip(*values, strict=True))
    return map(Keyphrases, map(islice, repeat(flat), np.diff(column.offsets).tolist()))
