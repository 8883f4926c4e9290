"""Delta Lake tables. Their folders also keep replaced files, so only the log says what to read."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from kpe_spark.errors import KpeError
from kpe_spark.formats.locations import Location

if TYPE_CHECKING:
    from deltalake import DeltaTable

LOG_FOLDER = "_delta_log"

# With these, a table's rows are no longer just the rows of its Parquet files.
_UNREADABLE = ("delta.enableDeletionVectors", "delta.columnMapping.mode")


class DeltaFile(NamedTuple):
    location: Location
    size: int
    partition: tuple[tuple[str, str | None], ...]
    entry: dict[str, Any]  # all that the log says of it, such as `num_records` and `min.id`


def is_table(folder: Location) -> bool:
    return folder.child(LOG_FOLDER).info().type == fs.FileType.Directory


def open_table(folder: Location) -> "DeltaTable":
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        return DeltaTable(str(folder))
    except DeltaError as error:
        raise KpeError(f"the Delta table {folder} cannot be opened: {error}") from None


def current_files(folder: Location, table: "DeltaTable | None" = None) -> list[DeltaFile]:
    table = table or open_table(folder)
    metadata = table.metadata()
    features = table.protocol().reader_features or ()
    is_on = [metadata.configuration.get(it, "none") not in ("none", "false") for it in _UNREADABLE]
    if any(is_on) or "deletionVectors" in features:
        raise KpeError(
            f"the Delta table {folder} uses deletion vectors or column mapping, which kpe cannot "
            "read. Export it to Parquet first."
        )
    entries = pa.table(table.get_add_actions(flatten=True)).sort_by("path").to_pylist()
    return [
        DeltaFile(
            folder.child(unquote(entry["path"])),
            entry["size_bytes"],
            tuple((it, _text(entry[f"partition.{it}"])) for it in metadata.partition_columns),
            entry,
        )
        for entry in entries
    ]


def in_tables(files: Iterable[Location]) -> dict[str, bool]:
    """For each Parquet file that lies in a table's folder, whether the table still has it."""
    found, roots, tables = {}, {}, {}
    for file in (it for it in files if it.name.endswith(".parquet")):
        if (folder := str(file.parent)) not in roots:
            root = _above_partitions(file.parent)
            roots[folder] = str(root)
            if str(root) not in tables:
                tables[str(root)] = _listed(root)
        if (listed := tables[roots[folder]]) is not None:
            found[str(file)] = str(file) in listed
    return found


def _above_partitions(folder: Location) -> Location:
    """Above any folders such as day=2024-05-01."""
    while "=" in folder.name and not is_table(folder):
        folder = folder.parent
    return folder


def _listed(folder: Location) -> set[str] | None:
    return {str(it.location) for it in current_files(folder)} if is_table(folder) else None


def _text(value: object) -> str | None:
    return None if value is None else str(value)
