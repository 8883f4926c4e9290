"""The figures as CSV files. Every file is always written, so that none is left from a past run."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from kpe_spark.formats.writing import TEXT_FORMATS
from kpe_spark.report.excerpts import printable
from kpe_spark.report.figures import Figures

Rows = Iterator[tuple]


def _top(figures: Figures) -> Rows:
    for row in figures.top.itertuples():
        share = row.documents / figures.totals["documents"]
        yield row.phrase, row.key, row.documents, row.texts, share


def _rising(figures: Figures) -> Rows:
    rows = []
    for rise in figures.rises:
        comparison = rise.timeline.comparison
        assert comparison
        for it in rise.phrases.join(figures.phrases).itertuples():
            counts = (it.latest, rise.latest, it.before, rise.before, round(it.expected, 2))
            periods = (rise.timeline.kind, comparison.latest_days, comparison.earlier_days)
            rows.append((it.phrase, it.key, round(it.score, 2), it.p_value, *counts, *periods))
    return iter(sorted(rows, key=lambda row: -row[2]))


def _periods(figures: Figures) -> Rows:
    for timeline, periods, _ in figures.courses:
        for row in periods.itertuples(index=False):
            yield timeline.kind, timeline.unit, *row


def _course(figures: Figures) -> Rows:
    ranked = figures.phrases.sort_values(["documents", "key"], ascending=[False, True])
    for timeline, periods, documents in figures.courses:
        labels, volumes, alike = (periods[name].tolist() for name in periods)
        for row in ranked.itertuples():
            counts = documents[row.Index]
            for at in np.flatnonzero(counts).tolist():
                count = int(counts[at])
                figure = (count, count / volumes[at], alike[at])
                yield row.phrase, row.key, timeline.kind, labels[at], *figure


def _examples(figures: Figures) -> Rows:
    for number, examples in sorted(figures.examples.items()):
        phrase = figures.phrases.phrase[number]
        for id, date, excerpt in examples:
            yield phrase, id, date, excerpt.field, "".join(text for text, _ in excerpt.pieces)


def _communities(figures: Figures) -> Rows:
    nodes = figures.graph.nodes.values()
    for node in sorted(nodes, key=lambda it: (it["community"], -it["texts"], it["label"])):
        yield node["label"], node["community"], node["documents"], node["texts"]


def _pairs(figures: Figures) -> Rows:
    labels = dict(figures.graph.nodes(data="label"))
    edges = figures.graph.edges(data=True)
    for one, other, edge in sorted(edges, key=lambda edge: -edge[2]["weight"]):
        yield labels[one], labels[other], edge["texts"], edge["weight"]


def _fields(figures: Figures) -> Rows:
    total = figures.fields.documents.sum()
    for field, count in figures.fields.itertuples(index=False):
        yield field, count, count / total


def _phrase_fields(figures: Figures) -> Rows:
    rows = figures.phrase_fields.join(figures.phrases.phrase, "number")
    rows = rows.sort_values(["documents", "phrase", "field"], ascending=[False, True, True])
    return _columns(rows, "phrase", "field", "documents")


def _columns(rows: pd.DataFrame, *names: str) -> Rows:
    return rows[list(names)].itertuples(index=False, name=None)


TABLES: dict[str, tuple[str, Callable[[Figures], Rows]]] = {
    "top.csv": ("phrase key documents texts share", _top),
    "rising.csv": (
        "phrase key score p_value latest latest_texts before before_texts expected "
        "kind latest_period earlier_periods",
        _rising,
    ),
    "course.csv": ("phrase key kind period documents share same_model", _course),
    "periods.csv": ("kind unit period documents same_model", _periods),
    "examples.csv": ("phrase id date field text", _examples),
    "communities.csv": ("phrase community documents texts", _communities),
    "pairs.csv": ("phrase other texts weight", _pairs),
    "fields.csv": ("field phrases share", _fields),
    "phrase-fields.csv": ("phrase field documents", _phrase_fields),
    "references.csv": (
        "phrase key from_references documents",
        lambda figures: _columns(figures.added, "phrase", "key", "added", "documents"),
    ),
    "totals.csv": ("what count", lambda figures: iter(figures.totals.items())),
}


def as_csv(figures: Figures, name: str) -> bytes:
    header, rows_of = TABLES[name]
    names, csv = header.split(), TEXT_FORMATS[".csv"]
    columns = list(zip(*rows_of(figures), strict=True)) or [() for _ in names]
    cells = [[printable(it) if isinstance(it, str) else it for it in column] for column in columns]
    rows = pa.record_batch(list(map(pa.array, cells)), names)
    return csv.header(rows.schema) + csv.render(rows)
