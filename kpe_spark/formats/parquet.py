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
    return source.head.startswith(b"PAR1")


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
                records.validate(full=True)
                places = Batch(
                    source.name, positions=range(row, row + len(records)), has_all_columns=True
                )
                row += len(records)
                yield builder.from_columns(names, records.columns, places)
        except (pa.ArrowException, OSError) as error:
            yield _damaged(source, row, f"{end - row:,} rows cannot be read: {error}")


def _damaged(source: Source, row: int, detail: str) -> Batch:
    return refused(source.name, Reason.DAMAGED_FILE, detail, row)
