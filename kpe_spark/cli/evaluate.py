"""`kpe evaluate`."""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from kpe_spark.cli import arguments

if TYPE_CHECKING:
    from kpe_spark.evaluation import Score

_SCOPES = {"all": "All gold phrases", "present": "Gold phrases present in the text"}


@arguments.takes(arguments.RUNNING, arguments.READING)
def evaluate(
    context: Context,
    inputs: arguments.Inputs = None,
    gold: Annotated[
        str | None,
        Option(metavar="PATH", help="A table of id and keywords. Default: the results' keywords."),
    ] = None,
    gold_column: Annotated[
        list[str] | None, Option(metavar="FIELD=NAME", help="As --column, for the gold table.")
    ] = None,
    stemmed_gold: Annotated[
        bool | None,
        Option(
            "--stemmed-gold/--unstemmed-gold",
            help="Whether the gold is Porter stems already. Default: either kind matches.",
        ),
    ] = None,
    top: Annotated[
        str | None, Option(metavar="K,K", help="Where to cut the ranking. Default: 1,3,5,7,10.")
    ] = None,
    output: Annotated[
        str | None,
        Option(metavar="PATH", help="Also save the scores: .json, .csv, .jsonl or Parquet."),
    ] = None,
) -> None:
    """Score extract's results against gold keywords: precision, recall and F1, with intervals."""
    from kpe_spark.cli.display import run_and_report
    from kpe_spark.pipelines import evaluate as pipeline
    from kpe_spark.pipelines.job import Summary
    from kpe_spark.pipelines.progress import Watcher

    scores: list[Score] = []

    def run(settings: pipeline.EvaluateSettings, watcher: Watcher) -> Summary:
        report = pipeline.run(settings, watcher)
        scores.extend(report.scores)
        return report.summary

    run_and_report(run, arguments.settings(pipeline.EvaluateSettings, context))
    print(*_tables(scores), sep="\n")


def _tables(scores: "list[Score]") -> Iterator[str]:
    for scope, grouped in groupby(scores, lambda score: score.scope):
        rows = list(grouped)
        yield f"\n{_SCOPES[scope]}: {rows[0].gold:,} in {rows[0].documents:,} documents"
        yield f"{'':7}{'k':>3}{'precision':>11}{'recall':>8}{'F1':>7}   95% interval of F1"
        for it in rows:
            yield (
                f"{it.average:7}{it.k or 'all':>3}{100 * it.precision:11.2f}{100 * it.recall:8.2f}"
                f"{100 * it.f1:7.2f}   {100 * it.f1_low:.2f} to {100 * it.f1_high:.2f}"
            )
