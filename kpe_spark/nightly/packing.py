"""New records as parcels of rows, each of one day, with the keys of the posts and deletions."""

from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from kpe_spark.formats.batch import DELETION, Batch
from kpe_spark.nightly.keys import DELETED_SCHEMA, KeyFile, Role, keys_of, write_keys
from kpe_spark.nightly.schema import days_of, to_rows
from kpe_spark.nightly.settings import NightlySettings
from kpe_spark.nightly.storage import Desk
from kpe_spark.pipelines.rows import pack

_PARCEL_BYTES = 4 << 20
_KEYS_A_FILE = 1_000_000


class Parcel(NamedTuple):
    """Rows of one day, packed at `offset` in a work file."""

    holder: int
    day: str
    rows: int
    weight: int
    path: str
    offset: int
    length: int


class Packer:
    """One task's work files. `parcels`, `keys` and `notices` are whole after `finish`."""

    def __init__(self, desk: Desk, task: int, path: str, file: IO[bytes]) -> None:
        self.parcels: list[Parcel] = []
        self.keys: list[KeyFile] = []
        self.notices: list[KeyFile] = []
        self._desk, self._task, self._path, self._file = desk, task, path, file
        self._rows: list[pa.RecordBatch] = []
        self._size = 0
        self._keys: list[pa.Table] = []
        self._notices: list[pa.Table] = []

    def add(self, batch: Batch, settings: NightlySettings) -> None:
        if notices := [it for it in batch.events if it.kind == DELETION]:
            ids, namespaces = [it.id for it in notices], [it.namespace or "" for it in notices]
            deleted = pa.table([ids, namespaces], schema=DELETED_SCHEMA)
            self._notices.append(keys_of(deleted, Role.NOTICE))
        if len(batch.records):
            self._rows.append(to_rows(batch.records, batch.file, settings.fields, settings.keep))
            self._size += batch.records.nbytes
        if self._size >= _PARCEL_BYTES:
            self._pack()
            if sum(map(len, self._keys)) >= _KEYS_A_FILE:
                self._write_keys()

    def finish(self) -> None:
        self._pack()
        self._write_keys()

    def _pack(self) -> None:
        if not self._rows:
            return
        rows = pa.Table.from_batches(self._rows).combine_chunks()
        days = days_of(rows)
        indices = days.indices.to_numpy()
        if len(days.dictionary) > 1:
            rows = rows.take(indices.argsort(kind="stable"))
        first, parcels = 0, self.parcels
        for day, count in zip(
            days.dictionary.to_pylist(), np.bincount(indices).tolist(), strict=True
        ):
            of_day, holder = rows.slice(first, count), self._task << 32 | len(parcels)
            packed, offset = pack(of_day.to_batches()[0]), self._file.tell()
            self._file.write(packed)
            size = self._size * count // len(rows)
            parcels.append(Parcel(holder, day, count, size, self._path, offset, len(packed)))
            self._keys.append(keys_of(of_day, Role.NEW, holder, day))
            first += count
        self._rows, self._size = [], 0

    def _write_keys(self) -> None:
        self.keys += write_keys(self._desk, self._keys)
        self.notices += write_keys(self._desk, self._notices)
        self._keys, self._notices = [], []
