"""The kinds of table. Each gives a figure a row, to be laid out by `writing`."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kpe_spark.evaluation import coverage, paired_t_test, phrase_lengths
from kpe_spark.evaluation.coverage import LONGEST, PAPER_FIELDS
from kpe_spark.experiments.data import DataFolder
from kpe_spark.experiments.plan import Plan, Run, TableSpec
from kpe_spark.experiments.runs import Outcome


class Findings(NamedTuple):
    plan: Plan
    data: DataFolder
    finished: list[tuple[Run, Outcome]]


class Table(NamedTuple):
    """`figures` has labels, a `value`, and perhaps the `low` and `high` ends of its interval.

    The label named by `columns` runs across the page. Seeds are averaged.
    """

    figures: pd.DataFrame
    columns: str
    style: str = ".1f"
    plotted: bool = True


def scores(findings: Findings, spec: TableSpec) -> Table:
    """In percent."""
    rows = [
        run.point
        | {"k": str(score["k"] or "all"), "measure": measure}
        | {name: 100 * score[measure + end] for name, end in _ENDS.items()}
        for run, outcome in findings.finished
        for score in (outcome.unseen_scores if spec.records == "unseen" else outcome.scores)
        if (score["scope"], score["average"]) == (spec.scope, spec.average)
        for measure in spec.measures
    ]
    return Table(pd.DataFrame(rows), spec.columns)


_ENDS = {"value": "", "low": "_low", "high": "_high"}


def t_test(findings: Findings, spec: TableSpec) -> Table:
    """For each data set, over the pairs of scores that differ only in what is compared."""
    figures, rows = scores(findings, spec).figures, []
    for dataset, of_one in figures.groupby("dataset", sort=False) if len(figures) else ():
        labels = [name for name in of_one if name not in (*_ENDS, spec.columns)]
        wide = of_one.pivot(index=labels, columns=spec.columns, values="value")
        pairs = wide.reindex(columns=spec.compare).dropna()
        if len(pairs) > 1:
            test = paired_t_test(*(pairs[side].tolist() for side in spec.compare))
            means = {f"mean {side}": pairs[side].mean() for side in spec.compare}
            for name, value in {"pairs": len(pairs), **means, **test._asdict()}.items():
                rows.append({"dataset": dataset, "statistic": name, "value": value})
    return Table(pd.DataFrame(rows), "statistic", style=".4g", plotted=False)


def times(findings: Findings, spec: TableSpec) -> Table:
    """As multiples of the first column's time."""
    first = findings.plan.axes[spec.columns][0]
    outcomes = {tuple(run.point.values()): outcome for run, outcome in findings.finished}
    rows = []
    for run, outcome in findings.finished:
        base = outcomes.get(tuple((run.point | {spec.columns: first}).values()))
        for stage in ("train", "test"):
            seconds, unit = (getattr(it, f"{stage}_seconds", None) for it in (outcome, base))
            if seconds and unit:
                rows.append(
                    run.point | {"stage": stage, "value": seconds / unit, "seconds": seconds}
                )
    return Table(pd.DataFrame(rows), spec.columns)


def attention(findings: Findings, spec: TableSpec) -> Table:
    """The percentage of the posts whose keyphrase has each rank by attention.

    That is for all posts, and for those that only the second of the compared runs gets right.
    """
    runs = {tuple(run.point.values()): outcome.attention for run, outcome in findings.finished}
    rows = []
    for run, outcome in findings.finished:
        first, second = (
            runs.get(tuple((run.point | {spec.columns: side}).values())) for side in spec.compare
        )
        if not (first and second and outcome.attention and run.point[spec.columns] in spec.compare):
            continue
        ranks, gained = np.array(outcome.attention.ranks), np.greater(second.right, first.right)
        for posts, some in {"all": ranks, f"only {spec.compare[1]} right": ranks[gained]}.items():
            counts = np.histogram(some, [*_RANKS.values(), np.inf])[0]
            shares = zip(_RANKS, 100 * counts / max(counts.sum(), 1), counts, strict=True)
            rows += [
                run.point | {"posts": posts, "rank": rank, "value": share, "count": count}
                for rank, share, count in shares
            ]
    return Table(pd.DataFrame(rows), "rank")


_RANKS = {"1": 1, "2": 2, "3": 3, "4-5": 4, "6-10": 6, "11-20": 11, "21+": 21}


def field_coverage(findings: Findings, spec: TableSpec) -> Table:
    """The percentage of the keywords that stand in each field."""
    rows = []
    for labels, records in _splits(findings):
        stemmed = findings.plan.data_set(labels["dataset"]).stemmed_gold
        shares = coverage(records, [*PAPER_FIELDS, "TA", "TAR"], stemmed_gold=stemmed)
        shares["references, not TA"] = shares.pop("TAR") - shares["TA"]
        rows += [labels | {"field": name, "value": 100 * it} for name, it in shares.items()]
    return Table(pd.DataFrame(rows), "field")


def lengths(findings: Findings, spec: TableSpec) -> Table:
    """The percentage of the keywords that have each number of words."""
    rows = []
    for labels, records in _splits(findings):
        counts = phrase_lengths(record["keywords"] for record in records)
        for words, count in counts.items():
            name, share = f"{words}{'+' * (words == LONGEST)}", count / sum(counts.values())
            rows.append(labels | {"words": name, "value": 100 * share, "count": count})
    return Table(pd.DataFrame(rows), "words")


def _splits(findings: Findings) -> Iterator[tuple[dict[str, Any], list[dict[str, Any]]]]:
    for name in findings.plan.axes["dataset"]:
        paths = findings.plan.data_set(name).model_dump(include={"train", "test"})
        splits = {split: findings.data.records(it).to_pylist() for split, it in paths.items() if it}
        for split, records in {"all": sum(splits.values(), []), **splits}.items():
            yield {"dataset": name, "split": split}, records


KINDS: dict[str, Callable[[Findings, TableSpec], Table]] = {
    "scores": scores,
    "t-test": t_test,
    "times": times,
    "attention": attention,
    "coverage": field_coverage,
    "lengths": lengths,
}
