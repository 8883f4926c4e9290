"""Checking that the inputs are results, and finding which model tagged each file."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import islice

import pyarrow as pa

from kpe_spark.errors import KpeError, NoTextColumn
from kpe_spark.formats import delta
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.locations import Location
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.reading import read_file
from kpe_spark.pipelines.fingerprint import FOOTER_KEY
from kpe_spark.pipelines.native_parquet import read_footers
from kpe_spark.report.tagged import MODEL, UNRECORDED, are_results

_MOST_CHECKED = 20  # in later runs, records that are no results are counted


def no_result(subject: str, names: Sequence[str]) -> KpeError:
    lack = "no keyphrases column"
    if "keyphrases" in names:
        lack = "a keyphrases column, but not of phrases with keys"
    return KpeError(
        f"{subject} is not a result: it has {lack}. Its columns are: {', '.join(names)}.\n"
        "Give the output of kpe extract, or a table of kpe nightly."
    )


def check_results(files: Sequence[InputFile], options: ReadOptions) -> None:
    """Look at the first records of each run."""
    firsts: dict[str, InputFile] = {}
    for file in files:
        if not file.stray:
            firsts.setdefault(str(_output_of(file)), file)
    for name, file in islice(firsts.items(), _MOST_CHECKED):
        try:
            with closing(read_file(file, options)) as batches:
                first = next(batches, None)
        except NoTextColumn as error:
            raise no_result(name, error.names) from None
        if first and len(first.records) and not are_results(first.records):
            raise no_result(name, first.records.schema.names)


def with_models(files: Sequence[InputFile]) -> tuple[list[InputFile], str | None]:
    """The files, and the model of them all. If there are several, each file names its own."""
    data = [file for file in files if not file.stray]
    in_tables = delta.in_tables(file.location for file in data)
    others = {str(file.location): file.location for file in data}
    others = {name: place for name, place in others.items() if name not in in_tables}
    found = dict.fromkeys(others, UNRECORDED) | _recorded(others.values())
    distinct = {found.get(str(file.location)) for file in data}  # a table's rows have their own
    if len(distinct) < 2:
        return list(files), next(iter(distinct), None)
    return [
        file._replace(partition=(*file.partition, (MODEL, found.get(str(file.location)))))
        for file in files
    ], None


def _recorded(places: Iterable[Location]) -> dict[str, str]:
    parquet = [place for place in places if place.name.endswith(".parquet")]
    try:
        footers = read_footers(parquet)
    except (pa.ArrowException, OSError):  # reading sets the damaged file aside
        return {}
    return {
        str(place): footer.notes[FOOTER_KEY].decode(errors="replace")
        for place, footer in zip(parquet, footers, strict=True)
        if FOOTER_KEY in footer.notes
    }


def _output_of(file: InputFile) -> Location:
    """A file of its own, or the folder that a Parquet part or a table's file belongs to."""
    place = file.location
    if not place.name.endswith(".parquet") or not (
        file.partition or place.name.startswith("part-")
    ):
        return place
    for _ in range(1 + len(file.partition)):
        place = place.parent
    return place
