"""`kpe idf`."""

from typing import Annotated

from typer import Context, Option

from kpe_spark.cli import arguments


@arguments.takes(arguments.RUNNING, arguments.READING)
def idf(
    context: Context,
    inputs: arguments.Inputs = None,
    output: Annotated[str | None, Option(metavar="PATH", help="The Parquet folder.")] = None,
    min_documents: Annotated[
        int | None, Option(metavar="N", help="Leave out keys in fewer documents. Default: 1.")
    ] = None,
    words_only: Annotated[
        bool | None, Option("--words-only", help="Count words, but not candidate phrases.")
    ] = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="The language of texts in doubt. Default: en.")
    ] = None,
) -> None:
    """Count the documents that hold each word and phrase, for extract's --idf."""
    from kpe_spark.cli.display import run_and_report
    from kpe_spark.pipelines import idf as pipeline
    from kpe_spark.pipelines.settings import IdfSettings

    run_and_report(pipeline.run, arguments.settings(IdfSettings, context))
