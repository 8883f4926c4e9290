"""What `auto` uses outside English: TF-IDF over stems, leaning to names and to early words."""

import numpy as np

from kpe_spark.columnar import strings
from kpe_spark.columnar.groups import group_by_document
from kpe_spark.idf.table import IdfTable, TableInfo
from kpe_spark.languages.analysis import LanguageAnalysis
from kpe_spark.languages.morphology import morphology
from kpe_spark.rankers.ranking import Ranking, Setup, rank_by_words
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.roles import MODIFIER
from kpe_spark.text.tokens import IN_HASHTAG
from kpe_spark.text.words import Words

_DOCUMENT_WORDS = 100
# A word that is rarer still is as likely to be a slip of the finger as a topic.
_RAREST = 2e-6
_NAME_WEIGHT = 1.5
_EARLY_TOKENS = 20


class GeneralTable(IdfTable):
    """Stands in for the bundled table, which is English, with wordfreq's frequencies."""

    def __init__(self, code: str) -> None:
        info = TableInfo(documents=0, min_documents=1, phrases=False)
        super().__init__(np.empty(0, np.uint64), np.empty(0), info)
        self._frequency = morphology(code).frequency

    def describe(self, words: Words) -> np.ndarray:
        own, keys = (list(map(self._frequency, strings.to_list(it))) for it in words[1:3])
        frequencies = np.maximum(np.maximum(own, keys), _RAREST)
        return -np.log2(-np.expm1(-_DOCUMENT_WORDS * frequencies))


class Salience:
    def __init__(self, setup: Setup) -> None:
        self._options, self._table = setup.options, setup.idf

    def rank(self, batch: Analysis) -> Ranking:
        assert isinstance(batch, LanguageAnalysis)
        stems = batch.table.derive(batch.table.columns.stem_hashes).take(batch.ids)
        terms = group_by_document(stems * (batch.roles >= MODIFIER), batch.documents)
        idf = batch.table.derive(self._table.describe).take(batch.ids.take(terms.first))
        stands_out = batch.reading.is_name | (batch.tokens.flags & IN_HASHTAG != 0)
        weights = np.ones(len(terms.first))
        weights[terms.of[stands_out & (terms.of >= 0)]] = _NAME_WEIGHT
        places = terms.first - batch.documents[:-1].repeat(np.diff(terms.offsets))
        weights *= 1 + 0.5 / (1 + places / _EARLY_TOKENS)
        return rank_by_words(batch, terms, idf * weights * np.sqrt(terms.counts), self._options)
