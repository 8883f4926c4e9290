"""TF-IDF: frequency / highest frequency * log2((N + 1) / (n + 1)).

Equation 1 of Zhang, Zhao, Zhao and Zhang, "Enhancing Keyphrase Extraction from Academic Articles
with their Reference Information", Scientometrics 2022.
"""

import numpy as np

from kpe_spark.columnar.groups import Groups
from kpe_spark.columnar.jit import kernel
from kpe_spark.idf.table import IdfTable
from kpe_spark.rankers.ranking import Ranking, Setup, rank_by_words
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.candidates import noun_phrases


def tfidf(batch: Analysis, terms: Groups, table: IdfTable) -> np.ndarray:
    idf = batch.table.derive(table.describe).take(batch.ids.take(terms.first))
    return terms.counts / highest_counts(terms).repeat(np.diff(terms.offsets)) * idf


class TfIdf:
    def __init__(self, setup: Setup) -> None:
        self._options = setup.options
        self._table = setup.idf

    def rank(self, batch: Analysis) -> Ranking:
        terms = batch.terms()
        words = tfidf(batch, terms, self._table)
        if self._options.phrase_score == "mean" or not self._table.info.phrases:
            return rank_by_words(batch, terms, words, self._options)
        phrases = noun_phrases(batch, self._options.sub_spans, self._options.phrase_fields)
        starts, ends, offsets = phrases.spans
        several = ends - starts > 1
        scores = words.take(terms.of.take(starts))
        # The same formula for a phrase, doubled: it is rarer than its words, and says more.
        frequencies = (phrases.counts / highest_counts(terms).repeat(np.diff(offsets)))[several]
        scores[several] = 2 * frequencies * self._table.idf(phrases.key_hashes[several])
        return Ranking(phrases, scores)


@kernel
def highest_counts(groups: Groups) -> np.ndarray:
    """The size of each document's largest group."""
    highest = np.ones(len(groups.offsets) - 1, np.int32)
    for document in range(len(highest)):
        for group in range(groups.offsets[document], groups.offsets[document + 1]):
            highest[document] = max(highest[document], groups.counts[group])
    return highest
