"""Checking that the inputs are results, and telling the outputs of different runs apart."""

import functools
from collections.abc import Sequence
from contextlib import closing
from itertools import islice

from kpe_spark.errors import KpeError, NoTextColumn
from kpe_spark.formats import delta
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.locations import Location
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.reading import read_file
from kpe_spark.report.tagged import RUN, are_results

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


def with_runs(files: Sequence[InputFile]) -> list[InputFile]:
    """Where there are several runs, each file gives its records a column that names its own.

    `kpe extract` does not store its model, so two of its outputs may be of different ones.
    Nightly tables count as one run, since their rows have fingerprints.
    """
    outputs = [_output_of(file) for file in files]
    by_name = {str(output): output for output in outputs}
    is_table = functools.cache(lambda name: delta.is_table(by_name[name]))
    runs = [
        "" if file.partition and is_table(str(it)) else str(it)
        for file, it in zip(files, outputs, strict=True)
    ]
    if len({run for file, run in zip(files, runs, strict=True) if not file.stray}) < 2:
        return list(files)
    return [
        file._replace(partition=(*file.partition, (RUN, run)))
        for file, run in zip(files, runs, strict=True)
    ]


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
