"""The hashtag splitter's scores on gold segmentations, and what it costs TextRank.

python benchmarks/hashtags.py DATA
"""

import argparse
import itertools
import time
from pathlib import Path
from unittest import mock

import numpy as np
import workloads

import kpe_spark
from kpe_spark.text.hashtag_costs import english_costs
from kpe_spark.text.hashtags import split_hashtags

from build_hashtag_words import split  # isort: skip

POSTS, BATCH, ROUNDS = 100_000, 5_000, 5


def cuts(words: list[str]) -> set[int]:
    return set(itertools.accumulate(map(len, words[:-1])))


def score(name: str, found: list[list[str]], gold: list[list[str]]) -> None:
    pairs = list(zip(found, gold, strict=True))
    shares = [
        sum(ours == theirs for ours, theirs in part) / len(part)
        for part in (pairs, *([it for it in pairs if (len(it[1]) > 1) == many] for many in (0, 1)))
    ]
    right = sum(len(cuts(ours) & cuts(theirs)) for ours, theirs in pairs)
    shares += [right / sum(len(words) - 1 for words in side) for side in (found, gold)]
    print(f"{name:32}" + "".join(f"{share:14.1%}" for share in shares))


def accuracy(data: Path) -> None:
    lines = (data / "posts/hashtag-segmentation/segmentations.tsv").read_text("utf-8").splitlines()
    tags, answers = zip(*(line.split("\t") for line in lines), strict=True)
    gold = [answer.lower().replace("_", " ").split() for answer in answers]
    headings = ("exact", "one word", "several", "cut precision", "cut recall")
    print(f"{f'{len(tags):,} tags':32}" + "".join(f"{heading:>14}" for heading in headings))
    for case, given in (("as written", list(tags)), ("lower case", [it.lower() for it in tags])):
        score(f"{case}, capitals alone", split(given, None), gold)
        score(f"{case}, splitter", split(given, english_costs()), gold)


def speed(data: Path) -> None:
    """Two fresh extractors take each batch, and take turns to go first, when the text is cold."""
    posts = workloads.posts(data)[:POSTS]
    batches = [posts[first : first + BATCH] for first in range(0, len(posts), BATCH)]
    stages = [split_hashtags, lambda _, tokens: tokens]
    seconds = np.zeros((ROUNDS, len(stages), len(batches)))
    for lap in range(ROUNDS):
        extractors = [kpe_spark.load("textrank") for _ in stages]
        for number, batch in enumerate(batches):
            for side in (number % 2, 1 - number % 2):
                with mock.patch("kpe_spark.text.analysis.split_hashtags", stages[side]):
                    began = time.thread_time()
                    extractors[side].extract(batch)
                    seconds[lap, side, number] = time.thread_time() - began
    slower, plain = 1e6 * seconds.min(axis=0).sum(axis=1) / len(posts)
    print(f"textrank, µs a post: {slower:.2f} with the splitter, {plain:.2f} without")
    print(f"it does {1 - plain / slower:.1%} fewer posts a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["accuracy", "speed"])
    arguments = parser.parse_args()
    for part in (accuracy, speed):
        if arguments.only in (None, part.__name__):
            part(arguments.data)


if __name__ == "__main__":
    main()
