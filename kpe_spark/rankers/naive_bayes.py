"""KEA: Naive Bayes on a phrase's discretised TF-IDF and first occurrence.

Witten, Paynter, Frank, Gutwin and Nevill-Manning, "KEA: Practical Automatic Keyphrase Extraction",
ACM Digital Libraries 1999.
"""

import numpy as np
from pydantic import Field

from kpe_spark.errors import KpeError
from kpe_spark.idf.table import IdfTable
from kpe_spark.options import Options
from kpe_spark.rankers.discretise import cut_points
from kpe_spark.rankers.ranking import Ranking, Setup
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.candidates import noun_phrases
from kpe_spark.text.spans import Phrases, Spans, hash_keys, spelling_of
from kpe_spark.training import corpus
from kpe_spark.training.corpus import Arrays, Corpus, Progress, stored

FEATURES = ("tfidf", "first")
# There are few bins, so many phrases have equal odds. As in KEA, TF-IDF orders those.
TIE_BREAK = 0.01


class NaiveBayes:
    """KEA's Naive Bayes. A phrase's score is the log of its odds of being a keyword."""

    class Training(corpus.Training):
        min_count: int = Field(1, ge=1)

    def __init__(self, setup: Setup) -> None:
        self._options, self._idf = setup.options, setup.idf
        self._settings = self.Training.parse(setup.settings)
        self._prior = stored(setup.arrays, "prior", np.float64, 1)
        self._bins = []
        for name in FEATURES:
            cuts = stored(setup.arrays, f"{name}.cuts", np.float64, None)
            odds = stored(setup.arrays, f"{name}.odds", np.float64, len(cuts) + 1)
            self._bins.append((cuts, odds))

    def rank(self, batch: Analysis) -> Ranking:
        phrases, features = describe(batch, self._options, self._idf)
        scores = self._prior + TIE_BREAK * features[0]
        for (cuts, odds), values in zip(self._bins, features, strict=True):
            scores += odds.take(cuts.searchsorted(values))
        scores[phrases.counts < self._settings.min_count] = -np.inf
        return Ranking(phrases, scores)

    @classmethod
    def train(cls, corpus: Corpus, settings: Training, progress: Progress) -> Arrays:
        rows, answers = [], []
        for batch, gold in corpus:
            phrases, features = describe(batch, corpus.options, corpus.idf)
            frequent = phrases.counts >= settings.min_count
            rows.append(features[:, frequent])
            answers.append(_are_gold(batch, phrases, gold)[frequent])
        labels = np.concatenate(answers)
        if not labels.any():
            raise KpeError(
                "no keyword is among the candidate phrases, so there is nothing to learn from. "
                "Add records, or set sub_spans = 3 and min_count = 1."
            )
        arrays = {"prior": np.log([(labels.sum() + 1) / ((~labels).sum() + 1)])}
        for name, values in zip(FEATURES, np.concatenate(rows, axis=1), strict=True):
            cuts = cut_points(values, labels)
            bins = cuts.searchsorted(values)
            yes, no = (np.bincount(bins, side, len(cuts) + 1) + 1 for side in (labels, ~labels))
            arrays |= {
                f"{name}.cuts": cuts,
                f"{name}.odds": np.log(yes / yes.sum() / no * no.sum()),
            }
        return arrays


def describe(batch: Analysis, options: Options, idf: IdfTable) -> tuple[Phrases, np.ndarray]:
    """The candidates, and a row for each of FEATURES. Both are divided by the text's length."""
    phrases = noun_phrases(batch, options.sub_spans, options.phrase_fields)
    sizes = np.diff(phrases.spans.offsets)
    lengths = np.diff(batch.documents).repeat(sizes)
    first = phrases.spans.starts - batch.documents[:-1].repeat(sizes)
    return phrases, np.stack([phrases.counts * idf.idf(phrases.key_hashes), first]) / lengths


def _are_gold(batch: Analysis, phrases: Phrases, gold: Spans) -> np.ndarray:
    """Whether each phrase has the key of one of its own document's gold spans."""

    def with_document(hashes: np.ndarray, spans: Spans) -> np.ndarray:
        sizes = np.diff(spans.offsets)
        return hashes + np.arange(len(sizes), dtype=np.uint64).repeat(sizes)

    gold_keys = with_document(hash_keys(spelling_of(batch), gold), gold)
    return np.isin(with_document(phrases.key_hashes, phrases.spans), gold_keys)
