"""What telling languages apart costs English input, and how fast the other languages are.

python benchmarks/languages.py DATA [--split dev] [--posts 120000]
"""

import argparse
import random
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import workloads
import yake_rust

import kpe_spark
from kpe_spark.evaluation import evaluate
from kpe_spark.fields import to_blocks
from kpe_spark.languages.sorting import Sorter
from kpe_spark.methods import AUTO

# The sources that were collected as English. The rest have whole events in other languages.
ENGLISH = "airline election-2016 health-news sarcasm semeval stocknet tweeteval vidhya".split()
ROUNDS = 3


def languages_of(texts: list[str]) -> np.ndarray:
    """As `auto` sees them, with "none" for one that it cannot handle."""
    sorter, found = Sorter(None, detects=True), []
    for block in to_blocks(pa.record_batch({"text": texts}), ("text",)):
        found.append(codes := np.full(len(block.records), "none"))
        for part in sorter.parts(block, np.arange(len(codes)), Counter()):
            codes[np.delete(part.rows, part.strays)] = part.batch.language
    return np.concatenate(found)


def texts_of(data: Path, source: str) -> list[str]:
    return [it["text"] for it in workloads.read_records(data / f"posts/raw/{source}.jsonl.gz")]


def microseconds(runs: dict[str, Callable[[list], object]], documents: list) -> str:
    """A quarter of the documents warms up, and each round has new ones, with their new words."""
    shares = [documents[first :: ROUNDS + 1] for first in range(ROUNDS + 1)]
    times: dict[str, list[float]] = {name: [] for name in runs}
    for share in shares:
        for name, run in runs.items():
            began = time.process_time()
            run(share)
            times[name].append(1e6 * (time.process_time() - began) / len(share))
    return ", ".join(f"{name} {np.median(taken[1:]):.1f} µs" for name, taken in times.items())


def cost(data: Path, count: int) -> None:
    posts = [text for source in ENGLISH for text in texts_of(data, source)]
    posts = random.Random(0).sample(posts, count)
    runs = {name: kpe_spark.load(name).extract_arrow for name in (AUTO[0], "auto")}
    print(f"English posts: {microseconds(runs, posts)}")
    codes = languages_of(posts)
    print(
        f"  sent elsewhere: {np.mean(codes != 'en'):.2%}, to none: {np.mean(codes == 'none'):.3%}"
    )

    papers = workloads.papers(data, "inspec")
    runs = {name: kpe_spark.load(name).extract_arrow for name in (AUTO[1], "auto")}
    print(f"English abstracts: {microseconds(runs, papers)}")
    auto, yake = kpe_spark.load(), yake_rust.Yake(language="en")
    runs = {
        "yake-rust": lambda texts: [yake.get_n_best(text, n=10) for text in texts],
        "auto": lambda texts: [auto.extract([text]) for text in texts],
    }
    abstracts = list(map(workloads.as_text, papers))
    runs["auto"](abstracts)  # a server's word table is warm
    print(f"One abstract a call: {microseconds(runs, abstracts)}")

    mixed = texts_of(data, "crisislex-t26")
    others = [text for text, code in zip(mixed, languages_of(mixed), strict=True) if code != "en"]
    print(f"Other posts: {microseconds({'auto': kpe_spark.load().extract_arrow}, others)}")


def accuracy(data: Path, split: str) -> None:
    for path in sorted(data.glob(f"posts/*/{split}.jsonl.gz")):
        records = workloads.read_records(path)
        texts = [record["text"] for record in records]
        codes = languages_of(texts)
        found = {name: kpe_spark.load(name).extract(texts, 1) for name in (AUTO[0], "auto")}
        print(f"{path.parent.name}, F1@1: {Counter(codes.tolist()).most_common(6)}")
        for name, chosen in [("all", codes != ""), ("sent elsewhere", codes != "en")]:
            rows = np.flatnonzero(chosen)
            gold = [records[row]["keywords"] for row in rows]
            scores = {
                method: evaluate([phrases[row] for row in rows], gold, cuts=[1]).score(1).f1
                for method, phrases in found.items()
                if len(rows)
            }
            print(f"  {name}, {len(rows)}:", *(f"{it} {100 * f1:.1f}" for it, f1 in scores.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--posts", type=int, default=120_000)
    arguments = parser.parse_args()
    cost(arguments.data, arguments.posts)
    accuracy(arguments.data, arguments.split)


if __name__ == "__main__":
    main()
