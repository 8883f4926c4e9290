"""What a vocabulary of 300,000 terms costs, on one core.

python benchmarks/vocabulary.py DATA
"""

import argparse
import csv
import random
import tempfile
import time
from pathlib import Path

import workloads

import kpe_spark

TERMS, ROUNDS = 300_000, 2
POSTS, PAPERS = 200_000, 20_000


def write_vocabulary(papers: list[dict], file: Path) -> None:
    """Authors' keywords, then runs of titles' words, so that most documents hold many terms.

    That is a hard case: it has most common words, and runs such as "of the".
    """
    chance = random.Random(0)
    wordings = dict.fromkeys(it.lower() for paper in papers for it in paper["keywords"] if it)
    while len(wordings) < TERMS:
        words = chance.choice(papers)["title"].lower().split() or [""]
        start = chance.randrange(len(words))
        wordings[" ".join(words[start : start + chance.randint(2, 4)])] = None
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([["term"], *([it[:200]] for it in list(wordings)[:TERMS])])


def seconds(method: str, documents: list, **options: object) -> tuple[float, float, int]:
    """To load and index the list, and to tag; and the number of phrases."""
    began = time.process_time()
    extractor = kpe_spark.load(method, **options)
    extractor.extract_arrow(["The first call builds the index."])
    loaded = time.process_time()
    phrases = len(extractor.extract_arrow(documents).values)
    return loaded - began, time.process_time() - loaded, phrases


def compare(work: str, method: str, documents: list, vocabulary: Path) -> None:
    seconds(method, documents[:100], vocabulary=["compiled code"])
    rounds = [
        (seconds(method, documents), seconds(method, documents, vocabulary=vocabulary))
        for _ in range(ROUNDS)
    ]
    plain, (load, tag, phrases) = (
        min(side, key=lambda it: it[0] + it[1]) for side in zip(*rounds, strict=True)
    )
    print(
        f"{len(documents):,} {work}, {method}: {plain[0] + plain[1]:.2f} s without, "
        f"{load:.2f} s to load + {tag:.2f} s with: {(load + tag) / (plain[0] + plain[1]):.2f}x "
        f"(target 2x), {phrases / len(documents):.1f} terms a document",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    papers = list(workloads.read_papers(data, "acm-cr", "train"))
    abstracts = list(map(workloads.as_text, papers[:PAPERS]))
    with tempfile.TemporaryDirectory() as folder:
        vocabulary = Path(folder, "terms.csv")
        write_vocabulary(papers, vocabulary)
        for method in ("tfidf", "auto"):
            compare("posts", method, workloads.posts(data)[:POSTS], vocabulary)
            compare("abstracts", method, abstracts, vocabulary)


if __name__ == "__main__":
    main()
