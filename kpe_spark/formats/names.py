"""Which of a file's columns are which fields of the record."""

import re
from collections.abc import Iterable, Sequence

from kpe_spark.errors import KpeError, NoTextColumn
from kpe_spark.formats.options import ReadOptions
from kpe_spark.record import DEFAULT_FIELDS, RECORD_SCHEMA
from kpe_spark.sections import BODY_FIELDS

_TEXT_ALIASES = ("full_text", "fulltext", "body", "content", "tweet", "tweet_text", "message")


def plain(name: str) -> str:
    """A column's name without case, spacing or punctuation: ` Full Text` gives `full_text`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def text_names(options: ReadOptions) -> set[str]:
    """The plain names of the columns that can hold text or phrases to read."""
    named = [*(options.fields or ()), *options.column.values()]
    return {*DEFAULT_FIELDS, *_TEXT_ALIASES, "keywords", "keyphrases", *map(plain, named)}


def marks_of_our_own(options: ReadOptions) -> set[str]:
    """A file with any of these columns is read as it is: our output, or what the user names."""
    others = set(options.fields or ()) - set(RECORD_SCHEMA.names) - set(BODY_FIELDS)
    return {"keyphrases", *options.column.values(), *others}


def find_fields(file: str, names: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """The columns that stand for a field of the record under another name, and that field."""
    renames = {}
    for field, wanted in options.column.items():
        matches = [wanted] if wanted in names else _called(names, [plain(wanted)])
        renames[matches[0] if matches else wanted] = field
    for field in dict.fromkeys([*RECORD_SCHEMA.names, *(options.fields or ())]):
        if field in names or field in options.column:
            continue
        free = [name for name in names if name not in {*renames, *(options.fields or ())}]
        matches = _called(free, [plain(field)])
        if field == "text" and not matches and "text" in (options.fields or DEFAULT_FIELDS):
            # Beside an abstract, `full_text` is a paper's body: a field that is read only by name.
            is_paper = _called(names, ["abstract"])
            matches = [] if is_paper else _called(free, _TEXT_ALIASES)
        if len(matches) > 1 and field in DEFAULT_FIELDS:
            raise KpeError(
                f"{file} has more than one possible {field} column: {', '.join(matches)}.\n"
                f"Name the one to use: --column {field}={matches[0]}"
            )
        if len(matches) == 1:
            renames[matches[0]] = field
    return renames


def renamed(names: Sequence[str], renames: dict[str, str]) -> list[str]:
    """Distinct names for all columns. A repeated or displaced one gets a number: `text_2`."""
    taken = {renames[name] for name in names if name in renames}
    pending, result = dict(renames), []
    for index, name in enumerate(names, 1):
        if name in pending:
            result.append(pending.pop(name))
            continue
        free, copy = name or f"column_{index}", 1
        while free in taken:
            copy += 1
            free = f"{name}_{copy}"
        taken.add(free)
        result.append(free)
    return result


def no_text_column(file: str, names: Sequence[str]) -> KpeError:
    likely = max(names, key=lambda name: any(it in plain(name) for it in ("text", *_TEXT_ALIASES)))
    error = NoTextColumn(
        f"{file} has no text column. It has: {', '.join(names)}.\n"
        f"Name the one to use: --column text={likely}"
    )
    error.names = names
    return error


def missing_columns(option: str, missing: Sequence[str], names: Sequence[str]) -> KpeError:
    return KpeError(
        f"{option} names {', '.join(missing)}, which the input lacks. It has: {', '.join(names)}."
    )


def _called(names: Iterable[str], plain_names: Sequence[str]) -> list[str]:
    # Punctuation at the edge tells columns apart: MongoDB's `_id` is not the post's `id`.
    return [name for name in names if plain(name) in plain_names and not name.startswith("_")]
