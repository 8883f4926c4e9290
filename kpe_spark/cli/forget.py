"""`kpe forget`."""

from typing import Annotated

from typer import Argument, Context, Option

from kpe_spark.cli import arguments


def forget(
    context: Context,
    output: Annotated[str, Argument(metavar="TABLE", help="A table of kpe nightly.")],
    ids: Annotated[str | None, Option(metavar="FILE", help="The posts' ids, one a line.")] = None,
    namespace: Annotated[
        str | None, Option(metavar="NAME", help="Only in this namespace. Default: in all.")
    ] = None,
    purge: Annotated[
        bool | None,
        Option("--purge", help="Erase deleted posts from old versions and set-aside lines too."),
    ] = None,
    master: arguments.Master = None,
) -> None:
    """Remove posts from a table of kpe nightly, and keep them out."""
    from kpe_spark.cli.nightly_display import run_and_report
    from kpe_spark.nightly import forget as pipeline
    from kpe_spark.nightly.settings import ForgetSettings

    run_and_report(pipeline.run, ForgetSettings.parse(arguments.given(context)))
