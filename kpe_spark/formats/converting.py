"""Batches from a format's own entries, each of which gives records, notices or a fault."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias, TypeVar

from kpe_spark.formats.batch import BATCH_BYTES, Batch, Event, Place, SetAside, set_aside
from kpe_spark.formats.lines import Unreadable
from kpe_spark.formats.records import RecordBuilder
from kpe_spark.formats.source import Source

Content = TypeVar("Content")
Record: TypeAlias = dict[str, Any]


class Notice(NamedTuple):
    """An `Event` that has yet to be given its place."""

    kind: str
    detail: str = ""
    id: str | None = None
    namespace: str | None = None


Outcomes: TypeAlias = Iterable[Record | Notice]


def convert_entries(
    source: Source,
    entries: Iterable[tuple[Content, Place, bytes] | SetAside],
    convert: Callable[[Content], Outcomes],
) -> Iterator[Batch]:
    """An entry comes with its place and its bytes. `convert` raises `Unreadable` for a bad one."""
    builder = RecordBuilder(source, {})
    pending = _Pending(source.name)
    for entry in entries:
        if isinstance(entry, SetAside):
            pending.add_fault(entry)
        else:
            content, place, raw = entry
            try:
                for outcome in convert(content):
                    pending.add(outcome, place)
                pending.size += len(raw)
            except Unreadable as fault:
                pending.add_fault(set_aside(source.name, place, fault.reason, fault.detail, raw))
        if pending.size > 4 * BATCH_BYTES:
            yield pending.to_batch(builder)
            pending = _Pending(source.name)
    if pending.size:
        yield pending.to_batch(builder)


class _Pending:
    _ENTRY_BYTES = 256  # so that tiny entries fill a batch too

    def __init__(self, file: str) -> None:
        self.size = 0
        self._file = file
        self._records: list[Record] = []
        self._places: list[Place] = []
        self._faults: list[SetAside] = []
        self._events: list[Event] = []

    def add(self, outcome: Record | Notice, place: Place) -> None:
        self.size += self._ENTRY_BYTES
        if isinstance(outcome, dict):
            self._records.append(outcome)
            self._places.append(place)
        else:
            self._events.append(Event(self._file, place.position, *outcome))

    def add_fault(self, fault: SetAside) -> None:
        self.size += self._ENTRY_BYTES + len(fault.raw)
        self._faults.append(fault)

    def to_batch(self, builder: RecordBuilder) -> Batch:
        lines = [it.line for it in self._places if it.line]
        places = Batch(
            self._file,
            positions=[it.position for it in self._places],
            lines=lines or None,
            set_aside=self._faults,
            events=self._events,
        )
        return builder.from_rows(self._records, places)
