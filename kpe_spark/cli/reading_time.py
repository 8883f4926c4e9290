"""`kpe frequencies`, `kpe lexicon` and `kpe expand`."""

from typing import Annotated

from typer import Argument, Context, Option

from kpe_spark.cli import arguments

_Output = Annotated[
    str | None, Option(metavar="PATH", help="A .csv or .jsonl file, or else a Parquet folder.")
]
_Frequencies = Annotated[
    str | None,
    Option(metavar="FILE", help="The BNC list, or a table of word and count. Default: wordfreq."),
]
_FrequenciesColumn = Annotated[
    list[str] | None, Option(metavar="FIELD=NAME", help="The list's column for word or count.")
]
TIMING = {
    "lexicon": Annotated[
        str | None, Option(metavar="PATH", help="From kpe lexicon, or a table of word and time.")
    ],
    "lexicon_column": Annotated[
        list[str] | None,
        Option(metavar="FIELD=NAME", help="The lexicon's column for word or reading_time."),
    ],
    "vectors": Annotated[
        str | None, Option(metavar="FILE", help="GloVe, word2vec or fastText vectors, as text.")
    ],
    "characters": Annotated[
        str | None,
        Option(metavar="FOLDER", help="A BiLSTM, to time words with no vector. Default: bundled."),
    ],
}


@arguments.takes(arguments.RUNNING, arguments.READING)
def frequencies(
    context: Context,
    inputs: arguments.Inputs = None,
    frequencies: _Frequencies = None,
    frequencies_column: _FrequenciesColumn = None,
    output: _Output = None,
) -> None:
    """Count a corpus's words, and join them with their frequency in English at large."""
    from kpe_spark.cli.coverage import run_with_coverage
    from kpe_spark.pipelines.frequencies import FrequenciesSettings, run

    run_with_coverage(run, arguments.settings(FrequenciesSettings, context))


@arguments.takes(arguments.RUNNING, but=("master",))
def lexicon(
    context: Context,
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="GAZE", help="A corpus each: a folder, or a table of reader, word, time."),
    ] = None,
    frequencies: _Frequencies = None,
    frequencies_column: _FrequenciesColumn = None,
    output: _Output = None,
    combine: Annotated[
        str | None,
        Option(metavar="shared|union", help="Which words of several corpora. Default: shared."),
    ] = None,
    regularise: Annotated[
        str | None,
        Option(metavar="WHICH", help="Correct for frequency, length, both or none. Default: both."),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="FIELD=NAME", help="The column for word, time, reader or sentence."),
    ] = None,
    encoding: arguments.Encoding = None,
) -> None:
    """Turn eye-tracking corpora into a lexicon: a reading time from 0 to 1 for each word."""
    from kpe_spark.cli.display import run_and_report
    from kpe_spark.pipelines.lexicon import LexiconSettings, run

    run_and_report(run, arguments.settings(LexiconSettings, context))


@arguments.takes(TIMING, arguments.RUNNING, arguments.READING)
def expand(
    context: Context,
    inputs: arguments.Inputs = None,
    output: _Output = None,
) -> None:
    """Add a corpus's words to a lexicon, each timed by its ten nearest lexicon words."""
    from kpe_spark.cli.coverage import run_with_coverage
    from kpe_spark.pipelines.expand import ExpandSettings, run

    run_with_coverage(run, arguments.settings(ExpandSettings, context))
