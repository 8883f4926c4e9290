"""How fast each reader is, beside its peers, and how much memory a huge input takes.

    python benchmarks/readers.py speed [FILE...]      every reader, on a small and a large file
    python benchmarks/readers.py twitter [FILE]       beside Spark's own JSON reader, given a schema
    python benchmarks/readers.py jats [FILE...]       beside pubmed_parser
    python benchmarks/readers.py pubmed [FILE]        beside pubmed_parser
    python benchmarks/readers.py memory --megabytes 5000

A large input is made by repeating the files given. They default to the tests' small samples, whose
records are shorter than real ones. The exit status is 1 if a target is missed.
"""

import argparse
import gzip
import io
import json
import multiprocessing
import os
import re
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from watching import own_peak_bytes

from kpe_spark.formats.listing import list_files
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.reading import read_file

SAMPLES = Path(__file__).parents[1] / "tests/formats/samples"
ARTICLE = (
    "<article><front><article-meta><title-group><article-title>Kelp growth</article-title>"
    '</title-group><pub-date pub-type="ppub"><year>2020</year></pub-date></article-meta></front>'
    "<body><sec><title>Results</title>"
    + "<p>Kelp grows <italic>fast</italic> in cold water, and otters keep urchins away.</p>" * 600
    + "</sec></body></article>"
).encode()
TWEET_SCHEMA = (
    "id_str string, created_at string, lang string, text string, full_text string, "
    "extended_tweet struct<full_text: string>, user struct<screen_name: string>, retweeted_status "
    "struct<id_str: string, text: string, extended_tweet: struct<full_text: string>>"
)
MEMORY_LIMIT_MB = 1000


def count_records(path: Path) -> int:
    files = list_files([str(path)])
    return sum(len(batch.records) for file in files for batch in read_file(file, ReadOptions()))


def best_of(rounds: int, *runs: Callable[[], int]) -> list[tuple[int, float]]:
    """Each run's count and least time. They take turns, so a busy machine slows all alike."""
    results = [(0, float("inf"))] * len(runs)
    for _ in range(rounds):
        for index, run in enumerate(runs):
            start = time.perf_counter()
            count = run()
            results[index] = count, min(results[index][1], time.perf_counter() - start)
    return results


def content_of(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def write_repeated(path: Path, content: bytes, megabytes: float) -> Path:
    """The same records over and over, inside the file's own array or set if it has one."""
    content = content.removeprefix(b"\xef\xbb\xbf").rstrip()
    head, body, separator, tail = b"", content, b"\n", b"\n"
    if array := re.fullmatch(rb"(?s)((?:window\.[^=]*= )?\[)(.*)(\])", content):
        (head, body, tail), separator = array.groups(), b","
    elif articles := re.fullmatch(
        rb"(?s)(.*?<PubmedArticleSet>)(.*)(</PubmedArticleSet>)", content
    ):
        head, body, tail = articles.groups()
    with path.open("wb") as file:
        file.write(head + body)
        while file.tell() < megabytes * 1e6:
            file.write(separator + body)
        file.write(tail)
    return path


def write_tables(folder: Path, rows: int) -> Iterator[Path]:
    import openpyxl
    import pandas as pd

    texts = [
        f"Post {row} is about kelp forests, otters and the urchins they eat" for row in range(rows)
    ]
    table = pd.DataFrame({"id": range(rows), "text": texts, "created_at": "2024-03-25T10:00:00Z"})
    table.to_csv(folder / "table.csv", index=False)
    table.to_json(folder / "table.jsonl", orient="records", lines=True)
    table.to_json(folder / "table.json", orient="records")
    table.to_parquet(folder / "table.parquet")
    (folder / "table.txt").write_text("\n".join(texts))
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [table.columns, *table.values[:10_000]]:
        sheet.append(list(row))
    book.save(folder / "table.xlsx")
    yield from sorted(folder.glob("table.*"))


def speed(files: list[Path], folder: Path, megabytes: float) -> bool:
    pairs = [
        (file, write_repeated(folder / f"{index}-{file.stem}", content_of(file), megabytes))
        for index, file in enumerate(files or sorted(SAMPLES.iterdir()))
    ]
    (small := folder / "small").mkdir()
    pairs += zip(write_tables(small, 10), write_tables(folder, int(megabytes * 1e4)), strict=True)
    print(f"{'file':44}{'small, ms':>10}{'large, MB/s':>13}{'records/s':>12}")
    for file, large in pairs:
        [(_, latency)] = best_of(3, partial(count_records, file))
        [(count, seconds)] = best_of(1, partial(count_records, large))
        rate = large.stat().st_size / 1e6 / seconds
        print(f"{file.name:44}{latency * 1e3:10.1f}{rate:13.1f}{count / seconds:12,.0f}")
    return True


def twitter(files: list[Path], folder: Path, megabytes: float) -> bool:
    """Both sides parse on two cores, and then count the texts and the times."""
    from pyspark.sql import SparkSession
    from pyspark.sql import functions as F

    from kpe_spark import read_documents

    lines = content_of(files[0] if files else SAMPLES / "twitter-v1.jsonl")
    path = str(write_repeated(folder / "tweets.jsonl", lines, megabytes))
    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()

    def ours() -> int:
        spark.catalog.clearCache()
        frame = read_documents(spark, path)
        return frame.agg(*map(F.count, ["text", *frame.columns])).collect()[0][0]

    def sparks() -> int:
        frame = spark.read.schema(TWEET_SCHEMA).json(path)
        text = F.coalesce("extended_tweet.full_text", "full_text", "text")
        return frame.agg(*map(F.count, [text, *frame.columns])).collect()[0][0]

    return compare("Spark's reader", best_of(4, ours, sparks), least=1 / 1.5)


def jats(files: list[Path], folder: Path, megabytes: float) -> bool:
    """pubmed_parser needs a call each for the front matter, the body and the references."""
    import pubmed_parser

    contents = [content_of(file) for file in files] or [ARTICLE]
    copies = 1 + int(megabytes * 1e6 / sum(map(len, contents)))
    for index, content in enumerate(contents * copies):
        (folder / f"{index}.nxml").write_bytes(content)

    def peer() -> int:
        paths = list(map(str, folder.iterdir()))
        for path in paths:
            pubmed_parser.parse_pubmed_xml(path)
            pubmed_parser.parse_pubmed_paragraph(path, all_paragraph=True)
            pubmed_parser.parse_pubmed_references(path)
        return len(paths)

    return compare("pubmed_parser", best_of(3, partial(count_records, folder), peer), least=2)


def pubmed(files: list[Path], folder: Path, megabytes: float) -> bool:
    """Both read gzip, as PubMed is published."""
    import pubmed_parser

    content = content_of(files[0] if files else SAMPLES / "pubmed.xml")
    content = re.sub(rb"(?s)<(DeleteCitation|PubmedBookArticle)>.*</\1>", b"", content)
    plain = write_repeated(folder / "pubmed.xml", content, megabytes)
    (path := folder / "pubmed.xml.gz").write_bytes(gzip.compress(plain.read_bytes(), 1))

    def peer() -> int:
        return sum(1 for _ in pubmed_parser.parse_medline_xml(str(path), reference_list=True))

    return compare("pubmed_parser", best_of(3, partial(count_records, path), peer), least=2)


def compare(peer: str, results: list[tuple[int, float]], least: float) -> bool:
    for name, (count, seconds) in zip(["kpe-spark", peer], results, strict=True):
        print(f"{name:16}{count:10,} records{seconds:8.2f} s{count / seconds:10,.0f} a second")
    (count, ours), (peers_count, theirs) = results
    print(f"{theirs / ours:.2f} times the speed of {peer}; the target is {least:.2f}")
    return count == peers_count and theirs / ours >= least


def memory(files: list[Path], folder: Path, megabytes: float) -> bool:
    """Each input is read in a fresh process, and deleted before the next is written."""
    text = "Kelp grows fast in cold water, and otters keep the urchins away. " * 100
    array = json.dumps([{"id": "1", "text": text}]).encode()
    articles = (
        b"<PubmedArticleSet><PubmedArticle><PMID>1</PMID><Abstract><AbstractText>%s" % text.encode()
    )
    articles += b"</AbstractText></Abstract></PubmedArticle></PubmedArticleSet>"

    def write_tar() -> Path:
        with tarfile.open(folder / "big.tar", "w") as archive:
            for index in range(int(megabytes * 1e6) // (len(array) * 20)):
                member = tarfile.TarInfo(f"{index}.json")
                member.size = len(array) * 20
                archive.addfile(member, io.BytesIO(array * 20))
        return folder / "big.tar"

    def write_small_files() -> Path:
        (small := folder / "small-files").mkdir()
        for index in range(int(20 * megabytes)):
            (small / f"{index}.json").write_text(json.dumps({"id": index, "text": text[:200]}))
        return small

    peaks = []
    for write in (
        partial(write_repeated, folder / "array.json", array, megabytes),
        partial(write_repeated, folder / "pubmed.xml", articles, megabytes),
        write_tar,
        write_small_files,
    ):
        path = write()
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            count, seconds, peak = process.submit(read_as_a_worker, path).result()
        print(f"{path.name:12}{count:12,} records{seconds:8.1f} s{peak:8,.0f} MB at the peak")
        peaks.append(peak)
        if path.is_file():
            path.unlink()
    return max(peaks) < MEMORY_LIMIT_MB


def read_as_a_worker(path: Path) -> tuple[int, float, float]:
    from kpe_spark.pipelines.parcels import Tally, to_parcels

    start = time.perf_counter()
    batches = (it for file in list_files([str(path)]) for it in read_file(file, ReadOptions()))
    for parcel in to_parcels(0, batches):
        last = parcel
    peak = own_peak_bytes() / 1e6
    return Tally.decode(last["content"][0].as_py()).records, time.perf_counter() - start, peak


def main() -> None:
    sizes = {speed: 5, twitter: 1000, jats: 20, pubmed: 30, memory: 200}
    benchmarks = {benchmark.__name__: benchmark for benchmark in sizes}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--megabytes", type=float, help="the size of the large input")
    arguments = parser.parse_intermixed_args()
    benchmark = benchmarks[arguments.benchmark]
    with tempfile.TemporaryDirectory() as folder:
        is_met = benchmark(arguments.files, Path(folder), arguments.megabytes or sizes[benchmark])
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
