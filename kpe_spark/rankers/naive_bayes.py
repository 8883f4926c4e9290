"""KEA: Naive Bayes on a phrase's discretised TF-IDF and first occurrence.

Witten, Paynter, Frank, Gutwin and Nevill-Manning, "KEA: Practical Automatic Keyphrase Extraction",
ACM Digital Libraries 1999.
"""

import numpy as np
from pydantic import Field

from kpe_spark.columnar.growing import Numbering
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
        if not self._options.near_duplicates:
            scores[_outranked_parts(batch, phrases, scores)] = -np.inf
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
    return np.isin(_names(batch, phrases.spans), _names(batch, gold))


def _outranked_parts(batch: Analysis, phrases: Phrases, scores: np.ndarray) -> np.ndarray:
    """The phrases that are part of another that scores as much or more."""
    starts, ends, offsets = phrases.spans
    numbering, lengths = Numbering.of(_names(batch, phrases.spans)), ends - starts
    outranked = np.zeros(len(scores), bool)
    for removed in range(1, lengths.max(initial=0)):
        wholes = np.flatnonzero((lengths > removed) & (scores > -np.inf))
        documents = wholes.searchsorted(offsets).astype(np.int32)
        for front in range(removed + 1):
            spans = Spans(starts[wholes] + front, ends[wholes] - (removed - front), documents)
            parts = numbering.find(_names(batch, spans))
            outranked[parts[(parts >= 0) & (scores[parts] <= scores[wholes])]] = True
    return outranked


def _names(batch: Analysis, spans: Spans) -> np.ndarray:
    """A hash of each span's key and document."""
    sizes = np.diff(spans.offsets)
    return hash_keys(spelling_of(batch), spans) + np.arange(len(sizes), dtype=np.uint64).repeat(
        sizes
    )
