"""`kpe expand`'s search for neighbours, beside the bare matrix product that it rests on.

    OMP_NUM_THREADS=1 python benchmarks/expand.py [--words 1000000] [--lexicon 10000]

The two take turns on the same random vectors. The product runs in blocks of each size given, into
a buffer that it reuses, and the fastest size counts.
"""

import argparse
import time
from collections import defaultdict

import numpy as np

from kpe_spark.reading_time.neighbours import Anchors, unit

BATCH = 10_000  # the rows of one Arrow batch on Spark


def bare_product(words: np.ndarray, lexicon: np.ndarray, scores: np.ndarray) -> None:
    for start in range(0, len(words), len(scores)):
        block = words[start : start + len(scores)]
        np.matmul(block, lexicon.T, out=scores[: len(block)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--lexicon", type=int, default=10_000)
    parser.add_argument("--dimensions", type=int, default=200)
    parser.add_argument("--blocks", type=int, nargs="+", default=[1000])
    arguments = parser.parse_args()

    random = np.random.default_rng(0)
    lexicon = unit(random.standard_normal((arguments.lexicon, arguments.dimensions), np.float32))
    anchors = Anchors(lexicon, random.random(len(lexicon)))
    anchors.estimate(lexicon[:1])  # loads the kernel
    buffers = [np.ones((rows, len(lexicon)), np.float32) for rows in arguments.blocks]
    search, products = 0.0, defaultdict[int, float](float)
    for start in range(0, arguments.words, BATCH):
        shape = (min(BATCH, arguments.words - start), arguments.dimensions)
        words = random.standard_normal(shape, np.float32)
        for scores in buffers:
            began = time.process_time()
            bare_product(words, lexicon, scores)
            products[len(scores)] += time.process_time() - began
        began = time.process_time()
        anchors.estimate(words)
        search += time.process_time() - began
    for rows, seconds in products.items():
        print(f"bare product, blocks of {rows:,}: {seconds:.1f} s of CPU")
    print(f"search: {search:.1f} s of CPU, {search / min(products.values()):.2f} times the product")


if __name__ == "__main__":
    main()
