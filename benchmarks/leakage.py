"""How many dev and test posts have a near-copy in another split, beside a random split.

python benchmarks/leakage.py FOLDER

It shares nothing with `kpe dataset`'s signatures: every held-out post is compared with every post
of the other splits, by the cosine of their TF-IDF vectors of character 4-grams.
"""

import argparse
import re
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

SPLITS = ("train", "dev", "test")
LEVELS = (0.9, 0.8, 0.7, 0.6)
BLOCK = 500


def nearest(vectors: sparse.csr_matrix, splits: np.ndarray) -> list[tuple[float, int, int]]:
    """For each held-out post: the highest cosine with one of another split, and the two posts."""
    held, columns, found = np.flatnonzero(splits > 0), vectors.T.tocsr(), []
    for rows in np.array_split(held, 1 + len(held) // BLOCK):
        cosines = (vectors[rows] @ columns).toarray() * (splits[rows, None] != splits)
        found += zip(cosines.max(axis=1), rows, cosines.argmax(axis=1), strict=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", type=int, default=0, help="print this many of the closest pairs")
    arguments = parser.parse_args()
    parts = [pq.read_table(arguments.folder / split)["text"].to_pylist() for split in SPLITS]
    texts = [text for part in parts for text in part]
    splits = np.repeat(range(len(parts)), list(map(len, parts)))
    bare = [re.sub(r"(http\S*|@\w+|\brt\b|[\W\d_])+", " ", text) for text in texts]
    vectoriser = TfidfVectorizer(analyzer="char", ngram_range=(4, 4), dtype=np.float32)
    vectors = vectoriser.fit_transform(bare)
    ours = nearest(vectors, splits)
    shuffled = nearest(vectors, np.random.default_rng(0).permutation(splits))
    print(f"{f'of {len(ours):,}, at a cosine of':28}" + "".join(f"{it:8}" for it in LEVELS))
    for name, found in (("kpe dataset", ours), ("the same posts at random", shuffled)):
        counts = [sum(cosine >= level for cosine, _, _ in found) for level in LEVELS]
        print(f"{name:28}" + "".join(f"{count:8}" for count in counts))
    for cosine, first, second in sorted(ours, reverse=True)[: arguments.show]:
        print(f"{cosine:.2f} {texts[first]}\n     {texts[second]}")


if __name__ == "__main__":
    main()
