"""One task's reading, packed for Spark to keep until the schema of the whole input is known."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import IntEnum

import msgspec
import pyarrow as pa

from kpe_spark.errors import KpeError
from kpe_spark.formats.batch import BATCH_BYTES, BATCH_ROWS, SKIPPED_FILE, Batch, SetAside
from kpe_spark.formats.types import conform, schema_of, unify
from kpe_spark.formats.writing import json_lines
from kpe_spark.pipelines.rows import Batches, pack, unpack

PARCEL_SCHEMA = pa.schema({"order": pa.int64(), "kind": pa.int8(), "content": pa.binary()})

_EXAMPLES = 5


class Kind(IntEnum):
    RECORDS = 0  # a packed batch
    SET_ASIDE = 1  # JSON lines
    TALLY = 2  # a task's last parcel


class Tally(msgspec.Struct):
    """What was read. It travels as a task's output, so a retried task cannot count twice."""

    records: int = 0
    size: int = 0
    schemas: list[bytes] = []
    renamed_fields: set[str] = set()
    set_aside: dict[str, int] = {}
    events: dict[str, int] = {}
    examples: list[str] = []
    skipped: list[str] = []
    error: str | None = None

    @classmethod
    def decode(cls, content: bytes) -> "Tally":
        return msgspec.msgpack.decode(content, type=cls)

    @classmethod
    def sum(cls, tallies: Iterable["Tally"]) -> "Tally":
        total = cls()
        for tally in tallies:
            total.add(tally)
        return total

    def schema(self) -> pa.Schema:
        return unify(pa.ipc.read_schema(pa.py_buffer(stored)) for stored in self.schemas)

    def add(self, other: "Tally") -> None:
        self.records += other.records
        self.size += other.size
        self.schemas += [schema for schema in other.schemas if schema not in self.schemas]
        self.renamed_fields |= other.renamed_fields
        self.set_aside = dict(Counter(self.set_aside) + Counter(other.set_aside))
        self.events = dict(Counter(self.events) + Counter(other.events))
        self.examples = (self.examples + other.examples)[:_EXAMPLES]
        self.skipped = (self.skipped + other.skipped)[:_EXAMPLES]
        self.error = self.error or other.error


def tally_of(batch: Batch) -> Tally:
    records = batch.records
    return Tally(
        records=len(records),
        size=records.nbytes,
        schemas=[schema_of(records).serialize().to_pybytes()] if len(records) else [],
        renamed_fields=set(batch.renamed_fields),
        set_aside=Counter(fault.reason for fault in batch.set_aside),
        events=Counter(event.kind for event in batch.events),
        examples=[_describe(fault) for fault in batch.set_aside[:_EXAMPLES]],
        skipped=[f"{it.file} ({it.detail})" for it in batch.events if it.kind == SKIPPED_FILE],
    )


def to_parcels(task: int, batches: Iterable[Batch]) -> Batches:
    for index, (kind, content) in enumerate(_contents(batches)):
        yield pa.record_batch([[task << 32 | index], [kind], [content]], schema=PARCEL_SCHEMA)


def open_parcels(schema: pa.Schema, parcels: Iterable[pa.RecordBatch]) -> Batches:
    """The records of `RECORDS` parcels, in the columns and types of `schema`."""
    for batch in parcels:
        for content in batch["content"]:
            yield conform(unpack(content.as_buffer()), schema)


def _contents(batches: Iterable[Batch]) -> Iterator[tuple[Kind, bytes]]:
    tally = Tally()
    waiting: list[pa.RecordBatch] = []  # small files share a parcel
    rows = size = 0
    try:
        for batch in batches:
            tally.add(tally_of(batch))
            if batch.set_aside:
                yield Kind.SET_ASIDE, json_lines(fault._asdict() for fault in batch.set_aside)
            if not len(records := batch.records):
                continue
            rows, size = rows + len(records), size + records.nbytes
            is_full = rows > BATCH_ROWS or size > BATCH_BYTES
            if waiting and (is_full or records.schema != waiting[0].schema):
                yield Kind.RECORDS, pack(pa.concat_batches(waiting))
                waiting, rows, size = [], len(records), records.nbytes
            waiting.append(records)
    except KpeError as error:
        tally.error = str(error)
    if waiting:
        yield Kind.RECORDS, pack(pa.concat_batches(waiting))
    yield Kind.TALLY, msgspec.msgpack.encode(tally)


def _describe(fault: SetAside) -> str:
    place = f"line {fault.line}" if fault.line else f"position {fault.position}"
    return f"{fault.file}, {place}: {fault.reason} ({fault.detail})"
