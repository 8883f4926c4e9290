"""Planning and writing a step's data files: new rows, and stored files that lose rows or merge."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kpe_spark.errors import KpeError
from kpe_spark.extractor import Extractor
from kpe_spark.formats.types import conform
from kpe_spark.formats.writing import write_parquet
from kpe_spark.nightly.keys import KeyFile, read_range
from kpe_spark.nightly.packing import Parcel
from kpe_spark.nightly.schema import (
    DAY,
    FILE_SCHEMA,
    UNTAGGED_SCHEMA,
    other_fields,
    with_other_fields,
    with_result_type,
)
from kpe_spark.nightly.storage import Desk, with_folder
from kpe_spark.nightly.table import DataFile, stored_batches
from kpe_spark.nightly.workers import Workers
from kpe_spark.pipelines.fingerprint import fingerprint, installation
from kpe_spark.pipelines.rows import Batches, unpack
from kpe_spark.pipelines.tasks import groups
from kpe_spark.udfs import ship

FILE_BYTES = 128 << 20
SMALL_FILE_BYTES = 16 << 20
# Merging sooner would rewrite a day for each late post.
SMALL_FILES_TO_MERGE = 4

_MIN_TASK_BYTES = 4 << 20


class Stored(NamedTuple):
    holder: int
    file: DataFile

    @property
    def weight(self) -> int:
        return self.file.size


class Output(NamedTuple):
    """A data file to write."""

    day: str
    parts: Sequence[Parcel | Stored]
    needs_tags: bool

    @property
    def weight(self) -> int:
        return sum(part.weight for part in self.parts)


class Tagger(NamedTuple):
    open_extractor: Callable[[], Extractor]
    recipe: dict[str, Any]

    def tag(self, batches: Batches, unhandled: Counter[str]) -> Batches:
        if not installation().items() <= self.recipe.items():
            raise KpeError(
                "an executor has another kpe-spark, other models or other extras than the driver. "
                "Run both from one packed environment."
            )
        extractor, mark = self.open_extractor(), fingerprint(self.recipe)
        others = other_fields(extractor.options.fields)
        for rows in batches:
            records = with_other_fields(rows, others)
            found = extractor.extract_arrow(records, self.recipe["top"], unhandled)
            columns = [
                *rows.select(UNTAGGED_SCHEMA.names).columns,
                found,
                pa.repeat(mark, len(rows)),
            ]
            yield pa.record_batch(columns, schema=with_result_type(FILE_SCHEMA, found.type))


def tagged(parts: Sequence[Parcel | Stored], workers: Workers) -> list[Output]:
    """Outputs of about equal weight, enough to keep every core busy."""
    total = sum(part.weight for part in parts)
    share = _share(total, workers.slots(total) if parts else 1)
    by_day = _grouped(parts, lambda it: it.day if isinstance(it, Parcel) else it.file.day)
    return [
        Output(day, group, needs_tags=True)
        for day, of_day in by_day.items()
        for group in _even_groups(of_day, share)
    ]


def rewritten(files: Sequence[Stored], losing: set[int], days_written: set[str]) -> list[Output]:
    """Outputs in place of the files that lose rows, and of small ones in the days written."""
    days_written = days_written | {it.file.day for it in files if it.holder in losing}
    outputs = []
    for (day, _), alike in _grouped(files, lambda it: (it.file.day, it.file.fingerprint)).items():
        small = {it.holder for it in alike if it.weight < SMALL_FILE_BYTES}
        merges = day in days_written and len(small) >= SMALL_FILES_TO_MERGE
        chosen = [it for it in alike if it.holder in losing or (merges and it.holder in small)]
        outputs += [Output(day, it, needs_tags=False) for it in _even_groups(chosen, FILE_BYTES)]
    return outputs


def write(
    desk: Desk,
    workers: Workers,
    outputs: Sequence[Output],
    result_type: pa.ListType,
    verdicts: Sequence[KeyFile] = (),
    extractor: Extractor | None = None,
    recipe: dict[str, Any] | None = None,
) -> tuple[list[DataFile], Counter[str]]:
    """The files, and how many of the rows just tagged are in each unhandled language."""
    total = sum(output.weight for output in outputs)
    if not outputs:
        return [], Counter()
    tagger = None
    if extractor and recipe:
        spark = workers.spark_for(total)
        tagger = Tagger(ship(spark, extractor).open if spark else lambda: extractor, recipe)
    tasks = groups(outputs, lambda it: it.weight, _share(total, workers.slots(total)))
    tasks.sort(key=lambda task: -sum(it.weight for it in task))
    written = workers.map(partial(_write_task, desk, verdicts, tagger, result_type), tasks, total)
    unhandled: Counter[str] = sum((counts for _, counts in written), Counter())
    return [file for files, _ in written for file in files], unhandled


def _share(total: int, slots: int) -> float:
    """A task's part of the work, such that the last round of tasks is a full one."""
    rounds = -(-total // (slots * FILE_BYTES)) or 1
    return max(total / (slots * rounds), _MIN_TASK_BYTES)


def _even_groups(parts: Sequence[Any], limit: float) -> list[list[Any]]:
    weights = np.array([part.weight + 1 for part in parts])
    count = max(round(weights.sum() / limit), 1)
    numbers = (weights.cumsum() - weights / 2) * count // max(weights.sum(), 1)
    by_number = _grouped(zip(numbers, parts, strict=True), lambda pair: pair[0])
    return [[part for _, part in pairs] for pairs in by_number.values()]


def _grouped(items: Iterable[Any], key: Callable[[Any], Any]) -> dict[Any, list[Any]]:
    grouped = defaultdict(list)
    for item in items:
        grouped[key(item)].append(item)
    return grouped


def _write_task(
    desk: Desk,
    verdicts: Sequence[KeyFile],
    tagger: Tagger | None,
    result_type: pa.ListType,
    outputs: list[Output],
) -> tuple[list[DataFile], Counter[str]]:
    schema = with_result_type(FILE_SCHEMA, result_type)
    written = []
    unhandled: Counter[str] = Counter()
    for output in outputs:
        batches = _standing_rows(desk, output, verdicts, result_type)
        if output.needs_tags:
            assert tagger
            batches, mark = tagger.tag(batches, unhandled), fingerprint(tagger.recipe)
        else:
            mark = output.parts[0].file.fingerprint  # type: ignore[union-attr,assignment]
        path = desk.new_path(f"{DAY}={output.day}", ".parquet")
        file = with_folder(desk.root.child(path))
        write_parquet((conform(batch, schema) for batch in batches), schema, file)
        with file.open() as stored:
            rows = pq.read_metadata(stored).num_rows
            written.append(DataFile(path, output.day, stored.size(), rows, mark))
    return [file for file in written if file.rows], unhandled


def _standing_rows(
    desk: Desk, output: Output, verdicts: Sequence[KeyFile], result_type: pa.ListType
) -> Batches:
    holders = rows = np.empty(0, np.int64)
    if verdicts:
        numbers = [part.holder for part in output.parts]
        dropped = read_range(desk.root, verdicts, "holder", min(numbers), max(numbers))
        holders, rows = dropped["holder"].to_numpy(), dropped["row"].to_numpy()
    for part in output.parts:
        going, first = rows[holders == part.holder], 0
        for batch in _batches(desk, part, result_type):
            stands = ~np.isin(np.arange(first, first + len(batch)), going)
            first += len(batch)
            if stands.any():
                yield batch if stands.all() else batch.filter(stands)


def _batches(desk: Desk, part: Parcel | Stored, result_type: pa.ListType) -> Batches:
    if isinstance(part, Parcel):
        with desk.root.child(part.path).open() as file:
            yield unpack(file.read_at(part.length, part.offset))
    else:
        yield from stored_batches(desk.root, part.file, result_type)
