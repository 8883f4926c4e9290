"""`kpe extract`."""

import sys
from typing import Annotated

from typer import Context, Option

from kpe_spark.cli import arguments
from kpe_spark.errors import KpeError


@arguments.takes(arguments.EXTRACTING, arguments.RUNNING, arguments.READING)
def extract(
    context: Context,
    inputs: arguments.Inputs = None,
    text: Annotated[
        str | None, Option(metavar="DOCUMENT", help="One document, in place of INPUT.")
    ] = None,
    output: Annotated[
        str | None,
        Option(
            metavar="PATH",
            help="A .jsonl or .csv file, or else a Parquet folder. Default: JSON lines on stdout.",
        ),
    ] = None,
    udf: Annotated[
        str | None,
        Option(metavar="arrow|pandas", help="Use Spark, with this kind of batch. Default: arrow."),
    ] = None,
) -> None:
    """Add keyphrases to every document."""
    from kpe_spark.cli.display import describe_counts, run_and_report
    from kpe_spark.pipelines import extract as pipeline
    from kpe_spark.pipelines.settings import ExtractSettings

    settings = arguments.settings(ExtractSettings, context, but="text")
    if text is None:
        run_and_report(pipeline.run, settings)
    elif inputs:
        raise KpeError("give either --text or input files, not both.")
    else:
        for line in describe_counts(pipeline.run_on_text(text, settings).counts):
            print(line, file=sys.stderr)
