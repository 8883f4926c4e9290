"""The report's figures, made on the driver from what the two passes leave."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import networkx as nx
import numpy as np
import pandas as pd

from kpe_spark.report import counting, graph, rising, usage
from kpe_spark.report.counting import Plan
from kpe_spark.report.details import Chosen
from kpe_spark.report.excerpts import Excerpt, printable
from kpe_spark.report.periods import UNDATED, Timeline, label
from kpe_spark.report.shares import Tables
from kpe_spark.report.tagged import UNRECORDED

# For a table that no task had rows for.
_COLUMNS = {
    "phrases": "key documents texts added",
    "spellings": "number phrase key",
    "courses": "number paper period documents",
    "fields": "number field documents",
    "pairs": "number other texts",
    "examples": "number day id paper content",
    "uses": "number paper latest documents",
}


class Rise(NamedTuple):
    """`phrases` has `latest`, `before`, `expected`, `score` and `p_value` by number, best first."""

    timeline: Timeline
    phrases: pd.DataFrame
    latest: int
    before: int
    unconfirmed: int = 0  # phrases left out, since their words did not rise
    unchecked: int = 0  # phrases listed, though the results lack their words


class Course(NamedTuple):
    """`documents` is by phrase and period. `periods` has `period`, `documents` and `same_model`."""

    timeline: Timeline
    periods: pd.DataFrame
    documents: np.ndarray


class Example(NamedTuple):
    id: str | None
    date: str | None
    excerpt: Excerpt


@dataclass(frozen=True)
class Figures:
    """`phrases` has `phrase`, `key`, `documents`, `texts` and `added` by number."""

    plan: Plan
    totals: Mapping[str, int]
    phrases: pd.DataFrame
    top: pd.DataFrame
    rises: list[Rise]
    courses: list[Course]
    examples: Mapping[int, list[Example]]
    graph: nx.Graph
    fields: pd.DataFrame  # papers' phrases by `field`
    phrase_fields: pd.DataFrame
    added: pd.DataFrame


def figures(
    plan: Plan,
    overview: Tables,
    leaders: Tables,
    details_of: Callable[[Chosen], Tables],
    uses_of: Callable[[usage.Patterns], Tables],
    set_aside: int,
) -> Figures:
    """`details_of` makes the second pass, and `uses_of` the third."""
    counts = _frame(leaders, "phrases")
    keys = counts.key.to_numpy(np.uint64)
    rises = list(_rises(plan, leaders)) if len(counts) else []
    top = counting.largest(counts.documents.to_numpy(), keys, plan.top)
    details = details_of(_chosen(counts, top, rises)) if len(counts) else {}

    words = _frame(details, "spellings").set_index("number")[["phrase", "key"]].map(printable)
    phrases = words.join(counts[["documents", "texts", "added"]]).sort_index()
    if doubted := [it for it in rises if _is_doubted(it)]:
        listed = words[words.index.isin(np.concatenate([it.phrases.index for it in doubted]))]
        patterns = {it.Index: usage.pattern(it.phrase, it.key) for it in listed.itertuples()}
        uses = _frame(uses_of(patterns), "uses")
        rises = [_confirmed(it, uses, leaders) if _is_doubted(it) else it for it in rises]
    totals = _totals(plan, overview, leaders) | {"set_aside": set_aside}
    fields = _frame(overview, "fields")[["field", "documents"]]
    added = counting.largest(counts.added.to_numpy(), keys, counting.MOST_ADDED)
    return Figures(
        plan,
        totals,
        phrases,
        _ranked(phrases.loc[top], "documents", "texts"),
        rises,
        [_course(it, _frame(details, "courses"), len(phrases)) for it in plan.timelines],
        _examples(_frame(details, "examples")),
        graph.phrase_graph(phrases, _frame(details, "pairs"), totals["texts"]),
        fields.sort_values(["documents", "field"], ascending=[False, True]),
        _frame(details, "fields"),
        _ranked(phrases.loc[added], "added", "documents"),
    )


def _frame(tables: Tables, name: str) -> pd.DataFrame:
    if name in tables:
        return tables[name].to_pandas()
    return pd.DataFrame(columns=_COLUMNS[name].split(), dtype=np.int64)


def _ranked(phrases: pd.DataFrame, *counts: str) -> pd.DataFrame:
    return phrases.sort_values([*counts, "key"], ascending=[*(False for _ in counts), True])


def _total(tables: Tables, name: str, column: str) -> int:
    return tables[name][column][0].as_py() if name in tables else 0


def _totals(plan: Plan, overview: Tables, leaders: Tables) -> dict[str, int]:
    calendar = overview["calendar"].to_pandas()
    return {
        "documents": int(calendar.documents.sum()),
        "posts": int(calendar.documents[~calendar.paper].sum()),
        "papers": int(calendar.documents[calendar.paper].sum()),
        "texts": _total(leaders, "volumes", "texts"),
        "phrases": _total(leaders, "tests", "phrases"),
        "undated": int(calendar.documents[calendar.day == UNDATED].sum()),
        "stray_dates": sum(timeline.strays for timeline in plan.timelines),
        "models": calendar.model.nunique(),
        **overview["totals"].to_pylist()[0],
    }


def _rises(plan: Plan, leaders: Tables) -> Iterator[Rise]:
    keys = leaders["phrases"]["key"].to_numpy()
    for timeline in plan.compared:
        counts = counting.rising_counts(leaders["phrases"], leaders["volumes"], timeline.kind)
        best = counting.largest(counts.scores * counts.risen, keys, counting.MOST_RISING)
        columns = {
            "latest": counts.latest,
            "before": counts.before,
            "expected": counts.expected,
            "score": counts.scores,
            "p_value": counts.p_values,
        }
        rows = pd.DataFrame(columns).loc[best]
        tests = _total(leaders, "tests", timeline.kind)
        listed = rows[rising.discoveries(rows.p_value.to_numpy(), tests)]
        yield Rise(timeline, listed, counts.all_latest, counts.all_before)


def _is_doubted(rise: Rise) -> bool:
    assert rise.timeline.comparison
    return rise.timeline.comparison.model == UNRECORDED and not rise.phrases.empty


def _confirmed(rise: Rise, uses: pd.DataFrame, leaders: Tables) -> Rise:
    """With only the phrases whose words pass the same test in the texts themselves."""
    found, kind = rise.phrases, rise.timeline.kind
    uses = uses[uses.paper == (kind == "papers")]
    latest, before = (
        side.groupby("number").documents.sum().reindex(found.index, fill_value=0).to_numpy()
        for side in (uses[uses.latest == is_latest] for is_latest in (True, False))
    )
    # The texts may have been left out, or give a term by its synonyms.
    is_seen = 2 * latest >= found.latest.to_numpy()
    sides = np.where(is_seen, [latest, before], [found.latest, found.before])
    written = rising.Counts(sides[0], sides[1], rise.latest, rise.before)
    p_values = np.where(written.risen, written.p_values, 1)
    kept = rising.discoveries(p_values, _total(leaders, "tests", kind))
    return rise._replace(
        phrases=found[kept], unconfirmed=int(sum(~kept)), unchecked=int(sum(kept & ~is_seen))
    )


def _chosen(counts: pd.DataFrame, top: np.ndarray, rises: list[Rise]) -> Chosen:
    keys, texts = counts.key.to_numpy(), counts.texts.to_numpy().copy()
    in_graph = np.zeros(len(counts), bool)
    in_graph[top[counting.largest(texts[top], keys[top], graph.MOST_NODES)]] = True
    rises_in = np.full(len(counts), -1)
    for index, rise in enumerate(rises):
        rises_in[rise.phrases.index], texts[rise.phrases.index] = index, rise.phrases.latest
    return Chosen(keys, in_graph, rises_in, texts)


def _course(timeline: Timeline, counts: pd.DataFrame, phrases: int) -> Course:
    dated, periods = timeline.dated, range(len(timeline.edges) - 1)
    by_period = dated.groupby(timeline.periods(dated.paper.to_numpy(), dated.day.to_numpy()))
    models = by_period.model.agg(frozenset)
    columns = {
        "period": [label(day, timeline.unit) for day in timeline.edges[:-1]],
        "documents": by_period.documents.sum().reindex(periods, fill_value=0),
        "same_model": (models == models.iloc[-1]).reindex(periods, fill_value=True),
    }
    counts = counts[counts.paper == (timeline.kind == "papers")]
    documents = np.zeros((phrases, len(periods)), np.int64)
    documents[counts.number, counts.period] = counts.documents
    return Course(timeline, pd.DataFrame(columns), documents)


def _examples(rows: pd.DataFrame) -> dict[int, list[Example]]:
    examples: dict[int, list[Example]] = {}
    for row in rows.sort_values("day", ascending=False, kind="stable").itertuples():
        date = None if row.day == UNDATED else label(row.day, "year" if row.paper else "day")
        excerpt = msgspec.msgpack.decode(row.content, type=Excerpt)
        examples.setdefault(row.number, []).append(Example(row.id, date, excerpt))
    return examples
