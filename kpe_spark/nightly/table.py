"""One version of the table: its data files, and the state that was committed with them.

A Delta transaction can carry only a number. Ours is a step's token, which names a state file
written beforehand, so the ledger and the deletions become visible with the very same commit.
"""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, Schema
from deltalake.exceptions import DeltaError
from deltalake.transaction import AddAction, CommitProperties, RemoveAction, Transaction
from pyarrow import fs

from kpe_spark.errors import KpeError
from kpe_spark.formats import delta
from kpe_spark.formats.batch import BATCH_ROWS
from kpe_spark.formats.locations import Location
from kpe_spark.formats.types import conform
from kpe_spark.nightly.ledger import Content
from kpe_spark.nightly.schema import DAY, FILE_SCHEMA, TABLE_SCHEMA, with_result_type
from kpe_spark.nightly.storage import OURS, STATES, Desk, damaged, label, number_of
from kpe_spark.record import KEYPHRASES_TYPE, VOCABULARY_KEYPHRASES_TYPE

FORMAT_VERSION = 1
_STORED_BATCH_BYTES = 4 << 20
_APP_ID = "kpe-spark"
_DESCRIPTION = "Posts and their keyphrases, kept by kpe nightly"


class State(msgspec.Struct):
    version: int = FORMAT_VERSION
    tokens: list[int] = []  # of every committed step, in order
    contents: list[Content] = []
    deleted: dict[str, int] = {}  # files of deleted ids, with their numbers of rows
    purged: dict[str, int] = {}  # likewise, for the ids that set-aside lines may not hold
    recipes: dict[str, dict[str, Any]] = {}  # by fingerprint

    def is_past(self, token: int) -> bool:
        """Whether the step has committed, or never can."""
        return number_of(token) <= len(self.tokens)

    def is_committed(self, token: int) -> bool:
        return self.is_past(token) and self.tokens[number_of(token) - 1] == token


class _Versioned(msgspec.Struct):
    version: int


class DataFile(NamedTuple):
    path: str
    day: str
    size: int
    rows: int
    fingerprint: str | None  # None if another program has merged files of several


class Table:
    def __init__(self, root: Location, handle: DeltaTable | None, state: State) -> None:
        self.root, self.state, self._handle = root, state, handle
        files = delta.current_files(root, handle) if handle else []
        self.files = [_data_file(file) for file in files]

    @classmethod
    def open(cls, root: Location) -> Self:
        """The latest version. A table that does not exist yet is an empty one."""
        if root.hadoop_only:
            raise KpeError(
                f"the table cannot be at {root}, which only Hadoop can reach. "
                "Give the path or the hdfs:// or s3:// address behind it."
            )
        if not _has_commits(root):
            return cls(root, None, State())
        while True:
            handle = delta.open_table(root)
            if handle.metadata().description != _DESCRIPTION and not _token(handle):
                raise KpeError(f"{root} is a Delta table that kpe nightly did not make.")
            try:
                return cls(root, handle, _read_state(root, _token(handle)))
            except FileNotFoundError:
                if delta.open_table(root).version() == handle.version():
                    raise KpeError(
                        f"{root} has lost its {STATES} folder, which says what has been read. "
                        "Restore it, or start a new table."
                    ) from None

    @property
    def exists(self) -> bool:
        return self._handle is not None

    @property
    def version(self) -> int | None:
        return self._handle.version() if self._handle else None

    @property
    def result_type(self) -> pa.ListType:
        schema = pa.schema(self._handle.schema().to_arrow()) if self._handle else TABLE_SCHEMA
        has_terms = "term" in schema.field("keyphrases").type.value_type.names
        return VOCABULARY_KEYPHRASES_TYPE if has_terms else KEYPHRASES_TYPE

    @property
    def schema(self) -> pa.Schema:
        return with_result_type(TABLE_SCHEMA, self.result_type)

    def latest(self) -> "Table":
        return Table.open(self.root)

    def created(self) -> "Table":
        if self.exists:
            return self
        try:
            DeltaTable.create(
                str(self.root),
                TABLE_SCHEMA,
                partition_by=DAY,
                description=_DESCRIPTION,
                configuration={"delta.dataSkippingStatsColumns": "fingerprint"},  # see _stats
                commit_properties=CommitProperties(max_commit_retries=0),
            )
        except DeltaError as error:
            if not _has_commits(self.root):  # else another run was first
                raise KpeError(f"the table {self.root} cannot be made: {error}") from None
        return self.latest()

    def widened(self, result_type: pa.ListType) -> "Table":
        """The table with room for such phrases. Those that it has already get a null `term`."""
        assert self._handle
        if result_type in (KEYPHRASES_TYPE, self.result_type):
            return self
        try:
            self._handle.alter.add_columns(
                Schema.from_arrow(pa.schema({"keyphrases": result_type})).fields,
                commit_properties=CommitProperties(max_commit_retries=0),
            )
        except (DeltaError, OSError) as error:
            if self.latest().version == self.version:  # else another run was first
                raise KpeError(f"cannot add the term field to {self.root}: {error}") from None
        return self.latest().widened(result_type)

    def commit(
        self,
        desk: Desk,
        state: State,
        added: Sequence[DataFile] = (),
        removed: Sequence[DataFile] = (),
    ) -> bool:
        """False if anything else has committed since this version."""
        assert self._handle
        if not all(self.root.child(file.path).info().is_file for file in added):
            raise KpeError(
                f"the driver cannot see what the executors wrote to {self.root}. "
                "The table must be on storage that they all share."
            )
        state = msgspec.structs.replace(state, tokens=[*self.state.tokens, desk.token])
        with desk.create(state_path(desk.token)) as file:
            file.write(msgspec.msgpack.encode(state))
        now = time.time_ns() // 10**6
        actions: list[AddAction | RemoveAction] = [
            *(AddAction(it.path, it.size, {DAY: it.day}, now, True, _stats(it)) for it in added),
            *(RemoveAction(it.path, True, now, it.size, {DAY: it.day}) for it in removed),
        ]
        only_on_this_version = CommitProperties(
            max_commit_retries=0, app_transactions=[Transaction(_APP_ID, desk.token)]
        )
        try:
            self._handle.create_write_transaction(
                actions, "append", self.schema, DAY, commit_properties=only_on_this_version
            )
        except (DeltaError, OSError) as error:
            # An error may also follow a commit that went through, so only the log can tell.
            latest = self.latest()
            if latest.version == self.version:
                raise KpeError(f"cannot commit to {self.root}: {error}") from None
            return latest.state.is_committed(desk.token)
        return True

    def expired(self) -> list[str]:
        """The files that no version within Delta's retention period needs."""
        assert self._handle
        with suppress(DeltaError, OSError):  # a folder went while it was listed
            return self._handle.vacuum(dry_run=True, full=True)
        return []


def state_path(token: int) -> str:
    return f"{STATES}/{label(token)}.msgpack"


def _has_commits(root: Location) -> bool:
    names = {entry.base_name for entry in root.entries()} if _is_folder(root) else set()
    if any(it.path.endswith(".json") for it in root.child(delta.LOG_FOLDER).entries()):
        return True
    if names - {delta.LOG_FOLDER, OURS, ".DS_Store", "lost+found"}:
        raise KpeError(f"{root} holds other files, and is not a table of kpe nightly.")
    return False


def _is_folder(root: Location) -> bool:
    kind = root.info().type
    if kind not in (fs.FileType.Directory, fs.FileType.NotFound):
        raise KpeError(f"{root} is a file, and a table is a folder.")
    return kind == fs.FileType.Directory


def _token(handle: DeltaTable) -> int | None:
    return handle.transaction_version(_APP_ID)


def _read_state(root: Location, token: int | None) -> State:
    if token is None:
        return State()
    file = root.child(state_path(token))
    stored = file.read_bytes()
    try:
        if msgspec.msgpack.decode(stored, type=_Versioned).version > FORMAT_VERSION:
            raise KpeError(f"the table {root} is from a later kpe-spark. Upgrade to use it.")
        return msgspec.msgpack.decode(stored, type=State)
    except msgspec.DecodeError as error:
        raise damaged(file, error) from None


def _stats(file: DataFile) -> str:
    """The log is never purged, so it is told nothing about the posts themselves."""
    bounds = {"fingerprint": file.fingerprint} if file.fingerprint else {}
    return json.dumps({"numRecords": file.rows, "minValues": bounds, "maxValues": bounds})


def _data_file(file: delta.DeltaFile) -> DataFile:
    entry = file.entry
    least, most = entry.get("min.fingerprint"), entry.get("max.fingerprint")
    day, rows = entry[f"partition.{DAY}"], entry["num_records"] or 0
    return DataFile(entry["path"], day, file.size, rows, least if least == most else None)


def stored_batches(
    root: Location, file: DataFile, result_type: pa.ListType = KEYPHRASES_TYPE
) -> Iterator[pa.RecordBatch]:
    rows = min(BATCH_ROWS, 1 + _STORED_BATCH_BYTES * file.rows // file.size)
    with root.child(file.path).open() as stored:
        for batch in pq.ParquetFile(stored).iter_batches(rows, use_threads=False):
            yield conform(batch, with_result_type(FILE_SCHEMA, result_type))
