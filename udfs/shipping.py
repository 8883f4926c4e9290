"""Gets an extractor to the workers, which may share no disk with the driver.

Tables, lists and models travel as artifacts, which Spark Connect has too. A file is named by the
hash of its content, since a changed file under a used name would break the session.
"""

import functools
import gc
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pyspark import SparkFiles
from pyspark.sql import SparkSession

from kpe_spark.errors import KpeError
from kpe_spark.extractor import Extractor
from kpe_spark.idf.table import IdfTable
from kpe_spark.model import Model
from kpe_spark.options import Options
from kpe_spark.terms.term_list import TermList, TermLists


class Shipment(NamedTuple):
    """All that a task needs to find its extractor."""

    method: str
    is_model_file: bool
    options: Options
    idf_file: str | None
    list_files: tuple[str | None, ...]

    @functools.lru_cache(maxsize=2)  # noqa: B019 (a worker keeps its word table between tasks)
    def open(self) -> Extractor:
        settle_worker()
        method = Model.open(received(self.method)) if self.is_model_file else self.method
        idf = IdfTable.open(received(self.idf_file)) if self.idf_file else None
        lists = (TermList.open(received(name)) if name else None for name in self.list_files)
        return Extractor(method, self.options, idf, TermLists(*lists))


def ship(spark: SparkSession | None, extractor: Extractor) -> Shipment:
    """`spark` may be None for an extractor with no table, list or model of its own."""
    idf_file = send(spark, extractor.idf.save) if extractor.idf else None
    list_files = tuple(send(spark, terms.save) if terms else None for terms in extractor.lists)
    method, options = extractor.method, extractor.options
    if isinstance(method, Model):
        return Shipment(send(spark, method.save), True, options, idf_file, list_files)
    return Shipment(method, False, options, idf_file, list_files)


@functools.cache
def settle_worker() -> None:
    """Spark collects garbage after each task, and would take 70 ms to look through the imports."""
    gc.freeze()


def received(name: str) -> Path:
    return Path(SparkFiles.get(name))


@functools.cache
def _outbox(process: int) -> "tempfile.TemporaryDirectory[str]":
    """Lasts as long as the process: executors that join later fetch their files from it."""
    return tempfile.TemporaryDirectory(prefix=f"kpe-{process}-")


def send(spark: SparkSession | None, save: Callable[[Path], None]) -> str:
    if spark is None:
        raise KpeError("start the Spark session before making a UDF with a table, list or model.")
    outbox = Path(_outbox(os.getpid()).name)
    with tempfile.TemporaryDirectory(dir=outbox) as drafts:
        draft = Path(drafts, "draft")
        save(draft)
        with draft.open("rb") as content:
            path = outbox / f"kpe-{hashlib.file_digest(content, 'sha256').hexdigest()[:32]}"
        if not path.exists():
            draft.rename(path)
    spark.addArtifacts(str(path), file=True)
    return path.name
