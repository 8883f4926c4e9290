"""The arguments that commands share. None stands for "not given", so that a file can set it."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option


def _reading(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel="Reading")


Inputs = Annotated[
    list[str] | None,
    Argument(metavar="INPUT", help="Files, folders or globs, local or by URI."),
]
Method = Annotated[
    str | None,
    Option(metavar="NAME", help="A method, such as textrank, or a model. Default: auto."),
]
Top = Annotated[
    int | None, Option(metavar="N", help="The most keyphrases a document. Default: 10.")
]
Keep = Annotated[
    str | None,
    Option(metavar="A,B", help="The columns to keep beside the record's own. Default: all."),
]
Config = Annotated[
    Path | None, Option(metavar="FILE", help="A TOML file of settings. The command line wins.")
]
Overwrite = Annotated[
    bool | None, Option("--overwrite", help="Replace an earlier output, once the new one is whole.")
]
Master = Annotated[
    str | None,
    Option(metavar="URL", help="Use Spark, at this master, even for a small input: local[4]."),
]
Fields = Annotated[
    str | None, _reading("A,B", "The columns to read. Default: text, title, abstract, references.")
]
Format = Annotated[str | None, _reading("NAME", "The files' format. Default: found from content.")]
Column = Annotated[
    list[str] | None, _reading("FIELD=NAME", "The column for a field, as in text=body. Repeatable.")
]
Encoding = Annotated[
    str | None, _reading("NAME", "The encoding, if not UTF-8, UTF-16 or Windows-1252.")
]
Dates = Annotated[str | None, _reading("day-first|month-first", "How to read 01/02/2024.")]


def given(context: Context, but: str | None = None) -> dict[str, Any]:
    """The settings that the command line gave, by name."""
    return {
        name: value
        for name, value in context.params.items()
        if name not in ("config", but) and value not in (None, (), [])
    }
