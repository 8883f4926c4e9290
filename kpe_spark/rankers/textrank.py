"""TextRank. Mihalcea and Tarau, "TextRank: Bringing Order into Texts", EMNLP 2004."""

import numpy as np

from kpe_spark.columnar.groups import Groups
from kpe_spark.rankers.ranking import Ranking, Setup, rank_by_words
from kpe_spark.rankers.word_graph import graph_terms, link, pagerank
from kpe_spark.text.analysis import Analysis

WINDOW = 2


def textrank(batch: Analysis, terms: Groups, window: int) -> np.ndarray:
    return pagerank(link(batch, terms, window), np.ones(len(terms.first)), terms.offsets)


class TextRank:
    def __init__(self, setup: Setup) -> None:
        self._options = setup.options

    def rank(self, batch: Analysis) -> Ranking:
        terms = graph_terms(batch, self._options)
        scores = textrank(batch, terms, self._options.window or WINDOW)
        return rank_by_words(batch, terms, scores, self._options)
