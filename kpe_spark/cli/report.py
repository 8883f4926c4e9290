"""`kpe report`."""

import sys
from contextlib import nullcontext
from typing import Annotated

from typer import Argument, Context, Option

from kpe_spark.cli import arguments


def report(
    context: Context,
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="RESULTS", help="Outputs of kpe extract, or tables of kpe nightly."),
    ] = None,
    output: Annotated[str | None, Option(metavar="FILE.html", help="The page.")] = None,
    tables: Annotated[
        str | None, Option(metavar="FOLDER", help="Also write the figures as CSV, and the graph.")
    ] = None,
    graphml: Annotated[
        str | None, Option(metavar="FILE.graphml", help="Also write the graph of phrases.")
    ] = None,
    top: Annotated[
        int | None, Option(metavar="N", help="How many top phrases, up to 5,000. Default: 1,000.")
    ] = None,
    period: Annotated[
        str | None,
        Option(metavar="day|week|month|year", help="For posts. Default: the shortest with enough."),
    ] = None,
    config: arguments.Config = None,
    overwrite: arguments.Overwrite = None,
    master: arguments.Master = None,
    column: arguments.Column = None,
    dates: arguments.Dates = None,
) -> None:
    """Write a page that shows what the results are about, and what is new."""
    from kpe_spark.cli.display import counted, describe, long_progress
    from kpe_spark.pipelines import report as pipeline

    settings = pipeline.ReportSettings.load(config, arguments.given(context))
    with long_progress() if sys.stderr.isatty() else nullcontext() as watcher:
        summary, notes = pipeline.run(settings, watcher)
    written = "the report"
    if summary.written > 1:
        written = f"{counted(summary.written - 1, 'file')} of figures, and the report"
    lines = [*describe(summary, written), *(f"note       {note}" for note in notes)]
    print(*lines, sep="\n", file=sys.stderr)
