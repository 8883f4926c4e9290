"""The benchmarks' inputs."""

import functools
import random
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kpe_spark.idf.table import INFO_FILE, TableInfo

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from corpora import read_papers, read_raw_posts, read_records  # noqa: E402, F401

FILE_ROWS = 250_000


@functools.cache
def posts(data: Path) -> list[str]:
    texts = list(dict.fromkeys(post["text"] for post in read_raw_posts(data)))
    random.Random(0).shuffle(texts)
    return texts


def papers(data: Path, name: str) -> list[dict]:
    fields = ("title", "abstract", "references")
    return [{field: it.get(field) for field in fields} for it in read_papers(data, name, "train")]


def as_text(document: str | dict) -> str:
    if isinstance(document, str):
        return document
    parts = [*map(document.get, ("text", "title", "abstract")), *(document.get("references") or [])]
    return ". ".join(filter(None, parts))


def archive(data: Path, size: int, scratch: Path) -> Path:
    """Parquet files of posts, each the first half of one real post and the second half of another.

    That gives millions of distinct texts. One in ten has a word of its own too, since the
    vocabulary of a real archive never stops growing.
    """
    folder = scratch / f"posts-{size}"
    if folder.exists():
        return folder
    folder.mkdir(parents=True)
    halves = [
        (words[: len(words) // 2], words[len(words) // 2 :])
        for words in map(str.split, posts(data))
    ]
    heads, tails = (pa.array([" ".join(pair[side]) for pair in halves]) for side in (0, 1))
    chance = np.random.default_rng(0)
    for start in range(0, size, FILE_ROWS):
        numbers = np.arange(start, start + FILE_ROWS)
        ids = pa.array(numbers).cast(pa.string())
        coined = pc.if_else(numbers % 10 == 0, pc.binary_join_element_wise(" word", ids, ""), "")
        head, tail = (
            side.take(chance.integers(len(side), size=FILE_ROWS)) for side in (heads, tails)
        )
        texts = pc.binary_join_element_wise(head, coined, " ", tail, "")
        pq.write_table(pa.table({"id": ids, "text": texts}), folder / f"{start:09}.parquet")
    return folder


def first_texts(folder: Path, count: int) -> list[str]:
    return pq.read_table(min(folder.iterdir()))["text"][:count].to_pylist()


def idf_table(keys: int, scratch: Path) -> Path:
    folder = scratch / f"idf-{keys}"
    if not folder.exists():
        folder.mkdir(parents=True)
        numbers = np.arange(keys)
        names = pc.binary_join_element_wise("word", pa.array(numbers).cast(pa.string()), "")
        table = pa.table({"key": names, "documents": 1 + numbers % 100})
        pq.write_table(table, folder / "part-0.parquet")
        (folder / INFO_FILE).write_text(TableInfo(documents=10**8).model_dump_json())
    return folder
