"""The `kpe` command. A subcommand is one module, and one line in `COMMANDS`.

These modules import the pipelines only once a command runs, so that `--help` is quick.
"""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Sequence

import typer

from kpe_spark.cli.assemble import assemble
from kpe_spark.cli.dataset import dataset
from kpe_spark.cli.evaluate import evaluate
from kpe_spark.cli.experiment import experiment
from kpe_spark.cli.extract import extract
from kpe_spark.cli.forget import forget
from kpe_spark.cli.idf import idf
from kpe_spark.cli.nightly import nightly
from kpe_spark.cli.reading_time import expand, frequencies, lexicon
from kpe_spark.cli.report import report
from kpe_spark.cli.train import train
from kpe_spark.errors import KpeError

COMMANDS: list[Callable[..., None]] = [
    extract,
    idf,
    nightly,
    forget,
    report,
    assemble,
    evaluate,
    dataset,
    train,
    experiment,
    frequencies,
    lexicon,
    expand,
]

_OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    help="Keyphrases for millions of posts or papers, on Apache Spark.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command(no_args_is_help=True)(command)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 if it succeeded, 1 if it failed, 2 if it was misspelt."""
    # Searching the libraries for cycles, as they load and at exit, takes a third of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="kpe")
    except (KpeError, OSError) as error:
        if os.environ.get("KPE_DEBUG"):
            raise
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
