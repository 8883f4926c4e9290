"""PositionRank: TextRank whose walk restarts at early words.

Florescu and Caragea, "PositionRank: An Unsupervised Approach to Keyphrase Extraction from Scholarly
Documents", ACL 2017.
"""

import numpy as np

from kpe_spark.columnar.groups import Groups
from kpe_spark.columnar.jit import kernel
from kpe_spark.rankers.ranking import Ranking, Setup, rank_by_words
from kpe_spark.rankers.word_graph import graph_terms, link, pagerank
from kpe_spark.text.analysis import Analysis

WINDOW = 2


class PositionRank:
    def __init__(self, setup: Setup) -> None:
        self._options = setup.options

    def rank(self, batch: Analysis) -> Ranking:
        terms = graph_terms(batch, self._options)
        edges = link(batch, terms, self._options.window or WINDOW)
        scores = pagerank(edges, _restarts(terms, batch.documents), terms.offsets)
        return rank_by_words(batch, terms, scores, self._options)


@kernel
def _restarts(terms: Groups, documents: np.ndarray) -> np.ndarray:
    """The sum of 1 / position over each term's tokens, scaled to a mean of 1 in its document."""
    restarts = np.zeros(len(terms.first))
    for document in range(len(documents) - 1):
        total = 0.0
        for token in range(documents[document], documents[document + 1]):
            if terms.of[token] >= 0:
                weight = 1 / (1 + token - documents[document])
                restarts[terms.of[token]] += weight
                total += weight
        first, end = terms.offsets[document], terms.offsets[document + 1]
        for term in range(first, end):
            restarts[term] *= (end - first) / total
    return restarts
