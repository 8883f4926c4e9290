"""Each word's stem and look, as a column of the word table.

Authors, indexers and the usual scores all take "clustering" and "clusters", or "real-time" and
"real time", for one keyword, so this model counts them together.
"""

import numpy as np
import Stemmer

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.text.words import POSSESSIVE, Words

# A phrase's hash is a polynomial in its parts' hashes: see `extend`.
_BASE = np.uint64(0x9E3779B97F4A7C15)

STEM = np.dtype(
    [
        ("hash", np.uint64),
        ("shift", np.uint64),
        ("parts", np.uint8),
        ("letters", np.uint8),
        ("capitals", np.uint8),
        ("initial", np.uint8),
        ("capitalised", np.bool_),
        ("has_digit", np.bool_),
        ("plural", np.bool_),
        ("gerund", np.bool_),
    ]
)


def describe_stems(words: Words, stemmed_already: bool = False) -> np.ndarray:
    lower = strings.to_list(words.lower)
    parts = "-".join(lower).split("-")
    stems = parts if stemmed_already else Stemmer.Stemmer("porter", 0).stemWords(parts)
    described = np.zeros(len(lower), STEM)
    _describe(words, hash_strings(strings.from_list(stems)), described)
    return described


@step
def extend(phrase_hash: np.uint64, stem: np.void) -> np.uint64:
    """The hash of a phrase with one more word. The empty phrase's hash is 0."""
    return phrase_hash * stem["shift"] + stem["hash"]


@kernel
def _describe(words: Words, hashes: np.ndarray, stems: np.ndarray) -> None:
    """`hashes` has a row for each of the parts that hyphens divide the words into."""
    written, lower, keys = words.written, words.lower, words.keys
    last_part = -1
    for word in range(len(stems)):
        stem, start, end = stems[word], lower.offsets[word], lower.offsets[word + 1]
        first_part = last_part = last_part + 1
        for at in range(start, end):
            last_part += lower.data[at] == ord("-")
        stem["shift"] = 1
        if not words.traits[word] & POSSESSIVE:
            for part in range(first_part, last_part + 1):
                stem["hash"] = stem["hash"] * _BASE + hashes[part]
                stem["shift"] *= _BASE
                stem["parts"] += 1
        for at in range(written.offsets[word], written.offsets[word + 1]):
            stem["capitals"] += ord("A") <= written.data[at] <= ord("Z")
            stem["has_digit"] |= ord("0") <= written.data[at] <= ord("9")
        stem["letters"], stem["initial"] = end - start, lower.data[start]
        stem["capitalised"] = ord("A") <= written.data[written.offsets[word]] <= ord("Z")
        stem["plural"] = keys.offsets[word + 1] - keys.offsets[word] != end - start
        if end - start > 4:
            i, n, g = lower.data[end - 3], lower.data[end - 2], lower.data[end - 1]
            stem["gerund"] = i == ord("i") and n == ord("n") and g == ord("g")
