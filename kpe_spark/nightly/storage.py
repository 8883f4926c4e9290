"""The folders and names of the files that a table keeps, and how they are written.

Every file carries in its name the token of the step that wrote it. A token's upper half is the
number that the step's commit would have, so once the table has passed that number with another
token, the step can never commit, and its files can go whether it is dead or still running.
"""

import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa

from kpe_spark.errors import KpeError
from kpe_spark.formats.locations import Location

OURS = "_kpe"
STATES = f"{OURS}/states"
TRAILS = f"{OURS}/trails"
DELETED = f"{OURS}/deleted"
WORK = f"{OURS}/work"
SEEN = f"{OURS}/seen"
SET_ASIDE = "_set-aside"
RUNS = "_runs"

_TOKEN_IN_NAME = re.compile(r"(?:^|/)step-(\d+)-([0-9a-f]{8})\b[^/]*$")


def new_token(number: int) -> int:
    return number << 32 | secrets.randbits(32)


def number_of(token: int) -> int:
    return token >> 32


def label(token: int) -> str:
    return f"step-{number_of(token):06}-{token & 0xFFFFFFFF:08x}"


def token_in(path: str) -> int | None:
    match = _TOKEN_IN_NAME.search(path)
    return int(match[1]) << 32 | int(match[2], 16) if match else None


class Desk(NamedTuple):
    """Where a step's tasks write. Paths are relative to `root`, and no two attempts share one."""

    root: Location
    token: int

    @property
    def work(self) -> str:
        """The folder for what only the step itself needs."""
        return f"{WORK}/{label(self.token)}"

    def new_path(self, folder: str, suffix: str) -> str:
        return f"{folder}/{label(self.token)}-{secrets.token_hex(8)}{suffix}"

    def create(self, path: str) -> pa.NativeFile:
        return with_folder(self.root.child(path)).create()

    def replace(self, path: str, chunks: Iterable[bytes]) -> None:
        """Write a file that readers see whole or not at all."""
        draft = self.new_path(self.work, ".draft")
        with self.create(draft) as file:
            for chunk in chunks:
                file.write(chunk)
        target = with_folder(self.root.child(path))
        self.root.filesystem.move(self.root.child(draft).path, target.path)


def with_folder(file: Location) -> Location:
    if file.filesystem.type_name not in ("s3", "gcs"):  # these have no folders to make
        file.filesystem.create_dir(file.parent.path)
    return file


def damaged(file: Location, error: Exception) -> KpeError:
    why = str(error).rstrip(".")
    return KpeError(f"{file} is damaged: {why}. Restore it, or start a new table.")


def files_in(root: Location, folder: str) -> list[str]:
    return [f"{folder}/{entry.base_name}" for entry in root.child(folder).entries()]


def remove(file: Location) -> None:
    with suppress(FileNotFoundError):  # another run is sweeping too
        file.filesystem.delete_file(file.path)


def remove_folder(folder: Location) -> None:
    with suppress(OSError):  # a doomed step may still be writing there; a later sweep finishes
        folder.filesystem.delete_dir(folder.path)
