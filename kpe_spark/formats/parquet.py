"""Parquet, through pyarrow. Files that are already in the record's types Spark reads itself."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from kpe_spark.formats.batch import BATCH_BYTES, BATCH_ROWS, Batch, Reason, refused
from kpe_spark.formats.names import find_fields
from kpe_spark.formats.records import RecordBuilder
from kpe_spark.formats.source import Source


def recognises(source: Source) -> bool:
    # A page's header or the footer follows, in bytes that text such as "PAR1 receptors" lacks.
    return source.head.startswith(b"PAR1") and source.head[4:5] < b" "


def read(source: Source) -> Iterator[Batch]:
    with source.seekable() as stored:
        yield from _read_groups(source, stored)


def _read_groups(source: Source, stored: IO[bytes]) -> Iterator[Batch]:
    try:
        file = pq.ParquetFile(
            stored, buffer_size=BATCH_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
    except (pa.ArrowException, OSError, ValueError) as error:
        if not source.span.start:
            yield _damaged(source, 0, str(error))
        return
    names = file.schema_arrow.names
    builder = RecordBuilder(source, find_fields(source.name, names, source.options))
    end = 0
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        row, end = end, end + group.num_rows
        if (
            row == end
            or not source.span.start <= group.column(0).data_page_offset < source.span.end
        ):
            continue
        rows = min(BATCH_ROWS, 1 + 2 * BATCH_BYTES * group.num_rows // (group.total_byte_size or 1))
        try:
            for records in file.iter_batches(rows, [index], use_threads=False):
                for part, is_valid in _valid_parts(records):
                    positions = range(row, row + len(part))
                    places = Batch(source.name, positions=positions, has_all_columns=True)
                    if is_valid:
                        yield builder.from_columns(names, part.columns, places)
                    else:
                        yield refused(source.name, Reason.WRONG_ENCODING, "it is not UTF-8", row)
                    row += len(part)
        except (pa.ArrowException, OSError) as error:
            yield _damaged(source, row, f"{end - row:,} rows cannot be read: {error}")


def _valid_parts(records: pa.RecordBatch) -> Iterator[tuple[pa.RecordBatch, bool]]:
    """The batch, cut around any row whose strings are invalid, which Parquet does not prevent."""
    try:
        records.validate(full=True)
    except pa.ArrowInvalid:
        if len(records) == 1:
            yield records, False
        else:
            yield from _valid_parts(records.slice(0, len(records) // 2))
            yield from _valid_parts(records.slice(len(records) // 2))
    else:
        yield records, True


def _damaged(source: Source, row: int, detail: str) -> Batch:
    return refused(source.name, Reason.DAMAGED_FILE, detail, row)
