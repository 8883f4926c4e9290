"""TF-IDF: frequency / highest frequency * log2((N + 1) / (n + 1)).

Equation 1 of Zhang, Zhao, Zhao and Zhang, "Enhancing Keyphrase Extraction from Academic Articles
with their Reference Information", Scientometrics 2022.
"""

import numpy as np

from kpe_spark.columnar.groups import Groups
from kpe_spark.columnar.jit import kernel
from kpe_spark.idf.table import IdfTable
from kpe_spark.options import Options
from kpe_spark.rankers.ranking import Ranking, rank_by_words
from kpe_spark.text.analysis import Analysis


def tfidf(batch: Analysis, terms: Groups, table: IdfTable) -> np.ndarray:
    idf = batch.table.derive(table.describe).take(batch.ids.take(terms.first))
    return relative_to_highest(terms.counts, terms.offsets) * idf


class TfIdf:
    def __init__(self, options: Options, table: IdfTable) -> None:
        self._options = options
        self._table = table

    def rank(self, batch: Analysis) -> Ranking:
        terms = batch.terms()
        return rank_by_words(batch, terms, tfidf(batch, terms, self._table), self._options)


@kernel
def relative_to_highest(counts: np.ndarray, documents: np.ndarray) -> np.ndarray:
    shares = np.empty(len(counts))
    for document in range(len(documents) - 1):
        highest = 1
        for i in range(documents[document], documents[document + 1]):
            highest = max(highest, counts[i])
        for i in range(documents[document], documents[document + 1]):
            shares[i] = counts[i] / highest
    return shares
