"""How often phrases and words were keywords in the training papers, by the hash of their stems."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.growing import Numbering


def columns(names: str, kind: type = np.float32) -> np.dtype:
    return np.dtype([(name, kind) for name in names.split()])


# Each counts papers: those with the phrase in their text, in their title, among their keywords, and
# both in their text and among their keywords.
PHRASE_COUNTS = columns("papers titles keywords chosen")
# `papers` counts papers; the rest count tokens, by where they stood to a keyword.
WORD_COUNTS = columns("papers tokens inside first last before after")


class Counts:
    """Rows of counts by hash. A hash that is not there has a row of zeros."""

    def __init__(self, hashes: np.ndarray, counts: np.ndarray, layout: np.dtype) -> None:
        self._numbering = Numbering.of(hashes)
        padded = np.vstack([counts, np.zeros(counts.shape[1])], dtype=np.float32)
        self.rows = padded.view(layout).ravel()

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """Indexes into `rows`: the last row is -1's."""
        return self._numbering.find(hashes)


class Statistics(NamedTuple):
    phrases: Counts
    words: Counts
    papers: float

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray]) -> "Statistics":
        return cls(
            Counts(arrays["phrases.hashes"], arrays["phrases.counts"], PHRASE_COUNTS),
            Counts(arrays["words.hashes"], arrays["words.counts"], WORD_COUNTS),
            float(arrays["papers"][0]),
        )
