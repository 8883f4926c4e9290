"""Where a report's files go. None replaces an old one until all are written."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import PurePosixPath

import pyarrow as pa
from pyarrow import fs

from kpe_spark.errors import KpeError
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.locations import Location
from kpe_spark.formats.writing import TextFormat
from kpe_spark.pipelines.output import Output, output_at
from kpe_spark.pipelines.relations import local_rows, matching
from kpe_spark.pipelines.rows import Rows

_AS_IT_IS = TextFormat(lambda schema: b"", lambda rows: b"".join(rows["content"].to_pylist()))


def file_rows(contents: Mapping[str, bytes]) -> Rows:
    return local_rows(pa.table({"name": list(contents), "content": list(contents.values())}))


class ReportFiles(Output):
    """Takes `file_rows`. `places` pairs a content's name with where it goes, the page first."""

    keeps_order = False

    def __init__(self, places: Sequence[tuple[str, Location]], read: Sequence[Location]) -> None:
        self._places, self._read = places, read
        self._files = [(name, output_at(place, _AS_IT_IS)) for name, place in places]
        self._page = self._files[0][1]
        self.name, self.set_aside = self._page.name, self._page.set_aside

    def check(self, inputs: Sequence[InputFile], overwrite: bool) -> None:
        for _, place in self._places:
            if place.parent.info().type == fs.FileType.File:
                raise KpeError(f"{place.parent} is a file, so it cannot hold {place.name}.")
            for folder in self._read:
                if PurePosixPath(str(folder)) in PurePosixPath(str(place)).parents:
                    raise KpeError(
                        f"{place} would lie among the results in {folder}, and be read with "
                        "them next time.\nChoose a place outside that folder."
                    )
        for _, file in self._files:
            file.check(inputs, overwrite)

    @contextmanager
    def staged(self) -> Iterator[None]:
        with ExitStack() as stack:
            for _, file in self._files:
                stack.enter_context(file.staged())
            yield

    def write(self, rows: Rows) -> int:
        """Returns how many files were written."""
        return sum(file.write(matching(rows, "name", name)) for name, file in self._files)

    def write_set_aside(self, lines: Iterable[bytes]) -> None:
        self._page.write_set_aside(lines)
