"""`kpe report` beside the tagging that made its input, both as whole commands on two cores.

python benchmarks/report.py DATA [--posts 3000000] [--method textrank] [--nightly]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import workloads

DAYS = 60


def dated_archive(data: Path, size: int, scratch: Path) -> Path:
    """The speed benchmark's posts, spread evenly and in order over `DAYS`."""
    folder = scratch / f"dated-{size}"
    if not folder.exists():
        folder.mkdir(parents=True)
        for file in workloads.archive(data, size, scratch).iterdir():
            posts = pq.read_table(file)[: size - int(file.stem)]
            seconds = posts["id"].cast(pa.int64()).to_numpy() * DAYS * 86_400 // size
            times = pa.array(np.datetime64("2026-01-01", "us") + seconds.astype("m8[s]"))
            dates = times.cast(pa.timestamp("us", "UTC"))
            pq.write_table(posts.append_column("created_at", dates), folder / file.name)
    return folder


def seconds_of(*arguments: str | Path) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "kpe_spark", *arguments, "--master=local[2]"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=3_000_000)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--nightly", action="store_true", help="tag into a table")
    parser.add_argument("--scratch", type=Path, help="keep the inputs and outputs here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = arguments.scratch or Path(temporary)
        source = dated_archive(arguments.data, arguments.posts, scratch)
        run = Path(tempfile.mkdtemp(prefix="report-", dir=scratch))
        results, page = run / "results", run / "report.html"
        command = "nightly" if arguments.nightly else "extract"
        tagging = seconds_of(command, source, "--output", results, "--method", arguments.method)
        report = seconds_of("report", results, "--output", page, "--tables", run / "tables")
        print(f"kpe {command}, {arguments.method}, {arguments.posts:,} posts: {tagging:.1f} s")
        print(f"kpe report: {report:.1f} s, {report / tagging:.2f} times as long (target 1)")
        print(f"the page: {page.stat().st_size / 1e6:.1f} MB (target 5)")


if __name__ == "__main__":
    main()
