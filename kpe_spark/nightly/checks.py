"""Refusing the settings under which a night would harm its table."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from fnmatch import fnmatchcase
from itertools import islice

from kpe_spark.errors import KpeError
from kpe_spark.fields import KNOWN_FIELDS, field_names, sources
from kpe_spark.formats.batch import Reason
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.locations import Location
from kpe_spark.formats.names import missing_columns, no_text_column, plain
from kpe_spark.formats.reading import named_format, read_file
from kpe_spark.nightly.schema import other_fields, with_other_fields
from kpe_spark.nightly.settings import NightlySettings
from kpe_spark.nightly.table import Table, stored_batches
from kpe_spark.pipelines.extract import IDF_FROM_INPUT
from kpe_spark.pipelines.parcels import Tally, tally_of
from kpe_spark.record import RECORD_SCHEMA

_FILES_TO_SAMPLE = 100
_MOST_STRAY_LINES = 2


class NamedColumns:
    """The columns that the settings name. A file is read only once, so a typo would be for good.

    One night may lack a column. It is refused only if neither the archive nor the table shows it.
    """

    def __init__(self, settings: NightlySettings) -> None:
        self._settings = settings
        self._fields = set(other_fields(settings.fields)) - KNOWN_FIELDS
        self._kept = {it for it in settings.keep or () if plain(it) not in RECORD_SCHEMA.names}
        self._renamed = set(settings.column)

    def check_step(self, tally: Tally, table: Table, archive: Sequence[InputFile]) -> None:
        self._meet(tally)
        names = tally.schema().names
        stored = {*RECORD_SCHEMA.names, "keyphrases", *(self._settings.keep or ())}
        drops_columns = bool(set(names) - stored - set(other_fields(self._settings.fields)))
        if not tally.records or not (self._fields or self._renamed or drops_columns):
            return
        for file in archive[::-1][:_FILES_TO_SAMPLE]:
            if self._fields or self._renamed or self._kept:
                with suppress(KpeError, OSError), closing(read_file(file, self._settings)) as read:
                    self._meet(Tally.sum(map(tally_of, islice(read, 1))))
        unseen = _lacking(table, self._fields | self._renamed | self._kept)
        self._fields &= unseen
        self._renamed &= unseen
        self._kept &= unseen
        missing = {
            "--fields": self._fields,
            "--column": {self._settings.column[field] for field in self._renamed},
            "--keep": self._kept if drops_columns else set(),
        }
        for option, columns in missing.items():
            if columns:
                raise missing_columns(option, sorted(columns), names)

    def check_retag(self, table: Table) -> None:
        """A misspelt field would replace every row's phrases with none."""
        if unseen := " or ".join(sorted(_lacking(table, self._fields))):
            raise KpeError(f"no row of the table has {unseen}. Check --fields.")

    def _meet(self, tally: Tally) -> None:
        names = set(tally.schema().names)
        self._fields -= names
        self._kept -= names
        self._renamed -= tally.renamed_fields


def _lacking(table: Table, names: Iterable[str]) -> set[str]:
    """The fields and other columns that no row of the table has."""
    unseen = set(names)
    for file in reversed(table.files):
        for rows in stored_batches(table.root, file) if unseen else ():
            found = with_other_fields(rows, sorted(unseen - set(RECORD_SCHEMA.names)))
            unseen = {name for name in unseen if found[name].null_count == len(found)}
    return unseen


def check_reading(file: str, tally: Tally, settings: NightlySettings) -> None:
    """Refuse a file that another option would read, since it would else count as read."""
    wanted = {column for name in field_names(settings.fields) for column in sources(name)}
    if (names := tally.schema().names) and wanted.isdisjoint(names):
        raise no_text_column(file, names)
    if tally.set_aside.get(Reason.WRONG_ENCODING, 0) > max(tally.records, _MOST_STRAY_LINES):
        raise KpeError(f"most of {file} is in another encoding. Name it with --encoding.")
    if settings.format and not tally.records and sum(tally.set_aside.values()) > _MOST_STRAY_LINES:
        raise KpeError(f"nothing in {file} is of the format {settings.format}. Check --format.")


def check_settings(settings: NightlySettings) -> None:
    if settings.idf == IDF_FROM_INPUT:
        raise KpeError(
            "--idf input would give a post other phrases from night to night. "
            "Build a table with kpe idf, and give its path."
        )
    if not settings.inputs and not settings.retag:
        raise KpeError("there is nothing to read. Name the archive's folder, or a glob.")
    if settings.days and not settings.retag:
        raise KpeError("--days says which days to retag, so it needs --retag.")
    if settings.overwrite:
        raise KpeError("kpe nightly never overwrites its table. To tag it anew, use --retag.")
    if settings.format:
        named_format(settings.format)


def check_apart(table: Location, inputs: list[Location]) -> None:
    def parts(location: Location) -> list[str]:
        name = os.path.realpath(location.path) if location.is_local else str(location)
        return name.rstrip("/").split("/")

    for archive in inputs:
        if _overlap(parts(table), parts(archive)):
            raise KpeError(f"the table {table} and the archive {archive} must lie apart.")


def _overlap(folder: list[str], patterns: list[str]) -> bool:
    """Whether one lies in the other. A glob that reached the table would feed it its own rows."""
    for name, pattern in zip(folder, patterns, strict=False):
        if pattern == "**":
            return True
        if name != pattern and not fnmatchcase(name, pattern):
            return False
    return True
