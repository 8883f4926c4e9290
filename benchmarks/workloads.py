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
DAYS = 60

POSTS, ABSTRACTS, FULL_TEXTS = "posts", "abstracts", "full-texts"
LENGTHS = {POSTS: 1, ABSTRACTS: 10, FULL_TEXTS: 250}  # roughly, in posts
_LABELLED = {
    POSTS: "posts/general-twitter/train.*",
    ABSTRACTS: "papers/inspec/train.*",
    FULL_TEXTS: "papers/pmc/dev.*",
}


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


@functools.cache
def _texts(data: Path, text: str) -> list[str]:
    if text == POSTS:
        return posts(data)
    return list(map(_whole, read_papers(data, "vispub" if text == ABSTRACTS else "pmc", "test")))


def _whole(record: dict) -> str:
    sections = [section["text"] or "" for section in record.get("sections") or []]
    return "\n\n".join([as_text(record), *sections])


@functools.cache
def _halves(data: Path, text: str) -> tuple[pa.Array, pa.Array]:
    halves = [
        (words[: len(words) // 2], words[len(words) // 2 :])
        for words in map(str.split, _texts(data, text))
    ]
    heads, tails = (pa.array([" ".join(pair[side]) for pair in halves]) for side in (0, 1))
    return heads, tails


def archive(
    data: Path, size: int, scratch: Path, text: str = POSTS, files: int = 1, seed: int = 0
) -> Path:
    """Parquet files of texts, each the first half of one real text and the second half of another.

    That gives millions of distinct texts. One in ten has a word of its own too, since the
    vocabulary of a real archive never stops growing. There are `files` files at the least.
    """
    file_rows = min(FILE_ROWS // LENGTHS[text], -(-size // files))
    folder = scratch / f"{text}-{size}-{file_rows}-{seed}"
    if folder.exists():
        return folder
    halves, chance = _halves(data, text), np.random.default_rng(seed)
    folder.mkdir(parents=True)
    for start in range(0, size, file_rows):
        numbers = np.arange(start, min(start + file_rows, size))
        ids = pa.array(numbers).cast(pa.string())
        coined = pc.if_else(numbers % 10 == 0, pc.binary_join_element_wise(" word", ids, ""), "")
        head, tail = (side.take(chance.integers(len(side), size=len(ids))) for side in halves)
        texts = pc.binary_join_element_wise(head, coined, " ", tail, "")
        pq.write_table(pa.table({"id": ids, "text": texts}), folder / f"{start:09}.parquet")
    return folder


def dated(source: Path) -> Path:
    """An archive's texts, spread evenly and in order over `DAYS`."""
    folder = source.with_name(f"dated-{source.name}")
    if not folder.exists():
        folder.mkdir()
        size = sum(pq.read_metadata(file).num_rows for file in source.iterdir())
        for file in source.iterdir():
            rows = pq.read_table(file)
            seconds = rows["id"].cast(pa.int64()).to_numpy() * DAYS * 86_400 // size
            times = pa.array(np.datetime64("2026-01-01", "us") + seconds.astype("m8[s]"))
            dates = times.cast(pa.timestamp("us", "UTC"))
            pq.write_table(rows.append_column("created_at", dates), folder / file.name)
    return folder


def joined(source: Path, count: int) -> Path:
    """An archive's texts, with each `count` of them made into one."""
    folder = source.with_name(f"joined-{count}-{source.name}")
    if not folder.exists():
        folder.mkdir()
        texts = texts_of(source)
        longer = [" ".join(texts[start : start + count]) for start in range(0, len(texts), count)]
        ids = list(map(str, range(len(longer))))
        pq.write_table(pa.table({"id": ids, "text": longer}), folder / "0.parquet")
    return folder


@functools.cache
def _with_keywords(data: Path, text: str) -> pa.Table:
    kept = [it for it in read_records(data / _LABELLED[text]) if it.get("keywords")]
    return pa.table({"text": list(map(_whole, kept)), "keywords": [it["keywords"] for it in kept]})


def labelled(data: Path, size: int, scratch: Path, text: str) -> Path:
    """Real texts with their keywords, repeated if there are too few."""
    file = scratch / f"labelled-{text}-{size}.parquet"
    if not file.exists():
        rows = _with_keywords(data, text)
        pq.write_table(rows.take(np.arange(size) % len(rows)), file)
    return file


def citation_graph(source: Path) -> Path:
    """An archive as papers that each cite twenty others, the older ones more often."""
    file = source.with_name(f"graph-{source.name}.parquet")
    rows = pq.read_table(source)
    cited = (len(rows) * np.random.default_rng(0).random(20 * len(rows)) ** 2).astype(np.int64)
    lists = pa.ListArray.from_arrays(np.arange(len(rows) + 1) * 20, pa.array(cited).cast("string"))
    titles = pc.utf8_slice_codeunits(rows["text"], 0, 80)
    papers = rows.append_column("title", titles).append_column("reference_ids", lists)
    pq.write_table(papers, file)
    return file


def gaze(source: Path) -> Path:
    """Made-up reading times, longer for longer words, of every word of an archive."""
    file = source.with_name(f"gaze-{source.name}.parquet")
    words = pc.list_flatten(pc.utf8_split_whitespace(pq.read_table(source)["text"]))
    noise = np.random.default_rng(0).gamma(9, 20, len(words))
    times = 15 * pc.utf8_length(words).to_numpy() + noise
    pq.write_table(pa.table({"word": words, "time": times}), file)
    return file


def texts_of(source: Path) -> list[str]:
    return pq.read_table(source, columns=["text"])["text"].to_pylist()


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
