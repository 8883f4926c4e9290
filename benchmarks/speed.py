"""Speed and memory beside yake-rust and MLlib, in one run.

python benchmarks/speed.py DATA [--only api papers job frequencies memory]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil
import workloads
import yake_rust

import kpe_spark

TOP, CORES, ROUNDS = 10, 2, 3


def report(work: str, ours: float, theirs: float, target: int, peer: str = "yake-rust") -> None:
    ratio = f"{ours / theirs:5.1f}x (target {target}x)"
    print(f"{work:52} {ours:9,.0f}/s  {peer} {theirs:7,.0f}/s  {ratio}", flush=True)


def yake_rate(texts: list[str]) -> float:
    yake = yake_rust.Yake(language="en")
    began = time.perf_counter()
    for text in texts:
        for found in yake.get_n_best(text, n=TOP):
            _ = found[0], found[1]
    return len(texts) / (time.perf_counter() - began)


def yake_rate_on(core: int, texts: list[str]) -> float:
    """Pinned, since two processes left to share a core would flatter us."""
    process = psutil.Process()
    process.cpu_affinity([process.cpu_affinity()[core]])
    return yake_rate(texts)


def our_rate(
    method: str, documents: list, first: str = "Compiled code is loaded by the first call."
) -> float:
    """From a fresh extractor, to which every word is new."""
    extractor = kpe_spark.load(method)
    extractor.extract([first])
    began = time.perf_counter()
    for keyphrases in extractor.extract(documents, TOP):
        for found in keyphrases:
            _ = found.phrase, found.score
    return len(documents) / (time.perf_counter() - began)


def side_by_side(work: str, method: str, documents: list, sample: int, target: int) -> None:
    texts = list(map(workloads.as_text, random.Random(0).sample(documents, sample)))
    rates = [(our_rate(method, documents), yake_rate(texts)) for _ in range(ROUNDS)]
    ours, theirs = (sorted(side)[ROUNDS // 2] for side in zip(*rates, strict=True))
    report(f"{method}, Python, {len(documents):,} {work}", ours, theirs, target)


def api(data: Path, _: Path) -> None:
    posts = workloads.posts(data)
    abstracts = list(map(workloads.as_text, workloads.papers(data, "acm-cr")))
    side_by_side("posts", "textrank", posts, 10_000, 10)
    side_by_side("posts", "textrank", posts[:50_000], 10_000, 10)
    side_by_side("abstracts", "textrank", abstracts, 1_000, 15)
    side_by_side("abstracts", "textrank", abstracts[:5_000], 1_000, 15)


def papers(data: Path, _: Path) -> None:
    side_by_side("abstracts", "papers", workloads.papers(data, "acm-cr")[:20_000], 1_000, 5)
    pmc = workloads.papers(data, "pmc")[:400]
    side_by_side("PMC with references", "papers", pmc, 400, 5)
    side_by_side("PMC abstracts", "papers", [it | {"references": []} for it in pmc], 400, 5)


class Run(NamedTuple):
    seconds: float
    running_seconds: float
    worker_bytes: int


def kpe(command: str, source: Path, scratch: Path, *options: str) -> Run:
    output = scratch / "output"
    arguments = [command, source, "--output", output, "--overwrite", f"--master=local[{CORES}]"]
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        job = psutil.Popen([sys.executable, "-m", "kpe_spark", *arguments, *options], stderr=log)
        while job.poll() is None:
            peak = max([peak, *map(python_bytes, job.children(recursive=True))])
            time.sleep(0.2)
        seconds = time.perf_counter() - began
        if job.returncode:
            log.seek(0)
            sys.exit(log.read())
    return Run(seconds, json.loads((output / "_summary.json").read_text())["running_seconds"], peak)


def python_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss if "python" in process.name() else 0
    except psutil.NoSuchProcess:
        return 0


def job(data: Path, scratch: Path) -> None:
    size = 3_000_000
    source = workloads.archive(data, size, scratch)
    texts = workloads.first_texts(source, 30_000 * CORES)
    with ProcessPoolExecutor(CORES) as pool:
        theirs = sum(pool.map(yake_rate_on, range(CORES), [texts[i::CORES] for i in range(CORES)]))
    run = kpe("extract", source, scratch, "--method=textrank")
    report("kpe extract, 3 million posts, with start-up", size / run.seconds, theirs, 5)
    report("  once running", size / run.running_seconds, theirs, 8)
    run = kpe("extract", source, scratch, "--method=textrank", "--udf=pandas")
    report("  through the pandas UDF, once running", size / run.running_seconds, theirs, 4)


def frequencies(data: Path, scratch: Path) -> None:
    size = 3_000_000
    source = workloads.archive(data, size, scratch)
    ours = size / kpe("idf", source, scratch, "--words-only").running_seconds
    mllib = [sys.executable, Path(__file__).with_name("mllib_idf.py"), source, str(CORES)]
    seconds = float(subprocess.check_output(mllib, stderr=subprocess.DEVNULL).split()[-1])
    report("kpe idf --words-only, 3 million posts, once running", ours, size / seconds, 3, "MLlib")


def memory(data: Path, scratch: Path) -> None:
    large_table = f"--idf={workloads.idf_table(20_000_000, scratch)}"
    for size, options in (
        (1_000_000, ["--method=textrank"]),
        (10_000_000, ["--method=textrank"]),
        (3_000_000, ["--method=tfidf", large_table]),
    ):
        peak = kpe(
            "extract", workloads.archive(data, size, scratch), scratch, *options
        ).worker_bytes
        work = "tfidf with 20 million keys" if large_table in options else "textrank"
        print(f"largest worker, {work}, {size:,} posts: {peak / 1e6:,.0f} MB (target 1,000 MB)")


PARTS: dict[str, Callable[[Path, Path], None]] = {
    part.__name__: part for part in (api, papers, job, frequencies, memory)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--scratch", type=Path, help="keep the generated inputs here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.only:
            PARTS[name](arguments.data, arguments.scratch or Path(scratch))


if __name__ == "__main__":
    main()
