"""Writing a result so that no one sees it half done, and nothing else is lost to it."""

import os
import re
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO

import pyarrow as pa
from pyarrow import fs

from kpe_spark.errors import KpeError
from kpe_spark.formats.listing import SET_ASIDE_FILE, SUMMARY_FILE, InputFile
from kpe_spark.formats.locations import Location
from kpe_spark.formats.writing import JSON_LINES, TEXT_FORMATS, TextFormat
from kpe_spark.pipelines.native_parquet import read_footers
from kpe_spark.pipelines.rows import Batches, Rows

_RENDERED = pa.schema({"rows": pa.int64(), "text": pa.binary()})
_OUR_FILES = re.compile(r"part-.*\.parquet|_SUCCESS|_[\w-]+\.jsonl?|\..*\.crc|\.DS_Store")


class Output:
    """Standard output, which has no room for set-aside rows or notes."""

    keeps_order = True
    name = "standard output"
    set_aside: Location | None = None

    def check(self, inputs: Sequence[InputFile], overwrite: bool) -> None:
        """Refuse an output that would destroy something."""

    @contextmanager
    def staged(self) -> Iterator[None]:
        """What is written meanwhile replaces the output at the end, unless something fails."""
        yield

    def write(self, rows: Rows) -> int:
        """Returns how many rows were written."""
        return _write_text(rows, JSON_LINES, sys.stdout.buffer)

    def write_set_aside(self, lines: Iterable[bytes]) -> None:
        pass

    def write_notes(self, notes: Mapping[str, str]) -> None:
        """Small files, by name, that describe the rows."""


def output_at(location: Location | None, format: TextFormat | None = None) -> Output:
    if location is None:
        return Output()
    format = format or text_format(location.name)
    return _File(location, format) if format else Folder(location)


def text_format(name: str) -> TextFormat | None:
    return TEXT_FORMATS.get(os.path.splitext(name)[1].lower())


class _Stored(Output):
    """Written into a hidden folder beside its place, and then moved."""

    set_aside: Location

    def __init__(self, location: Location) -> None:
        if location.is_local:
            location = location._replace(path=os.path.realpath(location.path))
        self.name = str(location)
        self._location = location
        self._staging = location.parent.child(f".kpe-{uuid.uuid4().hex[:12]}")
        self._draft = self._staging.child("new")

    def check(self, inputs: Sequence[InputFile], overwrite: bool) -> None:
        for file in inputs:
            name = str(file.location)
            name = os.path.realpath(name) if file.location.is_local else name
            if f"{name}/".startswith(f"{self.name.rstrip('/')}/") or name == str(self.set_aside):
                raise KpeError(
                    f"the output {self.name} would replace the input {file.location}.\n"
                    "Choose an --output outside the inputs."
                )
        if self._is_taken() and not overwrite:
            raise KpeError(f"{self.name} already exists. To replace it, add --overwrite.")

    def _is_taken(self) -> bool:
        """Raises if what is there is not for us to replace."""
        raise NotImplementedError

    @contextmanager
    def staged(self) -> Iterator[None]:
        filesystem = self._location.filesystem
        filesystem.create_dir(self._staging.path)
        try:
            yield
            self._is_taken()
        except BaseException:
            filesystem.delete_dir(self._staging.path)
            raise
        # If this fails half way, the staging folder is left: it holds the old and the new.
        self._commit()
        filesystem.delete_dir(self._staging.path)

    def _commit(self) -> None:
        _replace(self._location, self._draft, self._staging.child("old"))


class _File(_Stored):
    def __init__(self, location: Location, format: TextFormat) -> None:
        super().__init__(location)
        self._format = format
        self.set_aside = self._location.parent.child(self._location.name + SET_ASIDE_FILE)

    def _is_taken(self) -> bool:
        kind = self._location.info().type
        if kind not in (fs.FileType.File, fs.FileType.NotFound):
            raise KpeError(f"{self.name} is not a regular file. Choose another --output.")
        return kind == fs.FileType.File

    def write(self, rows: Rows) -> int:
        with self._draft.create() as file:
            return _write_text(rows, self._format, file)

    def write_set_aside(self, lines: Iterable[bytes]) -> None:
        _write_file(self._staging.child(SET_ASIDE_FILE), lines)

    def _commit(self) -> None:
        super()._commit()
        _replace(self.set_aside, self._staging.child(SET_ASIDE_FILE), self._staging.child("stale"))


class Folder(_Stored):
    """It is ours to replace if it has the `marker`, and nothing but `our_files`."""

    keeps_order = False
    marker, our_files = SUMMARY_FILE, _OUR_FILES

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self.set_aside = self._location.child(SET_ASIDE_FILE)

    def _is_taken(self) -> bool:
        kind = self._location.info().type
        if kind == fs.FileType.NotFound:
            return False
        if kind == fs.FileType.Directory:
            names = [entry.base_name for entry in self._location.entries()]
            if not names or (self.marker in names and all(map(self.our_files.fullmatch, names))):
                return bool(names)
        raise KpeError(
            f"{self.name} already exists and holds more than an output of kpe, so even "
            "--overwrite leaves it alone.\nChoose another --output, or remove it yourself."
        )

    def write(self, rows: Rows) -> int:
        rows.write_parquet(self._draft)
        names = [entry.base_name for entry in self._draft.entries()]
        parts = [self._draft.child(name) for name in names if name.endswith(".parquet")]
        return sum(footer.rows for footer in read_footers(parts))

    def write_set_aside(self, lines: Iterable[bytes]) -> None:
        _write_file(self._draft.child(SET_ASIDE_FILE), lines)

    def write_notes(self, notes: Mapping[str, str]) -> None:
        for name, text in notes.items():
            _write_file(self._draft.child(name), [text.encode(), b"\n"])


def _write_text(rows: Rows, format: TextFormat, file: IO[bytes]) -> int:
    file.write(format.header(rows.schema))
    written = 0
    for batch in rows.map(partial(_rendered, format), _RENDERED).stream():
        file.write(batch["text"][0].as_buffer())
        written += batch["rows"][0].as_py()
    file.flush()
    return written


def _rendered(format: TextFormat, batches: Batches) -> Batches:
    for batch in batches:
        yield pa.record_batch([[len(batch)], [format.render(batch)]], schema=_RENDERED)


def _write_file(location: Location, chunks: Iterable[bytes]) -> None:
    with location.create() as file:
        for chunk in chunks:
            file.write(chunk)


def _replace(target: Location, new: Location, old: Location) -> None:
    """Move what is at `target` to `old`, and `new` to `target`. Either may be missing."""
    is_atomic = target.is_local and new.info().type == fs.FileType.File
    if not is_atomic:
        _move(target, old)
    _move(new, target)


def _move(source: Location, target: Location) -> None:
    kind = source.info().type
    if kind == fs.FileType.Directory and source.filesystem.type_name in ("s3", "gcs"):
        # An object store has no folders to rename.
        for entry in source.entries():
            _move(source.child(entry.base_name), target.child(entry.base_name))
    elif kind != fs.FileType.NotFound:
        source.filesystem.move(source.path, target.path)
