"""The measurements that have a target of their own, each with its peer in the same run."""

import random
import statistics
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import watching
import workloads
from cases import shrunk
from commands import Inputs
from figures import ONE_TEXT_SECONDS, Figure
from interfaces import median_of
from speed import ROUNDS, our_rate, yake_rate
from watching import CORES, MASTER, Usage, kpe, running_seconds

JOB_POSTS = 3_000_000
YAKE, YAKE_ON_BOTH = "yake-rust", f"yake-rust on {CORES} cores"


def textrank(inputs: Inputs) -> Iterator[Figure]:
    posts = workloads.posts(inputs.data)
    abstracts = list(map(workloads.as_text, workloads.papers(inputs.data, "acm-cr")))
    yield _side_by_side(inputs, "posts", "textrank", posts, 10_000, 20)
    yield _side_by_side(inputs, "posts", "textrank", posts[:50_000], 10_000, 20)
    yield _side_by_side(inputs, "abstracts", "textrank", abstracts, 1_000, 30)
    yield _side_by_side(inputs, "abstracts", "textrank", abstracts[:5_000], 1_000, 30)


def papers(inputs: Inputs) -> Iterator[Figure]:
    abstracts = workloads.papers(inputs.data, "acm-cr")[:20_000]
    yield _side_by_side(inputs, "abstracts", "papers", abstracts, 1_000, 10)
    pmc = workloads.papers(inputs.data, "pmc")[:400]
    yield _side_by_side(inputs, "PMC papers with references", "papers", pmc, 400, 10)
    bare = [it | {"references": []} for it in pmc]
    yield _side_by_side(inputs, "PMC abstracts", "papers", bare, 400, 10)


def posts(inputs: Inputs) -> Iterator[Figure]:
    source, size = _archive(inputs, 1_000_000)
    texts = workloads.first_texts(source, 50_000)
    alone = _side_by_side(inputs, "spliced posts", "posts", texts, 10_000, 5)
    yield alone
    yield _side_by_side(inputs, "spliced posts", "auto", texts, 10_000, 5)

    usage, seconds = _job(inputs, "extract", source, "--method=posts", "--udf=pandas")
    work = f"`posts` through the pandas UDF, {size:,} posts"
    yake = alone.documents / alone.peer_seconds
    target = min(0.7 * CORES * alone.ratio, 4)
    yield _beside(f"{work}, once running", size, seconds, "yake-rust on one core", yake, target)
    yield _worker(work, usage, 1_500)


def startup(inputs: Inputs) -> Iterator[Figure]:
    """After a first run, which may compile."""
    text = "Harbour seals follow the morning ferry."
    for arguments, limit in ((["--help"], 0.5), (["extract", "--text", text], ONE_TEXT_SECONDS)):
        seconds, peak = median_of([kpe(*arguments) for _ in range(1 + ROUNDS)][1:])
        work = f"`kpe {' '.join(arguments[:2])}`"
        yield Figure(work=work, seconds=seconds, megabytes=peak / 1e6, most_seconds=limit)


def local(inputs: Inputs) -> Iterator[Figure]:
    """A small file needs no JVM, and gets the rows that Spark gives."""
    source, size = _archive(inputs, 1_000)
    here, there = inputs.scratch / "without-spark", inputs.scratch / "with-spark"
    alone = kpe("extract", source, "--overwrite", "--output", here)
    on_spark = kpe("extract", source, "--overwrite", "--output", there, MASTER)
    if alone.used_java or not on_spark.used_java:
        raise RuntimeError("Java must start with --master, and not without it")
    if pq.read_table(here).sort_by("id") != pq.read_table(there).sort_by("id"):
        raise RuntimeError("the rows differ with Spark and without it")
    work = f"`kpe extract`, {size:,} posts, with no JVM and the same rows"
    yield _beside(work, size, alone.seconds, "the same on Spark", size / on_spark.seconds, 1)


def job(inputs: Inputs) -> Iterator[Figure]:
    source, size = _archive(inputs, JOB_POSTS)
    texts = workloads.first_texts(source, 30_000 * CORES)
    with ProcessPoolExecutor(CORES) as pool:
        yake = sum(pool.map(_yake_rate_on, range(CORES), [texts[i::CORES] for i in range(CORES)]))
    _compile(inputs, "extract", "--method=textrank")
    work = f"`kpe extract --method textrank`, {size:,} posts"
    usage, seconds = _job(inputs, "extract", source, "--method=textrank")
    yield _beside(f"{work}, with start-up", size, usage.seconds, YAKE_ON_BOTH, yake, 5)
    yield _beside(f"{work}, once running", size, seconds, YAKE_ON_BOTH, yake, 8)
    passing = size / _peer_seconds("pass_through.py", source, CORES, inputs.scratch / "passed")
    yield _beside(f"{work}, beside no work", size, seconds, "Spark passing the rows", passing, 0.5)
    _, seconds = _job(inputs, "extract", source, "--method=textrank", "--udf=pandas")
    yield _beside(f"{work}, `--udf pandas`, once running", size, seconds, YAKE_ON_BOTH, yake, 4)


def idf(inputs: Inputs) -> Iterator[Figure]:
    source, size = _archive(inputs, JOB_POSTS)
    _compile(inputs, "idf", "--words-only")
    _, seconds = _job(inputs, "idf", source, "--words-only")
    mllib = size / _peer_seconds("mllib_idf.py", source, CORES)
    work = f"`kpe idf --words-only`, {size:,} posts, once running"
    yield _beside(work, size, seconds, "MLlib", mllib, 3)


def report(inputs: Inputs) -> Iterator[Figure]:
    source, size = _archive(inputs, JOB_POSTS)
    page, tables = inputs.scratch / "report.html", inputs.scratch / "tables"
    writing = ["--output", page, "--tables", tables, "--overwrite"]
    kpe("report", _compile(inputs, "extract"), *writing)
    tagging, _ = _job(inputs, "extract", workloads.dated(source))
    seconds = kpe("report", inputs.scratch / "tagged", *writing, MASTER).seconds
    work = f"`kpe report`, {size:,} posts, with start-up"
    yield _beside(work, size, seconds, "their tagging by `auto`", size / tagging.seconds, 1)
    yield Figure(work="The report's page", megabytes=page.stat().st_size / 1e6, most_megabytes=5)


def memory(inputs: Inputs) -> Iterator[Figure]:
    keys = shrunk(20_000_000, inputs.shrink)
    large_table = f"--idf={workloads.idf_table(keys, inputs.scratch)}"
    _compile(inputs, "extract", "--method=tfidf")
    for wanted, name, options in (
        (1_000_000, "`textrank`", ["--method=textrank"]),
        (JOB_POSTS, f"`tfidf` with {keys:,} keys", ["--method=tfidf", large_table]),
        (10_000_000, "`textrank`", ["--method=textrank"]),
    ):
        source, size = _archive(inputs, wanted)
        usage, _ = _job(inputs, "extract", source, *options)
        yield _worker(f"{name}, {size:,} posts", usage, 1_000)


PARTS: dict[str, Callable[[Inputs], Iterator[Figure]]] = {
    part.__name__: part
    for part in (startup, textrank, papers, posts, local, job, idf, report, memory)
}


def _side_by_side(
    inputs: Inputs, work: str, method: str, documents: list, sample: int, target: int
) -> Figure:
    documents = documents[: shrunk(len(documents), inputs.shrink)]
    chosen = random.Random(0).sample(documents, min(len(documents), shrunk(sample, inputs.shrink)))
    texts = list(map(workloads.as_text, chosen))
    rates = [(our_rate(method, documents), yake_rate(texts)) for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rates, strict=True))
    size, work = len(documents), f"`{method}` in Python, {len(documents):,} {work}"
    return _beside(work, size, size / ours, YAKE, theirs, target)


def _beside(work: str, size: int, seconds: float, peer: str, rate: float, target: float) -> Figure:
    beside = {"peer": peer, "peer_seconds": size / rate, "least_ratio": target}
    return Figure(work=work, documents=size, seconds=seconds, **beside)


def _worker(work: str, usage: Usage, limit: int) -> Figure:
    name, megabytes = f"Largest worker: {work}", usage.worker_bytes / 1e6
    return Figure(work=name, seconds=usage.seconds, megabytes=megabytes, most_megabytes=limit)


def _archive(inputs: Inputs, size: int) -> tuple[Path, int]:
    size = shrunk(size, inputs.shrink)
    return workloads.archive(inputs.data, size, inputs.scratch), size


def _job(inputs: Inputs, command: str, source: Path, *options: str) -> tuple[Usage, float]:
    """What the whole command used, and its seconds once running."""
    output = inputs.scratch / "tagged"
    usage = kpe(command, source, "--output", output, "--overwrite", MASTER, *options)
    return usage, running_seconds(output)


def _compile(inputs: Inputs, command: str, *options: str) -> Path:
    """Run a command on a few posts, since the first run of an install compiles its kernels."""
    source, output = workloads.dated(_archive(inputs, 5_000)[0]), inputs.scratch / "first"
    kpe(command, source, "--output", output, "--overwrite", *options)
    return output


def _peer_seconds(script: str, *arguments: object) -> float:
    usage = watching.run(sys.executable, Path(__file__).with_name(script), *arguments)
    return float(usage.printed.split()[-1])


def _yake_rate_on(core: int, texts: list[str]) -> float:
    """Pinned, since two processes left to share a core would flatter us."""
    process = psutil.Process()
    process.cpu_affinity([process.cpu_affinity()[core]])
    return yake_rate(texts)
