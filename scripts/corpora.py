"""The public data sets, as lists of records."""

from pathlib import Path
from typing import Any

from kpe_spark.formats.listing import list_files
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.reading import read_file


def read_records(path: Path) -> list[dict[str, Any]]:
    batches = (
        batch for file in list_files([str(path)]) for batch in read_file(file, ReadOptions())
    )
    return [record for batch in batches for record in batch.records.to_pylist()]


def read_papers(data: Path, name: str, split: str) -> list[dict[str, Any]]:
    return read_records(data / "papers" / name / f"{split}.*")


def read_raw_posts(data: Path) -> list[dict[str, Any]]:
    return read_records(data / "posts" / "raw" / "*.jsonl.gz")


def held_out_posts(data: Path) -> list[str]:
    """The texts of the dev and test splits."""
    splits = ["general-twitter/dev.*", "general-twitter/test.*", "election-trec/test.*"]
    return [it["text"] for split in splits for it in read_records(data / "posts" / split)]
