"""What every method gives, and the step from words' scores to phrases' scores."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from kpe_spark.columnar.groups import Groups
from kpe_spark.columnar.jit import kernel
from kpe_spark.idf.table import IdfTable
from kpe_spark.options import Options
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.candidates import noun_phrases
from kpe_spark.text.spans import Phrases, Spans


class Setup(NamedTuple):
    """All that a method is made from. Only trained methods have `settings` and `arrays`."""

    options: Options
    idf: IdfTable
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray]


class Ranking(NamedTuple):
    """A phrase that scores minus infinity is never given."""

    phrases: Phrases
    scores: np.ndarray


class Method(Protocol):
    def rank(self, batch: Analysis) -> Ranking: ...


def rank_by_words(batch: Analysis, terms: Groups, scores: np.ndarray, options: Options) -> Ranking:
    """Score the noun phrases, given a score for each of `terms`."""
    phrases = noun_phrases(batch, options.sub_spans, options.phrase_fields)
    totals, words = add_words(phrases.spans, terms.of, scores)
    if options.phrase_score == "mean":
        return Ranking(phrases, totals / words)
    # The mean favours single words, and the sum favours long runs that stand only once.
    return Ranking(phrases, totals / words * np.minimum(words, 2) * np.sqrt(phrases.counts))


@kernel
def add_words(spans: Spans, terms: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The total score and the number of each span's distinct terms."""
    totals, words = np.zeros(len(spans.starts)), np.zeros(len(spans.starts))
    for span in range(len(totals)):
        for token in range(spans.starts[span], spans.ends[span]):
            counted = terms[token] < 0
            for earlier in range(spans.starts[span], token):
                counted |= terms[earlier] == terms[token]
            if not counted:
                totals[span] += scores[terms[token]]
                words[span] += 1
    return totals, words
