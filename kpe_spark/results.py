"""Chosen spans as an Arrow column of keyphrases, and that column as Python objects."""

import gc
from collections.abc import Iterable
from itertools import repeat

import numpy as np
import pyarrow as pa

from kpe_spark.columnar import strings
from kpe_spark.record import KEYPHRASE_TYPE, KEYPHRASES_TYPE, Keyphrase
from kpe_spark.sections import BODY_FIELDS
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.spans import Spans, spell, spelling_of


def to_column(batch: Analysis, spans: Spans, scores: np.ndarray) -> pa.ListArray:
    passages, tokens, spelling = batch.passages, batch.tokens, spelling_of(batch)
    passage = batch.passage_of.take(spans.starts)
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
    keyphrases = pa.StructArray.from_arrays(columns, type=KEYPHRASE_TYPE)
    return pa.ListArray.from_arrays(spans.offsets, keyphrases, KEYPHRASES_TYPE)


def to_objects(columns: Iterable[pa.ListArray]) -> list[list[Keyphrase]]:
    # Nothing made here can be part of a cycle, and looking for one would take a fifth of the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        documents: list[list[Keyphrase]] = []
        for column in columns:
            documents += _to_lists(column)
        return documents
    finally:
        if collecting:
            gc.enable()


def _to_lists(column: pa.ListArray) -> list[list[Keyphrase]]:
    values = [field.to_pylist() for field in column.values.flatten()]
    flat = list(map(tuple.__new__, repeat(Keyphrase), zip(*values, strict=True)))
    offsets = column.offsets.to_pylist()
    return [flat[start:end] for start, end in zip(offsets, offsets[1:], strict=False)]
