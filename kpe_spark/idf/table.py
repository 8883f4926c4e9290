"""An IDF table: read from the Parquet that `kpe idf` writes, and held as sorted hashes."""

import functools
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
from pydantic import BaseModel, Field, ValidationError

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings, look_up
from kpe_spark.errors import KpeError
from kpe_spark.models import BUNDLED
from kpe_spark.text.keys import KEY_VERSION
from kpe_spark.text.words import Words

FORMAT_VERSION = 1
INFO_FILE = "_idf.json"
BUNDLED_FILE = BUNDLED / "general-idf" / "table.arrow"


class TableInfo(BaseModel):
    """Keys that stand in fewer than `min_documents` of the `documents` were left out."""

    format_version: int = FORMAT_VERSION
    key_version: int = KEY_VERSION
    documents: int = Field(ge=0)
    min_documents: int = Field(1, ge=1)
    phrases: bool = True


class IdfTable:
    def __init__(self, hashes: np.ndarray, counts: np.ndarray, info: TableInfo) -> None:
        self.hashes, self.counts, self.info = hashes, counts, info

    @classmethod
    def from_counts(cls, hashes: np.ndarray, counts: np.ndarray, info: TableInfo) -> Self:
        order = np.argsort(hashes)
        return cls(hashes[order], counts.astype(np.float32, copy=False)[order], info)

    @classmethod
    def read(cls, location: str) -> Self:
        """Read the folder that `kpe idf` wrote, by path or URI."""
        try:
            return cls.from_counts(*_read_parquet(location))
        except (OSError, pa.ArrowException, ValidationError, KeyError) as error:
            cause = str(error).splitlines()[0]
            raise KpeError(f"the IDF table {location} cannot be read: {cause}") from None

    @classmethod
    def open(cls, path: Path) -> Self:
        """Map the file that `save` wrote, so that the workers of a machine share its memory."""
        reader = pa.ipc.open_file(pa.memory_map(str(path)))
        hashes, counts = (column.to_numpy() for column in reader.get_batch(0).columns)
        return cls(hashes, counts, TableInfo.model_validate_json(reader.schema.metadata[b"info"]))

    def save(self, path: Path) -> None:
        columns = {"hash": self.hashes, "documents": self.counts}
        batch = pa.record_batch(columns, metadata={"info": self.info.model_dump_json()})
        with pa.ipc.new_file(str(path), batch.schema) as writer:
            writer.write_batch(batch)

    def documents_with(self, key_hashes: np.ndarray) -> np.ndarray:
        rows = look_up(self.hashes, key_hashes)
        counts = np.zeros(len(rows))
        counts[rows >= 0] = self.counts[rows[rows >= 0]]
        return counts

    def idf(self, key_hashes: np.ndarray) -> np.ndarray:
        return np.log2((self.info.documents + 1) / (self.documents_with(key_hashes) + 1))

    def describe(self, words: Words) -> np.ndarray:
        """Each word's IDF: a column for the word table."""
        return self.idf(words.key_hashes)


@functools.cache
def bundled_table() -> IdfTable:
    return IdfTable.open(BUNDLED_FILE)


def _read_parquet(location: str) -> tuple[np.ndarray, np.ndarray, TableInfo]:
    uri = location if "://" in location else str(Path(location).expanduser().absolute())
    files, folder = pyarrow.fs.FileSystem.from_uri(uri)
    if files.get_file_info(folder).type == pyarrow.fs.FileType.NotFound:
        raise KpeError(f"there is no IDF table at {location}. Make one with kpe idf.")
    if not files.get_file_info(f"{folder}/{INFO_FILE}").is_file:
        raise KpeError(
            f"{location} is not an IDF table: it has no {INFO_FILE}. "
            "Give the whole folder that kpe idf wrote."
        )
    with files.open_input_stream(f"{folder}/{INFO_FILE}") as stream:
        info = TableInfo.model_validate_json(stream.read())
    if info.format_version > FORMAT_VERSION or info.key_version > KEY_VERSION:
        raise KpeError(f"the IDF table {location} is from a later kpe-spark. Upgrade to read it.")
    hashes, counts = [np.empty(0, np.uint64)], [np.empty(0, np.float32)]
    parts = pq.ParquetDataset(folder, files).fragments
    if not parts:
        raise KpeError(f"the IDF table {location} has lost its Parquet files. Build it again.")
    for part in parts:
        for batch in part.to_batches(columns=["key", "documents"]):
            hashes.append(hash_strings(strings.from_arrow(batch["key"].cast(pa.string()))))
            counts.append(batch["documents"].to_numpy().astype(np.float32))
    return np.concatenate(hashes), np.concatenate(counts), info
