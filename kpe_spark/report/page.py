"""The report as one HTML file, with its data, styles and scripts inside."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import jinja2
import networkx as nx

from kpe_spark.report import rising
from kpe_spark.report.excerpts import shortened
from kpe_spark.report.figures import Figures
from kpe_spark.report.graph import core
from kpe_spark.report.periods import span

MOST_BYTES = 4_800_000

_DRAWN_NODES = 60
_LISTED_COMMUNITIES, _LISTED_MEMBERS = 8, 8
_LISTED_FIELDS = 12
_NAME_LENGTH = 80


def page(figures: Figures, inputs: Sequence[str]) -> bytes:
    """If it would be too large, it gets fewer examples, and then fewer phrases."""
    from kpe_spark.report import charts  # Bokeh takes a second to import

    drawn = core(figures.graph, _DRAWN_NODES)
    communities = _communities(figures.graph)
    names = [shortened(name, _NAME_LENGTH) for name in inputs[:3]]
    fixed = {
        "figures": figures,
        "totals": figures.totals,
        "name": ", ".join(names) + (f" and {len(inputs) - 3:,} more" if inputs[3:] else ""),
        "spans": [
            span(it.dated.day.min(), it.dated.day.max(), "year" if it.kind == "papers" else "day")
            for it in figures.plan.timelines
        ],
        "caveats": list(caveats(figures)),
        "rising": rising,
        "communities": [(charts.colour(number), members) for number, members in communities],
        "fields": figures.fields.head(_LISTED_FIELDS),
        "library": charts.library(),
        "charts": {
            "graph": charts.graph_chart(drawn) if drawn else None,
            "courses": list(map(charts.course_chart, figures.courses)),
        },
    }
    in_graph = {*drawn, *(member for _, members in communities for member in members)}
    template = _environment().get_template("report.html")
    most, examples = max(len(figures.top), len(figures.phrases)), 3
    while True:
        lists = [figures.top, figures.added, *(rise.phrases for rise in figures.rises)]
        numbers = in_graph.union(*(rows.index[:most] for rows in lists))
        data = _phrases(figures, sorted(numbers), examples)
        html = template.render(fixed, most=most, phrases=data).encode()
        if len(html) <= MOST_BYTES or not most:
            return html
        most, examples = (most, examples - 1) if examples > 1 else (most * 2 // 3, 1)


def caveats(figures: Figures) -> Iterator[str]:
    """What is left out, and why."""
    totals, timelines = figures.totals, figures.plan.timelines
    if not timelines:
        yield "No document has a date, so there are no rising phrases and no courses over time."
    for name, what in {
        "undated": "Undated, and so left out of the parts on time" if timelines else "",
        "stray_dates": "Dated far from the rest, and so left out of the parts on time",
        "without_phrases": "Documents with no phrases",
        "without_text": "Without text, and so taken for copies if their phrases are the same",
        "unreadable": "Left out, having no readable keyphrases",
        "set_aside": "Left out, being broken",
    }.items():
        if what and totals[name]:
            yield f"{what}: {totals[name]:,}."
    for timeline in timelines:
        if not timeline.comparison:
            yield f"No rising phrases are given for {timeline.kind}. {timeline.why_not}"
        elif others := timeline.comparison.other_models:
            yield (
                f"Left out of the rising phrases, as {timeline.kind} not known to be of the same "
                f"model: {others:,}."
            )
    if unconfirmed := sum(rise.unconfirmed for rise in figures.rises):
        yield (
            "These results do not record their model. Phrases that were found more often but not "
            "clearly written more often, as after a change of model, are not listed as rising, "
            f"and their courses may mislead: {unconfirmed:,}."
        )
    if unchecked := sum(rise.unchecked for rise in figures.rises):
        yield (
            "These results record neither their model nor the words of some rising phrases, so a "
            f"change of model cannot be ruled out for those: {unchecked:,}."
        )


def _phrases(figures: Figures, numbers: list[int], examples: int) -> dict[int, dict[str, Any]]:
    """What the script needs to show each phrase."""
    by_use = figures.phrase_fields.sort_values(["documents", "field"], ascending=[False, True])
    fields: dict[int, list[tuple[str, int]]] = {}
    for row in by_use.groupby("number").head(5).itertuples():
        fields.setdefault(row.number, []).append((_name(row.field), row.documents))
    return {
        row.Index: {
            "phrase": row.phrase,
            "documents": row.documents,
            "texts": row.texts,
            "fields": fields.get(row.Index, []),
            "courses": [course.documents[row.Index].tolist() for course in figures.courses],
            "examples": [
                {
                    "id": id and _name(id),
                    "date": date,
                    "title": excerpt.title,
                    "field": _name(excerpt.field),
                    "pieces": excerpt.pieces,
                }
                for id, date, excerpt in figures.examples.get(row.Index, [])[:examples]
            ],
        }
        for row in figures.phrases.loc[numbers].itertuples()
    }


def _name(text: str) -> str:
    return shortened(text, _NAME_LENGTH)


def _communities(graph: nx.Graph) -> list[tuple[int, list[int]]]:
    nodes = graph.nodes
    ordered = sorted(
        nodes, key=lambda node: (nodes[node]["community"], -nodes[node]["texts"], node)
    )
    groups = groupby(ordered, lambda node: nodes[node]["community"])
    return [(number, list(it)[:_LISTED_MEMBERS]) for number, it in groups][:_LISTED_COMMUNITIES]


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kpe_spark.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters.update(number="{:,.0f}".format, name=_name, percent=_percent)
    return environment


def _percent(share: float) -> str:
    return "<0.01%" if 0 < share < 0.0001 else f"{share:.{1 if share >= 0.01 else 2}%}"
