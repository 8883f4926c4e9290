"""A table as CSV with a figure a row, as Markdown, and as a plot."""

import math
import re
from pathlib import Path

import matplotlib
import pandas as pd
import pyarrow as pa
from matplotlib.figure import Figure

from kpe_spark.experiments.tables import Table
from kpe_spark.formats.writing import TEXT_FORMATS

_NOT_LABELS = ("value", "low", "high", "seconds", "count", "seed")
_MARKUP = re.compile(r"[\\`*|<>\[\]&]")
_PANELS_ACROSS, _MOST_PANELS = 4, 120


def write_table(table: Table, title: str, stem: Path) -> list[Path]:
    files = [stem.with_suffix(suffix) for suffix in (".csv", ".md", ".png")]
    if table.figures.empty:
        # Nothing is finished, so what is there would be an earlier plan's.
        for file in files:
            file.unlink(missing_ok=True)
        return []
    figures = table.figures.astype(dict.fromkeys([*_labels(table), table.columns], str))
    table = table._replace(figures=figures)
    batch, csv = pa.RecordBatch.from_pandas(figures), TEXT_FORMATS[".csv"]
    files[0].write_bytes(csv.header(batch.schema) + csv.render(batch))
    files[1].write_text(f"# {_escaped(title)}\n\n{markdown(table)}", "utf-8")
    if not table.plotted:
        return files[:2]
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 8}):
        plot(table, title).savefig(files[2], dpi=130)
    return files


def markdown(table: Table) -> str:
    """Over several seeds, a cell has the mean and the standard deviation."""

    def cell(values: pd.Series) -> str:
        spread = f" ± {values.std():{table.style}}" if len(values) > 1 else ""
        return f"{values.mean():{table.style}}{spread}" if len(values) else ""

    labels, across = _labels(table), table.figures[table.columns].unique()
    lines = [list(map(_escaped, [*labels, *across])), ["---"] * len(labels) + ["--:"] * len(across)]
    for names, row in table.figures.groupby(labels, sort=False):
        cells = [cell(row["value"][row[table.columns] == column]) for column in across]
        lines.append([*map(_escaped, names), *cells])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def plot(table: Table, title: str) -> Figure:
    """A panel for each row of the table, and a bar for each column, with its interval."""
    labels = _labels(table)
    rows = list(table.figures.groupby(labels, sort=False))[:_MOST_PANELS]
    across = min(len(rows), _PANELS_ACROSS)
    down, names = math.ceil(len(rows) / across), table.figures[table.columns].unique()
    size = (1 + 3 * across, 0.6 + down * (0.7 + 0.17 * len(names)))
    figure = Figure(size, layout="constrained")
    figure.suptitle(title, fontsize=11)
    for number, (row_names, row) in enumerate(rows, 1):
        bars = row.groupby(table.columns).mean(numeric_only=True).reindex(names)
        ends = [bars["value"] - bars["low"], bars["high"] - bars["value"]] if "low" in bars else []
        panel = figure.add_subplot(down, across, number, sharex=next(iter(figure.axes), None))
        errors = pd.DataFrame(ends).clip(lower=0).to_numpy() if ends else None
        panel.barh(names, bars["value"], xerr=errors, color="#5b8db8", ecolor="#444444")
        panel.set_ylim(len(names) - 0.4, -0.6)
        panel.spines[["top", "right"]].set_visible(False)
        words = (f"k={it}" if of == "k" else it for of, it in zip(labels, row_names, strict=True))
        panel.set_title(", ".join(words), fontsize=8)
    return figure


def _labels(table: Table) -> list[str]:
    return [name for name in table.figures if name not in (*_NOT_LABELS, table.columns)]


def _escaped(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(text).split()))
