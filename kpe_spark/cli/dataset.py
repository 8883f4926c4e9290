"""`kpe dataset`."""

from typing import Annotated

from typer import Context, Option

from kpe_spark.cli import arguments


@arguments.takes(arguments.RUNNING, arguments.READING, but=("fields",))
def dataset(
    context: Context,
    inputs: arguments.Inputs = None,
    output: Annotated[
        str | None, Option(metavar="FOLDER", help="Gets a Parquet folder each: train, dev, test.")
    ] = None,
    dev: Annotated[
        float | None, Option(metavar="SHARE", help="The share of posts in dev. Default: 0.1.")
    ] = None,
    test: Annotated[
        float | None, Option(metavar="SHARE", help="The share of posts in test. Default: 0.1.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Another seed gives another split. Default: 0.")
    ] = None,
) -> None:
    """Make training data from raw posts, with each post's one hashtag as its keyphrase."""
    from kpe_spark.cli.display import run_and_report
    from kpe_spark.pipelines import dataset as pipeline

    run_and_report(pipeline.run, arguments.settings(pipeline.DatasetSettings, context))
