"""Removing the files that no version needs. It is safe while other runs are at work."""

import posixpath
from contextlib import suppress

from kpe_spark.formats.locations import Location
from kpe_spark.nightly.schema import DAY
from kpe_spark.nightly.storage import (
    DELETED,
    SET_ASIDE,
    STATES,
    TRAILS,
    WORK,
    files_in,
    remove,
    remove_folder,
    token_in,
    with_folder,
)
from kpe_spark.nightly.table import Table, state_path

# In a step's work folder: the files of set-aside lines that its commit vouches for.
TO_PUBLISH = "to-publish.txt"


def close_step(root: Location, work: str) -> None:
    """Finish a committed step. If its run is killed first, the next run's sweep does it."""
    paths: list[str] = []
    with suppress(FileNotFoundError):
        paths = root.child(f"{work}/{TO_PUBLISH}").read_bytes().decode().split("\n")
    for path in paths:
        target = with_folder(root.child(f"{SET_ASIDE}/{posixpath.basename(path)}"))
        with suppress(FileNotFoundError):  # it has been moved already
            root.filesystem.move(root.child(path).path, target.path)
    remove_folder(root.child(work))


def sweep(table: Table) -> int:
    """Returns how many data files were removed."""
    root, state = table.root, table.state

    def past(paths: list[str]) -> dict[str, int]:
        tokens = {path: token_in(path) for path in paths}
        return {path: token for path, token in tokens.items() if token and state.is_past(token)}

    for work, token in past(files_in(root, WORK)).items():
        if state.is_committed(token):
            close_step(root, work)
        else:
            remove_folder(root.child(work))

    needed = {*map(state_path, state.tokens[-1:]), *state.deleted, *state.purged}
    needed.update(content.trail or "" for content in state.contents)
    for folder in (STATES, TRAILS, DELETED):
        for path in past(files_in(root, folder)).keys() - needed:
            remove(root.child(path))

    # A file that was once committed stays for readers of old versions, until it expires.
    tokens = past(unlisted_files(table))
    expired = set(table.expired()) if tokens else set()
    doomed = [it for it, token in tokens.items() if it in expired or not state.is_committed(token)]
    for path in doomed:
        remove(root.child(path))
    return len(doomed)


def unlisted_files(table: Table) -> list[str]:
    """The Parquet files in the days' folders that are not part of this version."""
    listed = {file.path for file in table.files}
    days = [it.base_name for it in table.root.entries() if it.base_name.startswith(f"{DAY}=")]
    paths = (path for day in days for path in files_in(table.root, day))
    return [path for path in paths if path.endswith(".parquet") and path not in listed]
