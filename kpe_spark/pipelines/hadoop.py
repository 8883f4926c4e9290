"""Hadoop's file systems as a `pyarrow.fs` one, for the driver's use on URIs that pyarrow lacks."""

import io
from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyarrow import fs
from pyspark.sql import SparkSession

from kpe_spark.formats.locations import Location, OutOfReach, locate, locate_on
from kpe_spark.pipelines.session import is_classic

_TRANSFER_BYTES = 4 << 20


def locate_anywhere(name: str, session: Callable[[], SparkSession]) -> Location:
    """Like `locate`, but through Hadoop where need be. Only then is `session` called."""
    try:
        return locate(name)
    except OutOfReach:
        spark = session()
        if not is_classic(spark):
            raise
        return locate_on(fs.PyFileSystem(_Hadoop(spark, name)), name)


class _Hadoop(fs.FileSystemHandler):
    def __init__(self, spark: Any, uri: str) -> None:
        self._path = spark._jvm.org.apache.hadoop.fs.Path
        configuration = spark._jsparkSession.sessionState().newHadoopConf()
        self._hadoop = self._path(uri).getFileSystem(configuration)

    def get_type_name(self) -> str:
        return "hadoop"

    def normalize_path(self, path: str) -> str:
        return path

    def get_file_info(self, paths: list[str]) -> list[fs.FileInfo]:
        return [
            _info(path, self._hadoop.getFileStatus(self._path(path)))
            if self._hadoop.exists(self._path(path))
            else fs.FileInfo(path, fs.FileType.NotFound)
            for path in paths
        ]

    def get_file_info_selector(self, selector: fs.FileSelector) -> list[fs.FileInfo]:
        entries: list[fs.FileInfo] = []
        folders = [selector.base_dir] if self._hadoop.exists(self._path(selector.base_dir)) else []
        for folder in folders:
            for status in self._hadoop.listStatus(self._path(folder)):
                entries.append(_info(f"{folder.rstrip('/')}/{status.getPath().getName()}", status))
                if selector.recursive and status.isDirectory():
                    folders.append(entries[-1].path)
        return entries

    def create_dir(self, path: str, recursive: bool) -> None:
        if not self._hadoop.exists(self._path(path)):
            self._hadoop.mkdirs(self._path(path))

    def delete_dir(self, path: str) -> None:
        self._hadoop.delete(self._path(path), True)

    def delete_file(self, path: str) -> None:
        self._hadoop.delete(self._path(path), False)

    def move(self, source: str, target: str) -> None:
        if not self._hadoop.rename(self._path(source), self._path(target)):
            raise OSError(f"cannot rename {source} to {target}")

    def open_input_file(self, path: str) -> pa.NativeFile:
        size = self._hadoop.getFileStatus(self._path(path)).getLen()
        stream = _Stream(self._hadoop.open(self._path(path)), size)
        return pa.PythonFile(io.BufferedReader(stream), "r")

    def open_output_stream(self, path: str, metadata: object) -> pa.NativeFile:
        stream = _Stream(self._hadoop.create(self._path(path)), size=None)
        return pa.PythonFile(io.BufferedWriter(stream), "w")

    def _unused(self, *arguments: object) -> None:
        raise NotImplementedError

    open_input_stream = open_input_file
    copy_file = delete_dir_contents = delete_root_dir_contents = open_append_stream = _unused


def _info(path: str, status: Any) -> fs.FileInfo:
    kind = fs.FileType.Directory if status.isDirectory() else fs.FileType.File
    modified = status.getModificationTime() * 10**6
    return fs.FileInfo(path, kind, size=status.getLen(), mtime_ns=modified)


class _Stream(io.RawIOBase):
    """A Hadoop stream: for reading if it has a size, else for writing."""

    def __init__(self, stream: Any, size: int | None) -> None:
        self._stream, self._size = stream, size

    def readable(self) -> bool:
        return self._size is not None

    def writable(self) -> bool:
        return self._size is None

    seekable = readable

    def readinto(self, buffer: Any) -> int:
        data = self._stream.readNBytes(min(len(buffer), _TRANSFER_BYTES))
        buffer[: len(data)] = data
        return len(data)

    def write(self, data: Any) -> int:
        self._stream.write(bytearray(data[:_TRANSFER_BYTES]))
        return min(len(data), _TRANSFER_BYTES)

    def tell(self) -> int:
        return self._stream.getPos()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self.tell(), self._size or 0)[whence]
        self._stream.seek(position)
        return position

    def close(self) -> None:
        if not self.closed:
            self._stream.close()
        super().close()
