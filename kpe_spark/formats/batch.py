"""What every reader gives: records, rows that were set aside, and events."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Self

import pyarrow as pa

BATCH_BYTES = 1 << 20
BATCH_ROWS = 16_384

MAX_RECORD_BYTES = 128 << 20
MAX_DEPTH = 200
MAX_COLUMNS = 2_000
MAX_RAW_BYTES = 1 << 20
MAX_ARCHIVE_DEPTH = 3
MAX_EXPANSION = 500

SKIPPED_FILE = "skipped file"
DELETION = "deletion notice"  # an event whose `id` and `namespace` name the deleted post


class Reason(StrEnum):
    BROKEN_JSON = "broken JSON"
    BROKEN_XML = "broken XML"
    NOT_A_RECORD = "not a record"
    BROKEN_ROW = "broken row"
    BROKEN_ENTRY = "broken entry"
    WRONG_ENCODING = "wrong encoding"
    WRONG_TYPE = "wrong type"
    TOO_LONG = "too long"
    TOO_DEEP = "too deeply nested"
    TOO_WIDE = "too many columns"
    DAMAGED_FILE = "cut-off or damaged file"
    UNKNOWN_FORMAT = "unknown format"


class Place(NamedTuple):
    """`position` is a byte offset into the decompressed text, or a row index in a binary file."""

    position: int
    line: int | None = None


class SetAside(NamedTuple):
    file: str
    position: int
    line: int | None
    reason: str
    detail: str
    raw: str


class Event(NamedTuple):
    """Something in a file that is neither a record nor a fault, such as a deletion notice."""

    file: str
    position: int
    kind: str
    detail: str = ""
    id: str | None = None
    namespace: str | None = None


class Batch(NamedTuple):
    """A stretch of one file. `positions` and `lines` hold one entry a record."""

    file: str
    records: pa.RecordBatch = pa.record_batch({})
    positions: Sequence[int] = ()
    lines: Sequence[int] | None = None
    set_aside: Sequence[SetAside] = ()
    events: Sequence[Event] = ()
    renamed_fields: Sequence[str] = ()  # those that the file has under another name
    has_all_columns: bool = False  # the file declares its columns, so none can appear later

    def place(self, row: int) -> Place:
        return Place(self.positions[row], self.lines[row] if self.lines else None)

    def without(self, faults: dict[int, SetAside]) -> Self:
        """The batch with the records at these indices set aside."""
        if not faults:
            return self
        kept = self.only([row for row in range(len(self.positions)) if row not in faults])
        return kept._replace(set_aside=[*self.set_aside, *faults.values()])

    def only(self, kept: Sequence[int]) -> Self:
        return self._replace(
            records=self.records.take(pa.array(kept, pa.int64())),
            positions=[self.positions[row] for row in kept],
            lines=self.lines and [self.lines[row] for row in kept],
        )


def skipped(file: str, why: str) -> Batch:
    return Batch(file, events=[Event(file, 0, SKIPPED_FILE, why)])


def refused(file: str, reason: Reason, detail: str, position: int = 0) -> Batch:
    """One entry for a whole file, or for the rest of it."""
    return Batch(file, set_aside=[set_aside(file, Place(position), reason, detail)])


def set_aside(file: str, place: Place, reason: Reason, detail: str, raw: bytes = b"") -> SetAside:
    text = raw[:MAX_RAW_BYTES].decode(errors="backslashreplace")
    return SetAside(file, *place, reason.value, detail, text)
