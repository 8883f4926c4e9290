"""The arguments that commands share. None stands for "not given", so that a file can set it."""

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Context, Option

if TYPE_CHECKING:
    from kpe_spark.pipelines.settings import JobSettings

Command = Callable[..., None]
Loaded = TypeVar("Loaded", bound="JobSettings")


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
Idf = Annotated[
    str | None,
    Option(metavar="PATH", help="A table from kpe idf. In kpe extract, input counts the input."),
]
Language = Annotated[
    str | None,
    Option(
        metavar="CODE",
        help="The language of texts in doubt, or of all texts with a named method. Default: en.",
    ),
]
StopPhrases = Annotated[
    str | None, Option(metavar="FILE", help="Phrases never to give, one a line.")
]
Vocabulary = Annotated[
    str | None,
    Option(metavar="FILE", help="Give only these terms: a list, or a table with synonyms."),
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

# Groups of options, for `takes`.
EXTRACTING = {
    "method": Method,
    "top": Top,
    "language": Language,
    "idf": Idf,
    "stop_phrases": StopPhrases,
    "vocabulary": Vocabulary,
    "keep": Keep,
}
RUNNING = {"config": Config, "overwrite": Overwrite, "master": Master}
READING = {
    "fields": Fields,
    "format": Format,
    "column": Column,
    "encoding": Encoding,
    "dates": Dates,
}


def takes(*groups: Mapping[str, Any], but: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Add groups of options after a command's own. It gets their values through `settings`."""

    def add(command: Command) -> Command:
        own = inspect.signature(command).parameters
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for group in groups
            for name, kind in group.items()
            if name not in (*own, *but)
        ]

        @functools.wraps(command)
        def run(**values: Any) -> None:
            command(**{name: values[name] for name in own})

        run.__signature__ = inspect.Signature([*own.values(), *shared])  # type: ignore[attr-defined]
        return run

    return add


def settings(kind: type[Loaded], context: Context, but: str | None = None) -> Loaded:
    """Those of the --config file, overridden by the command line's."""
    config = context.params.get("config")
    return kind.load(Path(config) if config else None, given(context, but))


def given(context: Context, but: str | None = None) -> dict[str, Any]:
    """The settings that the command line gave, by name."""
    return {
        name: value
        for name, value in context.params.items()
        if name not in ("config", but) and value not in (None, (), [])
    }
