"""From the files, folders and globs that a user names to the files to read."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

import msgspec
from pyarrow import fs

from kpe_spark.errors import KpeError
from kpe_spark.formats import delta
from kpe_spark.formats.locations import Locate, Location, locate

SUMMARY_FILE = "_summary.json"
SET_ASIDE_FILE = "_set-aside.jsonl"
OUTPUT_VERSION = 1  # of every Parquet folder that a job writes; its summary holds it
NOT_DATA = "not data, going by its name"
DROPPED = "no longer part of its Delta table"
NOT_A_FILE = "a link or device, not a file"

# What we, Spark and Hadoop keep beside data. Other names that begin with "_" are data.
_BOOKKEEPING = re.compile(
    r"(^|/)(_SUCCESS|_(common_)?metadata|_(started|committed)_\d+|_idf\.json|\..*\.crc"
    rf"|{re.escape(SUMMARY_FILE)}|[^/]*{re.escape(SET_ASIDE_FILE)}|_temporary/.*)$"
)
_STRAY = re.compile(
    r"(^|/)(\.|__MACOSX/|~\$"
    r"|direct-messages[\w-]*\.js$|(direct_messages(_group)?|twitter_circle_tweet)_media/"
    r"|(readme|source|licen[cs]e|notice|copying|changelog|\w+sums)(\.(txt|md|rst))?$)",
    re.I,
)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_NO_FILE = {fs.FileType.NotFound: "a link that leads nowhere", fs.FileType.Unknown: NOT_A_FILE}


class _Summary(msgspec.Struct):
    version: int
    written: int  # so that another program's file of this name is not taken for ours


class InputFile(NamedTuple):
    location: Location
    size: int
    named: bool = True  # by the user, rather than found in a folder
    stray: str = ""  # why it is skipped
    partition: tuple[tuple[str, str | None], ...] = ()  # from folders such as day=2024-05-01
    modified: int = 0  # nanoseconds since 1970


def list_files(
    inputs: Iterable[str], locate: Locate = locate, may_be_empty: bool = False
) -> list[InputFile]:
    """Every file of `inputs` once, in the order given and then by name."""
    files: dict[str, InputFile] = {}
    for name in inputs:
        found = list(_expand(name, locate(name)))
        if not found and not may_be_empty:
            raise KpeError(f"{name} holds no files.")
        for file in found:
            if file.named or str(file.location) not in files:
                files[str(file.location)] = file
    for name, is_current in delta.in_tables(it.location for it in files.values()).items():
        if not is_current:
            files[name] = files[name]._replace(stray=DROPPED)
    return _without_aliases(files)


def _without_aliases(files: dict[str, InputFile]) -> list[InputFile]:
    """Skip a second name for a file, such as a link called `latest`."""
    real_folder = cache(os.path.realpath)
    read_as: dict[str, str] = {}
    real_paths = {}
    for name, file in files.items():
        if file.location.is_local and not file.stray:
            real = os.path.join(real_folder(os.path.dirname(name)), file.location.name)
            real_paths[name] = real = os.path.realpath(real) if os.path.islink(real) else real
            if real == name or real not in read_as:
                read_as[real] = name
    for name, real in real_paths.items():
        if read_as[real] != name:
            files[name] = files[name]._replace(stray=f"the same file as {read_as[real]}")
    return list(files.values())


def _expand(name: str, location: Location) -> Iterator[InputFile]:
    info = location.info()
    if info.type == fs.FileType.File:
        yield InputFile(location, info.size, modified=info.mtime_ns or 0)
    elif info.type == fs.FileType.Directory and delta.is_table(location):
        for file in delta.current_files(location):
            yield InputFile(file.location, file.size, named=False, partition=file.partition)
    elif info.type == fs.FileType.Directory:
        yield from _files_below(location, _entries(location, recursive=True))
    elif info.type == fs.FileType.Unknown:
        raise KpeError(f"{name} is not a regular file. Save what it gives to a file first.")
    elif not glob.has_magic(location.path):
        raise KpeError(f"{name} does not exist.")
    else:
        root = location
        pattern: list[str] = []
        while glob.has_magic(root.path):
            pattern.insert(0, root.name)
            root = root.parent
        matches = list(_matches(root, pattern))
        if not matches:
            raise KpeError(f"no file matches {name}.")
        yield from _files_below(root, matches)


def _matches(folder: Location, pattern: list[str]) -> Iterator[fs.FileInfo]:
    """The files that match a glob, or lie in a folder that does."""
    if not pattern:
        yield from _entries(folder, recursive=True)
        return
    first, *rest = pattern
    if first == "**":
        yield from _matches(folder, rest)
    for entry in _entries(folder):
        if not fnmatchcase(entry.base_name, first):
            continue
        if entry.type == fs.FileType.Directory:
            yield from _matches(folder.child(entry.base_name), pattern if first == "**" else rest)
        elif not rest:
            yield entry


def _entries(folder: Location, recursive: bool = False) -> list[fs.FileInfo]:
    """With the links that lead nowhere, which pyarrow leaves out."""
    entries = {entry.path: entry for entry in folder.entries(recursive)}
    levels = os.walk(folder.path, followlinks=True) if folder.is_local else ()
    for parent, _, names in islice(levels, None if recursive else 1):
        for path in (os.path.join(parent, name) for name in names):
            if path not in entries and os.path.islink(path):
                entries[path] = fs.FileInfo(path, fs.FileType.NotFound)
    return [entries[path] for path in sorted(entries)]


def _files_below(root: Location, entries: list[fs.FileInfo]) -> Iterator[InputFile]:
    for entry in entries:
        relative = entry.path.removeprefix(root.path).lstrip("/")
        if "_delta_log/" in relative:
            raise KpeError(
                f"{root} holds a Delta table, whose folder also keeps deleted rows. "
                "Name the table's own folder, with no wildcard."
            )
        location = root._replace(path=entry.path)
        if entry.is_file and entry.base_name == SUMMARY_FILE:
            _check_version(location)
        if entry.type != fs.FileType.Directory and not _BOOKKEEPING.search(relative):
            yield InputFile(
                location,
                entry.size or 0,
                named=False,
                stray=NOT_DATA if _STRAY.search(relative) else _NO_FILE.get(entry.type, ""),
                partition=_partition(relative),
                modified=entry.mtime_ns or 0,
            )


def _check_version(summary: Location) -> None:
    try:
        version = msgspec.json.decode(summary.read_bytes(), type=_Summary).version
    except msgspec.DecodeError:
        return
    if version > OUTPUT_VERSION:
        raise KpeError(f"{summary.parent} is from a later kpe-spark. Upgrade to read it.")


def is_data(relative: str) -> bool:
    """Whether a file of this path inside an archive is to be read."""
    return not _BOOKKEEPING.search(relative) and not _STRAY.search(relative)


def _partition(relative: str) -> tuple[tuple[str, str | None], ...]:
    pairs = re.findall(r"([^/=]+)=([^/]*)/", relative)
    return tuple(
        (name, None if value == _NULL_PARTITION else unquote(value)) for name, value in pairs
    )
