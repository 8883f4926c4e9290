"""Sharing files out among reading tasks, in order and in about equal amounts."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple, TypeVar

from kpe_spark.formats.batch import BATCH_BYTES, Batch
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.reading import read_file
from kpe_spark.formats.source import COMPRESSED_SUFFIXES, Span

Item = TypeVar("Item")

TASK_BYTES = 64 << 20
MIN_TASK_BYTES = 8 << 20

_OPENING_COST_BYTES = 16 << 10
_TYPICAL_COMPRESSION = 3


class Piece(NamedTuple):
    file: InputFile
    span: Span


def weight(file: InputFile) -> int:
    """About how many bytes of text the file stands for."""
    is_packed = file.location.name.lower().endswith((*COMPRESSED_SUFFIXES, ".parquet"))
    return _OPENING_COST_BYTES + file.size * (_TYPICAL_COMPRESSION if is_packed else 1)


def task_bytes(files: Sequence[InputFile], options: ReadOptions) -> int:
    """A task costs a tenth of a second, so it takes more of a file whose records keep little."""
    largest = max(files, key=weight, default=None)
    if not largest or largest.size <= TASK_BYTES:
        return TASK_BYTES
    with closing(read_file(largest, options, Span(0, BATCH_BYTES))) as batches:
        first = next(batches, None)
    if not first or not first.positions:
        return TASK_BYTES
    return TASK_BYTES * min(4, max(1, first.positions[-1] // (first.records.nbytes or 1)))


def plan_tasks(files: Sequence[InputFile], slots: int, most: int = TASK_BYTES) -> list[list[Piece]]:
    share = -(-sum(map(weight, files)) // slots)
    limit = min(most, max(MIN_TASK_BYTES, share))
    counts = {str(file.location): _span_count(file, limit) for file in files}
    pieces = [Piece(it, span) for it in files for span in spans(counts[str(it.location)], it.size)]
    return groups(pieces, lambda it: weight(it.file) / counts[str(it.file.location)], limit)


def groups(
    items: Iterable[Item], weight: Callable[[Item], float], limit: float
) -> list[list[Item]]:
    """The items in order, in groups that weigh about `limit`."""
    grouped: list[list[Item]] = []
    load = 0.0
    for item in items:
        if not grouped or load + weight(item) / 2 > limit:
            grouped.append([])
            load = 0
        grouped[-1].append(item)
        load += weight(item)
    return grouped


def spans(count: int, size: int, first: int = 0) -> list[Span]:
    """Equal parts of the `size` bytes from `first`. The last is open-ended."""
    starts = [first + size * index // count for index in range(count)]
    return list(map(Span, starts, [*starts[1:], sys.maxsize]))


def read_pieces(pieces: Iterable[Piece], options: ReadOptions) -> Iterator[Batch]:
    for file, span in pieces:
        yield from read_file(file, options, span)


def _span_count(file: InputFile, limit: int) -> int:
    """Whether a file can be split is for its reader to say. If not, the first span takes it all."""
    is_compressed = file.location.name.lower().endswith(COMPRESSED_SUFFIXES)
    return 1 if is_compressed else -(-weight(file) // limit)
