"""The page's two Bokeh charts. Its script fills in the course of the phrase that is chosen."""

import math
import textwrap
from typing import Any

import networkx as nx
from bokeh.embed import json_item
from bokeh.models import (
    BasicTicker,
    ColumnDataSource,
    DataRange1d,
    FixedTicker,
    HoverTool,
    NumeralTickFormatter,
    TapTool,
)
from bokeh.plotting import figure
from bokeh.resources import Resources

from kpe_spark.report.figures import Course
from kpe_spark.report.graph import COLUMNS, places

# Of the largest communities, and last of all the rest. Each can be read as text on white.
COLOURS = ["#0b6e8a", "#b4500f", "#2f7a3b", "#8a3f9e", "#b3264f", "#7a6500", "#3f51b5", "#5b6670"]

_FONT = "system-ui, sans-serif"
_INK, _FAINT, _RULE = "#1c2833", "#56626d", "#dfe4e8"
_DAY_MS = 86_400_000
_ROW_PIXELS = 54
_LABEL_LENGTH = 16


def library() -> str:
    return "\n".join(Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw)


def colour(community: int) -> str:
    return COLOURS[min(community, len(COLOURS)) - 1]


def course_chart(course: Course) -> dict[str, Any]:
    edges, periods = course.timeline.edges * _DAY_MS, course.periods
    gaps = (edges[1:] - edges[:-1]) * (0.08 if len(periods) < 100 else 0)
    bars = {
        "left": (edges[:-1] + gaps).tolist(),
        "right": (edges[1:] - gaps).tolist(),
        "colour": [COLOURS[0] if same else "#b4bcc3" for same in periods.same_model],
        "period": periods.period.tolist(),
        "total": periods.documents.tolist(),
        "documents": [0] * len(periods),
        "share": [0] * len(periods),
    }
    chart = _chart(height=190, y_range=DataRange1d(start=0))
    chart.x_range.range_padding = 0.02
    source = ColumnDataSource(bars, name="bars")
    chart.quad("left", "right", "share", 0, fill_color="colour", line_color=None, source=source)
    tips: list[tuple[str, str]] = [
        (course.timeline.unit, "@period"),
        (course.timeline.kind, "@documents{0,0} of @total{0,0} (@share{0.0[0]%})"),
    ]
    chart.add_tools(HoverTool(tooltips=tips, mode="vline", attachment="vertical"))
    chart.xgrid.visible, chart.ygrid.grid_line_color = False, _RULE
    chart.yaxis.update(
        formatter=NumeralTickFormatter(format="0.[000]%"),
        ticker=BasicTicker(desired_num_ticks=4),
        axis_line_color=None,
        major_tick_line_color=None,
    )
    chart.xaxis.update(axis_line_color=_FAINT, major_tick_line_color=_FAINT)
    for axis in chart.axis:
        axis.update(
            minor_tick_line_color=None, major_label_text_font=_FONT, major_label_text_color=_FAINT
        )
    # A tick stands under the middle of its period, and bears that period's name.
    spaces = 4 if course.timeline.unit == "year" else 2
    ticks = range(len(periods) - 1, -1, -max(1, math.ceil((len(periods) - 1) / spaces - 0.5)))
    middles = {int(edges[at] + edges[at + 1]) // 2: periods.period[at] for at in ticks}
    chart.xaxis.update(ticker=FixedTicker(ticks=list(middles)), major_label_overrides=middles)
    return dict(json_item(chart))


def graph_chart(graph: nx.Graph) -> dict[str, Any]:
    at = places(graph)
    xs, ys = zip(*at.values(), strict=True)
    margin = 0.6 + (COLUMNS - 0.5 - max(xs) + min(xs)) / 4
    chart = _chart(
        height=round(_ROW_PIXELS * (max(ys) - min(ys) + 1.5)),
        x_range=(min(xs) - margin, max(xs) + margin),
        y_range=(max(ys) + 0.9, min(ys) - 0.6),
    )
    chart.axis.visible = chart.grid.visible = False
    communities = dict(graph.nodes(data="community"))
    edges = [
        (*at[one], *at[other], 0.6 + 2 * weight, communities[one], communities[other])
        for one, other, weight in graph.edges(data="weight")
    ]
    x0, y0, x1, y1, widths, *ends = map(list, zip(*edges, strict=True))
    colours = [colour(one) if one == other else "#8b959e" for one, other in zip(*ends, strict=True)]
    chart.segment(x0, y0, x1, y1, line_width=widths, line_color=colours, line_alpha=0.4)

    nodes = list(graph.nodes.values())
    most = max(node["texts"] for node in nodes)
    columns = {
        "x": xs,
        "y": ys,
        "number": list(graph),
        "phrase": [node["label"] for node in nodes],
        "label": [_wrapped(node["label"]) for node in nodes],
        "documents": [node["documents"] for node in nodes],
        "size": [7 + 15 * (node["texts"] / most) ** 0.5 for node in nodes],
        "colour": [colour(node["community"]) for node in nodes],
    }
    source = ColumnDataSource(columns, name="nodes")
    dots = chart.scatter(size="size", fill_color="colour", line_color="white", source=source)
    labels = chart.text(
        text="label",
        source=source,
        y_offset=11,
        text_align="center",
        text_baseline="top",
        text_font={"value": _FONT},
        text_font_size="12px",
        text_line_height=1,
        text_color=_INK,
        background_fill_color="white",
        background_fill_alpha=0.75,
    )
    for drawn in (dots, labels):
        drawn.nonselection_glyph = None
    # Bokeh puts a column's values in a tooltip as text, unless told that they are safe.
    tips = [("phrase", "@phrase"), ("documents", "@documents{0,0}")]
    chart.add_tools(HoverTool(tooltips=tips, renderers=[dots]), TapTool())
    return dict(json_item(chart))


def _wrapped(label: str) -> str:
    return textwrap.fill(label, _LABEL_LENGTH, max_lines=2, placeholder="…")


def _chart(**options: Any) -> Any:
    return figure(
        sizing_mode="stretch_width",
        tools="",
        toolbar_location=None,
        outline_line_color=None,
        **options,
    )
