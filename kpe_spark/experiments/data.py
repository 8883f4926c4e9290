"""The data sets of an experiment, each read once, and only if it is needed."""

import functools
import hashlib
import posixpath

import pyarrow as pa

from kpe_spark.errors import KpeError
from kpe_spark.formats.listing import InputFile, list_files
from kpe_spark.formats.locations import locate
from kpe_spark.formats.options import ReadOptions
from kpe_spark.pipelines.documents import read_locally
from kpe_spark.training.corpus import Progress
from kpe_spark.training.trainer import with_keywords


class DataFolder:
    """`notes` tells of the records that were left out."""

    def __init__(self, folder: str, progress: Progress) -> None:
        self._folder, self._progress = folder, progress
        self.notes: list[str] = []
        self.records = functools.cache(self._read)
        self.digest = functools.cache(self._digest)

    def path(self, within: str) -> str:
        return posixpath.join(self._folder, within)

    def _files(self, path: str) -> list[InputFile]:
        try:
            return list(list_files([self.path(path)], locate))
        except KpeError as error:
            raise KpeError(f"{error}\nName the folder that holds {path} with --data.") from None

    def _digest(self, path: str) -> str:
        digest = hashlib.sha256()
        for file in self._files(path):
            with file.location.open() as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
        return digest.hexdigest()

    def _read(self, path: str) -> pa.Table:
        self._progress.step(f"Reading {path}")
        documents = read_locally(self._files(path), ReadOptions())
        rows = documents.rows(documents.schema.names)
        try:
            records = with_keywords(pa.Table.from_batches(rows.stream(), rows.schema))
        except KpeError:
            raise KpeError(f"no record of {path} has keywords, so it cannot be used.") from None
        left_out = {"no keywords": documents.tally.records - len(records)}
        for reason, count in (left_out | documents.tally.set_aside).items():
            if count:
                self.notes.append(f"{count:,} of {path}: {reason}")
        return records.combine_chunks()
