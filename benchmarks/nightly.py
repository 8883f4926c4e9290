"""What kpe nightly costs beside kpe extract, with nothing new, and as its table grows.

python benchmarks/nightly.py DATA [--only first idle history]

Every time is that of the whole command, start-up included.
"""

import argparse
import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
import pyarrow.parquet as pq
import watching
import workloads
from watching import CHECKOUT, MASTER

NIGHT = workloads.FILE_ROWS
FIRST_DAY = datetime(2024, 5, 1, tzinfo=UTC)


def posts(data: Path, count: int, scratch: Path) -> Iterator[list[dict]]:
    """A list for each day."""
    for day, file in enumerate(sorted(workloads.archive(data, count, scratch).iterdir())):
        start = FIRST_DAY + timedelta(days=day)
        yield [
            {
                "id": str(10**18 + int(post["id"])),
                "namespace": "twitter",
                "text": post["text"],
                "created_at": start + timedelta(seconds=86_400 * number // NIGHT),
                "author": f"user{number % 50_000}",
                "likes": number % 97,
            }
            for number, post in enumerate(pq.read_table(file).to_pylist())
        ]


def write(file: Path, lines: Iterable[dict]) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(msgspec.json.Encoder().encode_lines(lines))


def kpe(command: str, archive: Path, output: Path, *options: str) -> float:
    return watching.kpe(command, archive, "--output", output, *options).seconds


def last_summary(table: Path) -> dict:
    return json.loads(max(table.glob("_runs/*")).read_text())


def first(data: Path, scratch: Path) -> None:
    archive, output, millions = scratch / "first", scratch / "output", 2
    for day, lines in enumerate(posts(data, millions * 10**6, scratch)):
        write(archive / f"{day}.jsonl", lines)
    for method in ("auto", "textrank"):
        kpe("extract", CHECKOUT / "samples/documents.jsonl", output, "--method", method)
        seconds = {}
        for command in ("extract", "nightly"):
            shutil.rmtree(output)
            seconds[command] = kpe(command, archive, output, MASTER, "--method", method)
        extract, nightly = seconds.values()
        summary, size = last_summary(output), sum(it.stat().st_size for it in output.rglob("*"))
        print(
            f"first run, {method}, {summary['written']:,} posts: {nightly:.1f} s, extract "
            f"{extract:.1f} s, {nightly / extract:.2f}x (target 1.3x), "
            f"{(nightly - extract) / millions:+.1f} s a million; "
            f"{summary['rows_per_second']:,.0f} posts/s once running, "
            f"{size / summary['written']:.0f} bytes a post",
            flush=True,
        )
        shutil.rmtree(output)


def idle(data: Path, scratch: Path) -> None:
    archive, table, files = scratch / "idle", scratch / "idle-table", 10_000
    lines = next(posts(data, NIGHT, scratch))[: 2 * files]
    for number in range(files):
        write(archive / f"{number}.jsonl", lines[number::files])
    time.sleep(3)  # a file written just now is always looked at again
    kpe("nightly", archive, table, MASTER)
    seconds = kpe("nightly", archive, table)
    submitted = watching.submit("nightly", archive, "--output", table).seconds
    print(
        f"{last_summary(table)['read']} new posts in {files:,} files: {seconds:.1f} s, "
        f"under spark-submit {submitted:.1f} s (target 15 s)",
        flush=True,
    )


def history(data: Path, scratch: Path) -> None:
    """The night has late posts, repeats and deletion notices, which make it look at the table."""
    *past, night = posts(data, 11 * NIGHT, scratch)
    seconds = []
    for days in (1, 10):
        archive, table = scratch / f"history-{days}", scratch / f"history-{days}-table"
        for day, lines in enumerate(past[-days:]):
            write(archive / f"{day}.jsonl", lines[: -NIGHT // 100])
        kpe("nightly", archive, table, MASTER)
        write(archive / "night.jsonl", [*past[-1][-NIGHT // 50 :], *night])
        deleted = [*past[-1][::500], *night[::100]]
        write(
            archive / "notices.jsonl",
            ({"delete": {"status": {"id_str": it["id"]}}} for it in deleted),
        )
        seconds.append(kpe("nightly", archive, table, MASTER))
        counts = {it: last_summary(table)[it] for it in ("read", "repeated", "deleted")}
        print(f"a night after {days} like it, {counts}: {seconds[-1]:.1f} s", flush=True)
    print(f"with ten times the history: {seconds[1] / seconds[0]:.2f}x (target 1.5x)")


PARTS: dict[str, Callable[[Path, Path], None]] = {it.__name__: it for it in (first, idle, history)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
