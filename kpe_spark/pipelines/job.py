"""What every job does around its own transform: list, check, read, write and count."""

import re
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple, Self

from msgspec.structs import replace
from pydantic import BaseModel
from pyspark.sql import SparkSession

from kpe_spark.errors import KpeError
from kpe_spark.formats.listing import OUTPUT_VERSION, SUMMARY_FILE, InputFile, list_files
from kpe_spark.formats.locations import Location
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.reading import named_format, read_file
from kpe_spark.pipelines.documents import Documents, read_locally, read_on_spark
from kpe_spark.pipelines.hadoop import locate_anywhere
from kpe_spark.pipelines.output import Output, output_at
from kpe_spark.pipelines.parcels import Tally
from kpe_spark.pipelines.progress import Watcher, watching_tasks
from kpe_spark.pipelines.rows import Rows
from kpe_spark.pipelines.session import SPARK_ERRORS, explain, spark_is_provided, spark_session
from kpe_spark.pipelines.settings import JobSettings
from kpe_spark.pipelines.tasks import weight

# One core is done with this much text before Spark and its workers would have started.
SMALL_INPUT_BYTES = 64 << 20

# How Spark's own Parquet reading ends on what our reader would set aside.
_NEEDS_OUR_READER = re.compile(
    r"FAILED_READ_FILE|CAST_OVERFLOW|Wrapping .* failed|kpe_spark\.errors\.KpeError"
)


class Summary(BaseModel):
    """What a job did. `read` counts the usable records; `set_aside` the rest, by reason."""

    version: int = OUTPUT_VERSION
    output: str
    files: int
    read: int
    written: int
    set_aside: dict[str, int]
    set_aside_file: str | None
    examples: list[str]
    events: dict[str, int]
    skipped: list[str]
    counts: dict[str, int] = {}  # the job's own, by what they count
    startup_seconds: float | None  # Spark's, or None if it was not used
    running_seconds: float


class Result(NamedTuple):
    rows: Rows
    notes: Mapping[str, str] = {}  # small files for a Parquet folder, by name
    counts: Mapping[str, int] = {}


class SideInput(NamedTuple):
    """A second table that a job joins to its input."""

    name: str
    options: ReadOptions


Transform = Callable[[Documents], Result]


class Job:
    """One run, as a context manager. Spark starts only when something needs it."""

    def __init__(self, settings: JobSettings, watcher: Watcher | None = None) -> None:
        self._settings = settings
        self.watcher = watcher or Watcher()
        self.spark: SparkSession | None = None
        self.side: Documents | None = None  # the side input, by the time a transform runs
        self._resources = ExitStack()
        self._began = time.perf_counter()
        self.startup_seconds = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._resources:
            if isinstance(error, SPARK_ERRORS):
                raise explain(error) from error

    def locate(self, name: str) -> Location:
        return locate_anywhere(name, self.start_spark)

    def scratch(self) -> Path:
        """A folder on the driver that lasts as long as the job."""
        return Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="kpe-")))

    def defer(self, clean_up: Callable[[], object]) -> None:
        """Call `clean_up` at the job's end, while Spark still runs."""
        self._resources.callback(clean_up)

    def prepare(
        self, output: Output | None = None, side: SideInput | None = None
    ) -> tuple[list[InputFile], Output]:
        """List the inputs, and check that the output may be written."""
        settings = self._settings
        if not settings.inputs:
            raise KpeError("there is nothing to read. Name a file, a folder or a glob.")
        if settings.format:
            named_format(settings.format)
        self._files = list_files(settings.inputs, self.locate)
        self._side = side
        self._side_files = list_files([side.name], self.locate) if side else []
        place = self.locate(settings.output) if settings.output else None
        self._output = output or output_at(place)
        needed = [InputFile(self.locate(name), 0) for name in settings.also_read]
        self._output.check(self._files + self._side_files + needed, settings.overwrite)
        return self._files, self._output

    def run(
        self,
        transform: Transform,
        check_columns: Callable[[list[str]], object],
        output: Output | None = None,
        side: SideInput | None = None,
    ) -> Summary:
        """Read the inputs, and write what `transform` makes of them."""
        settings = self._settings
        self.prepare(output, side)
        every_file = self._files + self._side_files

        def checked(documents: Documents) -> Result:
            check_columns(documents.schema.names)
            return transform(documents)

        if not (settings.needs_spark or spark_is_provided() or _is_large(every_file)):
            self.watcher.step("Reading")
            return self._write(read_locally(self._files, settings), checked)

        self._look_ahead(check_columns)
        spark = self.start_spark()
        self.watcher.step("Reading")
        documents = read_on_spark(spark, self._files, settings, not self._output.keeps_order)
        try:
            return self._write(documents, checked)
        except SPARK_ERRORS as error:
            if not (documents.is_native and _NEEDS_OUR_READER.search(str(error))):
                raise
        self.watcher.step("Reading again, to set aside what Spark cannot read")
        return self._write(read_on_spark(spark, self._files, settings, native=False), checked)

    def start_spark(self) -> SparkSession:
        if not self.spark:
            self.watcher.step("Starting Spark")
            began = time.perf_counter()
            self.spark = self._resources.enter_context(spark_session(self._settings.master))
            self._resources.enter_context(watching_tasks(self.spark, self.watcher))
            self.startup_seconds = time.perf_counter() - began
        return self.spark

    def _look_ahead(self, check_columns: Callable[[list[str]], object]) -> None:
        """Meet the faults of the first file's header before Spark starts."""
        files = [file for file in self._files if not file.stray]
        if not files:
            return
        with closing(read_file(files[0], self._settings)) as batches:
            first = next(batches, None)
        # In JSON, or in another file, a missing column may yet appear.
        if first and len(files) == 1 and first.has_all_columns:
            check_columns(first.records.schema.names)

    def _read_side(self, native: bool) -> Documents | None:
        if not self._side:
            return None
        try:
            if not self.spark:
                return read_locally(self._side_files, self._side.options)
            side = read_on_spark(self.spark, self._side_files, self._side.options, native)
        except KpeError as error:
            raise KpeError(f"in {self._side.name}: {error}") from None
        self.defer(side.release)
        return side

    def _write(self, documents: Documents, transform: Transform) -> Summary:
        output, tally = self._output, documents.tally
        faults = [documents.set_aside]
        try:
            if side := self._read_side(documents.is_native):
                self.side = side
                tally = Tally.sum([tally, replace(side.tally, records=0)])
                faults.append(side.set_aside)
            with output.staged():
                result = transform(documents)
                written = output.write(result.rows)
                if tally.set_aside:
                    output.write_set_aside(line for lines in faults for line in lines())
                kept = output.set_aside if tally.set_aside else None
                summary = Summary(
                    output=output.name,
                    files=len(self._files) + len(self._side_files),
                    read=tally.records,
                    written=written,
                    set_aside=tally.set_aside,
                    set_aside_file=str(kept) if kept else None,
                    examples=tally.examples,
                    events=tally.events,
                    skipped=tally.skipped,
                    counts=dict(result.counts),
                    startup_seconds=self.startup_seconds if self.spark else None,
                    running_seconds=time.perf_counter() - self._began - self.startup_seconds,
                )
                output.write_notes({**result.notes, SUMMARY_FILE: summary.model_dump_json()})
        finally:
            documents.release()
        return summary


def _is_large(files: Sequence[InputFile]) -> bool:
    is_local = all(file.location.is_local for file in files)
    return not is_local or sum(map(weight, files)) > SMALL_INPUT_BYTES
