"""Records as JSON lines, CSV or Parquet."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from kpe_spark.formats.delimited import FORMULA
from kpe_spark.formats.locations import Location
from kpe_spark.formats.types import as_text, to_python

_ROW_GROUP_BYTES = 32 << 20
# As small as the default, snappy, and quicker to write.
_ENCODING = {"compression": "zstd", "compression_level": -3}


class TextFormat(NamedTuple):
    header: Callable[[pa.Schema], bytes]
    render: Callable[[pa.RecordBatch], bytes]


def write_parquet(batches: Iterable[pa.RecordBatch], schema: pa.Schema, file: Location) -> None:
    """The schema's metadata goes in the footer alone, which joining files does not carry along."""
    bare = schema.remove_metadata()
    with file.create() as sink, pq.ParquetWriter(sink, bare, **_ENCODING) as writer:
        writer.add_key_value_metadata(schema.metadata or {})
        group, size = [], 0
        for batch in batches:
            group.append(batch)
            size += batch.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def json_lines(rows: Iterable[object]) -> bytes:
    return msgspec.json.Encoder(enc_hook=str).encode_lines(rows)


def _render_json(records: pa.RecordBatch) -> bytes:
    return json_lines(to_python(records))


def _render_csv(records: pa.RecordBatch) -> bytes:
    return _csv_lines(zip(*map(_cells, records.columns), strict=True))


def _csv_header(schema: pa.Schema) -> bytes:
    return _csv_lines([_cells(pa.array(schema.names))])


def _cells(column: pa.Array) -> list[str | None]:
    cells = [as_text(value) for value in to_python(column)]
    if column.type != pa.string():
        return cells
    return [f"'{cell}" if cell and FORMULA.match(cell) else cell for cell in cells]


def _csv_lines(rows: Iterable[Sequence[str | None]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


JSON_LINES = TextFormat(lambda schema: b"", _render_json)
TEXT_FORMATS = {".jsonl": JSON_LINES, ".csv": TextFormat(_csv_header, _render_csv)}
