"""`kpe experiment`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def experiment(
    file: Annotated[Path, Argument(metavar="FILE", help="A TOML file, as in conf/experiments.")],
    data: Annotated[
        str | None, Option(metavar="FOLDER", help="Where the data sets are. Default: data.")
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="FOLDER", help="For the runs and tables. Default: results.")
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="AXIS=A,B", help="Run part of the grid, as in method=crf. Repeatable."),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="For every run, as in hidden=64. Repeatable."),
    ] = None,
) -> None:
    """Run a grid of methods and settings, from where it last stopped, and write its tables."""
    from kpe_spark.cli.display import long_progress
    from kpe_spark.experiments.experiment import run_experiment
    from kpe_spark.experiments.plan import Plan

    given = {"data": data, "output": output, "overrides": overrides}
    plan = Plan.load(file, {name: value for name, value in given.items() if value})
    with long_progress() as watcher:
        report = run_experiment(plan, only or [], watcher)
    print(
        f"runs       {report.ran} made, {report.reused} reused, {report.waiting} still to make",
        *(f"left out   {note}" for note in report.left_out),
        *(f"written    {path}" for path in report.files),
        sep="\n",
        file=sys.stderr,
    )
