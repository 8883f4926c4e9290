"""Paths and URIs, resolved to a `pyarrow.fs` file system."""

import os
import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple, Self
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from kpe_spark.errors import KpeError

_URI = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]+)://(?P<authority>[^/]*)(?P<path>.*)", re.I)
_ARROW_SCHEMES = {"s3a": "s3", "s3n": "s3"}
_BUCKET_SCHEMES = {"s3", "gs", "gcs"}


class OutOfReach(KpeError):
    """pyarrow has no file system for a URI. Hadoop may have one."""


class Location(NamedTuple):
    """A file or folder. `prefix + path` is its full name; a local one has no prefix."""

    filesystem: fs.FileSystem
    path: str
    prefix: str = ""

    def __str__(self) -> str:
        return self.prefix + self.path

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def is_local(self) -> bool:
        return not self.prefix

    @property
    def hadoop_only(self) -> bool:
        return isinstance(self.filesystem, fs.PyFileSystem)

    @property
    def uri(self) -> str:
        """The name for Spark, to which a bare path may mean the cluster's file system."""
        return (self.prefix or "file://") + self.path

    @property
    def parent(self) -> Self:
        return self._replace(path=posixpath.dirname(self.path))

    def child(self, name: str) -> Self:
        return self._replace(path=posixpath.join(self.path, name))

    def info(self) -> fs.FileInfo:
        return self.filesystem.get_file_info(self.path)

    def entries(self, recursive: bool = False) -> list[fs.FileInfo]:
        selector = fs.FileSelector(self.path, allow_not_found=True, recursive=recursive)
        try:
            return sorted(self.filesystem.get_file_info(selector), key=lambda info: info.path)
        except UnicodeDecodeError as error:
            name = error.object.decode(errors="backslashreplace")
            raise KpeError(f"the name of {name} is not UTF-8. Rename the file.") from None

    def open(self) -> pa.NativeFile:
        return self.filesystem.open_input_file(self.path)

    def read_bytes(self) -> bytes:
        with self.open() as stored:
            return stored.read()

    def create(self) -> pa.NativeFile:
        return self.filesystem.open_output_stream(self.path, compression=None)


Locate = Callable[[str], Location]


def locate(name: str) -> Location:
    if name.startswith("file:/"):
        name = unquote(re.sub(r"^file:(//[^/]*)?", "", name))
    uri = _URI.fullmatch(name)
    if not uri:
        return Location(fs.LocalFileSystem(), os.path.abspath(os.path.expanduser(name)))
    scheme = _ARROW_SCHEMES.get(uri["scheme"], uri["scheme"])
    try:
        filesystem = _filesystem(scheme, uri["authority"])
    except (pa.ArrowException, OSError, ValueError) as error:
        raise OutOfReach(f"cannot reach {name}: {error}") from None
    if scheme in _BUCKET_SCHEMES:
        return Location(
            filesystem, uri["authority"] + uri["path"].rstrip("/"), f"{uri['scheme']}://"
        )
    return locate_on(filesystem, name)


def _filesystem(scheme: str, authority: str) -> fs.FileSystem:
    if scheme == "s3" and (endpoint := os.environ.get("AWS_ENDPOINT_URL")):
        # from_uri would ask Amazon for the region of a bucket that is not Amazon's.
        return fs.S3FileSystem(endpoint_override=endpoint)
    return fs.FileSystem.from_uri(f"{scheme}://{authority}/")[0]


def locate_on(filesystem: fs.FileSystem, name: str) -> Location:
    """The URI `name`, on a file system that stands for its scheme and authority."""
    uri = _URI.fullmatch(name)
    assert uri
    return Location(filesystem, posixpath.normpath(uri["path"] or "/"), name[: uri.start("path")])
