"""The keys by which posts are compared, in files that a task can read one range of hashes from."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kpe_spark.formats.locations import Location
from kpe_spark.formats.types import unify
from kpe_spark.nightly.schema import hashes
from kpe_spark.nightly.storage import Desk, damaged

HASH_RANGE = 1 << 63
POST_COLUMNS = ["id", "namespace", "updated_at", "text_hash"]
# Among deletions, "" is a post with no namespace, and null is the id in every namespace.
DELETED_SCHEMA = pa.schema({"id": pa.string(), "namespace": pa.string()})

_ROW_GROUP_ROWS = 1 << 15
_NEVER = np.iinfo(np.int64).min
_MAY_BE_IDS = [re.compile(it) for it in (r"""[^\s"',;|{}\[\]]+""", r"\w{6,}", r'(?="([^"]*)")')]


class Role(IntEnum):
    STORED = 0  # a row of the table
    NEW = 1
    OLD = 2  # a row of an earlier version
    LINE = 3  # a word of a set-aside line
    DELETED = 4
    NOTICE = 5  # a deletion that is not in the table yet


class KeyFile(NamedTuple):
    path: str
    rows: int


class Scan(NamedTuple):
    """A file whose keys are wanted. `holder` is the number by which verdicts name it."""

    path: str
    role: Role
    rows: int
    holder: int = 0
    day: str = ""


def keys_of(rows: pa.Table, role: Role, holder: int = 0, day: str = "") -> pa.Table:
    """A key for each row that has an id."""
    count, names = len(rows), rows.schema.names
    is_post = "text_hash" in names
    updated = rows["updated_at"].cast(pa.int64()).fill_null(_NEVER) if is_post else None
    keys = {
        "id": rows["id"],
        "namespace": rows["namespace"].fill_null("") if is_post else rows["namespace"],
        "day": pa.repeat(day, count),
        "updated": updated if is_post else np.zeros(count, np.int64),
        "text_hash": rows["text_hash"] if is_post else np.zeros(count, np.int64),
        "role": np.full(count, role, np.int8),
        "holder": np.full(count, holder, np.int64),
        "row": rows["row"] if "row" in names else np.arange(count),
    }
    return pa.table(keys).filter(pc.not_equal(rows["id"], ""))


def write_keys(desk: Desk, parts: Sequence[pa.Table]) -> list[KeyFile]:
    if not any(map(len, parts)):
        return []
    keys = pa.concat_tables(parts)
    hashed = (hashes(keys["id"]) >> np.uint64(1)).view(np.int64)
    keys = keys.append_column("hash", pa.array(hashed)).combine_chunks().take(hashed.argsort())
    return [write_sorted(desk, keys, "hash")]


def write_sorted(desk: Desk, rows: pa.Table, column: str) -> KeyFile:
    path = desk.new_path(desk.work, ".parquet")
    with desk.create(path) as file:
        pq.write_table(
            rows,
            file,
            row_group_size=_ROW_GROUP_ROWS,
            use_dictionary=False,
            write_statistics=[column],
            compression="lz4",
        )
    return KeyFile(path, len(rows))


def read_range(
    root: Location, files: Iterable[KeyFile], column: str, first: int, last: int
) -> pa.Table:
    """The rows of `write_sorted` files whose `column` lies in a range."""
    return pq.read_table(
        [root.child(file.path).path for file in files],
        filesystem=root.filesystem,
        filters=(pc.field(column) >= first) & (pc.field(column) <= last),
        partitioning=None,
        use_threads=False,
    )


def read_columns(file: Location, columns: list[str]) -> pa.Table:
    with file.open() as stored:
        try:
            rows = pq.ParquetFile(stored).read(columns, use_threads=False)
        except pa.ArrowInvalid as error:
            raise damaged(file, error) from None
    return rows.cast(unify([rows.schema]))  # other programs write other kinds of string


def scan_keys(desk: Desk, wanted: Sequence[KeyFile], scans: Sequence[Scan]) -> list[KeyFile]:
    """The keys of `scans`. If any are `wanted`, only those with one of their ids."""
    keys = pa.concat_tables(
        keys_of(_rows(desk.root.child(it.path), it.role), it.role, it.holder, it.day)
        for it in scans
    )
    if wanted:
        ids = pa.concat_tables(read_columns(desk.root.child(it.path), ["id"]) for it in wanted)
        keys = keys.filter(pc.is_in(keys["id"], ids["id"].combine_chunks()))
    return write_keys(desk, [keys])


def _rows(file: Location, role: Role) -> pa.Table:
    if role != Role.LINE:
        return read_columns(file, DELETED_SCHEMA.names if role == Role.DELETED else POST_COLUMNS)
    # A broken line cannot be parsed, so anything in it that could be an id is taken for one.
    ids: list[str] = []
    rows: list[int] = []
    for row, line in enumerate(file.read_bytes().splitlines()):
        raw = msgspec.json.decode(line)["raw"].replace("\\/", "/")
        words = {word for pattern in _MAY_BE_IDS for word in pattern.findall(raw)}
        words |= {word.strip(":") for word in words}
        ids += words
        rows += [row] * len(words)
    schema = DELETED_SCHEMA.append(pa.field("row", pa.int64()))
    return pa.table([ids, [None] * len(ids), rows], schema=schema)
