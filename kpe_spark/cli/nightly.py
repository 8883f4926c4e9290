"""`kpe nightly`."""

from typing import Annotated

from typer import Argument, Context, Option

from kpe_spark.cli import arguments


@arguments.takes(arguments.EXTRACTING, arguments.RUNNING, arguments.READING, but=("overwrite",))
def nightly(
    context: Context,
    inputs: Annotated[
        list[str] | None, Argument(metavar="ARCHIVE", help="Folders, files or globs.")
    ] = None,
    output: Annotated[
        str | None, Option(metavar="TABLE", help="The Delta table. The first run makes it.")
    ] = None,
    dry_run: Annotated[
        bool | None, Option("--dry-run", help="Show what would be read, and write nothing.")
    ] = None,
    retag: Annotated[
        bool | None, Option("--retag", help="Also tag again the rows of another fingerprint.")
    ] = None,
    days: Annotated[
        str | None, Option(metavar="FIRST..LAST", help="The days to retag. Default: all.")
    ] = None,
    max_broken: Annotated[
        float | None,
        Option(
            metavar="SHARE", help="Exit with 1 if this much of a file is broken. Default: 0.01."
        ),
    ] = None,
    step_mb: Annotated[
        float | None, Option(metavar="N", help="The text a commit takes in. Default: 256 a core.")
    ] = None,
    quiet_hours: Annotated[
        float | None,
        Option(metavar="N", help="A file unwritten for this long is finished. Default: 12."),
    ] = None,
) -> None:
    """Tag what is new in an archive, into a Delta table."""
    from kpe_spark.cli.nightly_display import run_and_report
    from kpe_spark.nightly import night
    from kpe_spark.nightly.settings import NightlySettings

    run_and_report(night.run, arguments.settings(NightlySettings, context))
