"""A stage's models, tables and lists, inside its saved folder.

They go through Spark, as its own stages' data does, so a path means the same to both: on the
cluster's file system, or on a Spark Connect server.
"""

import hashlib
import posixpath
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from kpe_spark import model
from kpe_spark.errors import KpeError
from kpe_spark.idf import table
from kpe_spark.terms import term_list
from kpe_spark.text.keys import KEY_VERSION

Part: TypeAlias = model.Model | table.IdfTable | term_list.TermList

FORMAT_VERSION = 1
_VERSIONS = {
    "stage": FORMAT_VERSION,
    "key": KEY_VERSION,
    "model": model.FORMAT_VERSION,
    "idf": table.FORMAT_VERSION,
    "list": term_list.FORMAT_VERSION,
}
_KINDS: dict[str, type[Part]] = {
    "method": model.Model,
    "idf": table.IdfTable,
    "stop_phrases": term_list.TermList,
    "vocabulary": term_list.TermList,
}
_CHUNKS = "part string, offset long, content binary"
# Bounds what the driver's JVM holds at once.
_CHUNK_BYTES = 16 << 20


def note_on(files: Mapping[str, Path]) -> dict[str, Any]:
    """What `read_parts` needs to know of the saved parts."""
    return {"versions": _VERSIONS, "sha256": {name: _digest(file) for name, file in files.items()}}


def write_files(spark: SparkSession, files: Mapping[str, Path], path: str) -> None:
    for name, file in files.items():
        with file.open("rb") as saved:
            for offset in range(0, file.stat().st_size, _CHUNK_BYTES):
                row = {"part": name, "offset": offset, "content": saved.read(_CHUNK_BYTES)}
                chunk = spark.createDataFrame(pa.Table.from_pylist([row]))
                chunk.coalesce(1).write.mode("append").parquet(posixpath.join(path, "data"))


def read_parts(spark: SparkSession, note: Mapping[str, Any], path: str) -> dict[str, Part]:
    if any(version > _VERSIONS.get(name, 0) for name, version in note["versions"].items()):
        raise KpeError(f"the stage {path} is from a later kpe-spark. Upgrade to load it.")
    if not note["sha256"]:
        return {}
    damaged = KpeError(f"the data folder of {path} is incomplete. Copy or save the stage again.")
    # A file that is mapped into memory outlives its folder.
    with TemporaryDirectory(prefix="kpe-", ignore_cleanup_errors=True) as folder:
        files = {name: Path(folder, name) for name in _KINDS if name in note["sha256"]}
        for file in files.values():
            file.touch()
        try:
            chunks = spark.read.schema(_CHUNKS).parquet(posixpath.join(path, "data"))
            for name, offset, content in chunks.where(chunks.part.isin(*files)).toLocalIterator():
                with files[name].open("r+b") as copy:
                    copy.seek(offset)
                    copy.write(content)
        except PySparkException as error:
            raise damaged from error
        if note_on(files)["sha256"] != note["sha256"]:
            raise damaged
        return {name: _KINDS[name].open(file) for name, file in files.items()}


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
