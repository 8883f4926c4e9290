"""`kpe train`."""

import sys
from typing import Annotated

from typer import Context, Option

from kpe_spark.cli import arguments
from kpe_spark.cli.reading_time import TIMING
from kpe_spark.methods import TRAINED


@arguments.takes(TIMING, arguments.RUNNING, arguments.READING)
def train(
    context: Context,
    inputs: arguments.Inputs = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help=f"One of: {', '.join(TRAINED)}.")
    ] = None,
    output: Annotated[str | None, Option(metavar="FOLDER", help="The model's folder.")] = None,
    epochs: Annotated[
        int | None, Option(metavar="N", help="A tagger's passes over the input.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="The same seed gives the same model. Default: 0.")
    ] = None,
    features: Annotated[
        str | None, Option(metavar="F1,F6", help="A CRF's word features. Default: F1 to F9.")
    ] = None,
    idf: Annotated[
        str | None,
        Option(metavar="PATH", help="A table from kpe idf. Default: count the input."),
    ] = None,
) -> None:
    """Train a model on documents that have keywords, for extract's --method."""
    from kpe_spark.cli.display import describe, long_progress
    from kpe_spark.pipelines.train import TrainSettings, run

    settings = arguments.settings(TrainSettings, context)
    with long_progress() as watcher:
        summary = run(settings, watcher)
    print(*describe(summary, f"the {settings.method} model"), sep="\n", file=sys.stderr)
    unused = summary.read - summary.written
    print(
        f"records    {summary.written:,} learned from, {unused:,} without keywords", file=sys.stderr
    )
