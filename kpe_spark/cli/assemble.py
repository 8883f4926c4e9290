"""`kpe assemble`."""

from typing import Annotated

from typer import Context, Option

from kpe_spark.cli import arguments


@arguments.takes(arguments.RUNNING, arguments.READING, but=("fields",))
def assemble(
    context: Context,
    inputs: arguments.Inputs = None,
    output: Annotated[
        str | None, Option(metavar="PATH", help="A .jsonl or .csv file, or else a Parquet folder.")
    ] = None,
    titles: Annotated[
        str | None,
        Option(metavar="PATH", help="A table of ids and titles, for papers outside the input."),
    ] = None,
    titles_column: Annotated[
        list[str] | None, Option(metavar="FIELD=NAME", help="As --column, for the titles table.")
    ] = None,
    max_cited_by: Annotated[
        int | None,
        Option(metavar="N", help="The most citing titles for one paper. Default: 100,000."),
    ] = None,
) -> None:
    """Turn papers' reference_ids into titles, and give each the titles of those that cite it."""
    from kpe_spark.cli.display import run_and_report
    from kpe_spark.pipelines import assemble as pipeline

    run_and_report(pipeline.run, arguments.settings(pipeline.AssembleSettings, context))
