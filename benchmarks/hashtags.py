"""The hashtag splitter's scores on gold segmentations, and what it costs TextRank.

python benchmarks/hashtags.py DATA
"""

import argparse
import itertools
import time
from pathlib import Path

import workloads

import kpe_spark
from kpe_spark.columnar import strings
from kpe_spark.text.characters import classify
from kpe_spark.text.hashtag_costs import english_costs
from kpe_spark.text.hashtags import split_hashtags
from kpe_spark.text.tokens import tokenise

from build_hashtag_words import split  # isort: skip

POSTS, BATCH, ROUNDS = 100_000, 5_000, 3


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
    """The stage alone, as a share of all the work of a fresh extractor."""
    posts = workloads.posts(data)[:POSTS]
    stage, whole = [], []
    for _ in range(ROUNDS):
        extractor = kpe_spark.load("textrank")
        extractor.extract(["Compiled code is loaded by the #firstcall."])
        stage.append(0.0)
        whole.append(0.0)
        for first in range(0, len(posts), BATCH):
            batch = posts[first : first + BATCH]
            text = classify(strings.from_list(batch))
            tokens = tokenise(text)
            began = time.perf_counter()
            split_hashtags(text, tokens)
            between = time.perf_counter()
            extractor.extract(batch)
            stage[-1] += between - began
            whole[-1] += time.perf_counter() - between
    alone, total = (1e6 * min(seconds) / len(posts) for seconds in (stage, whole))
    print(f"splitting takes {alone:.2f} of textrank's {total:.2f} µs a post: {alone / total:.1%}")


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
