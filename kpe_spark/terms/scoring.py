"""Scores for a vocabulary's terms, from those that any method gave to its own candidates."""

import numpy as np

from kpe_spark.columnar.groups import Groups, group_by_document
from kpe_spark.columnar.jit import kernel
from kpe_spark.rankers.ranking import Ranking
from kpe_spark.rankers.selection import DECIMALS
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.spans import Spans
from kpe_spark.text.tokens import WORD
from kpe_spark.text.words import STOP


def score_terms(batch: Analysis, ranking: Ranking, places: Spans, terms: Groups) -> np.ndarray:
    """`places` are spans of tokens, which `terms` groups.

    A term scores what the best candidate that is one of its wordings does. With none, it scores
    by its words, and failing that by its number of places, in the last decimal.
    """
    is_content = (batch.tokens.kinds == WORD) & (batch.traits & STOP == 0)
    words = group_by_document(batch.key_hashes * is_content, batch.documents)
    candidates, scores = ranking.phrases.spans, ranking.scores.astype(np.float64, copy=False)
    by_words = _by_words(candidates, scores, words, places)
    return _best_by_term(terms, same_spans(places, candidates), scores, by_words)


@kernel
def _best_by_term(
    terms: Groups, candidates: np.ndarray, scores: np.ndarray, by_words: np.ndarray
) -> np.ndarray:
    own, shared = np.full(len(terms.first), -np.inf), terms.counts * 10.0**-DECIMALS
    for place, term in enumerate(terms.of):
        shared[term] = max(shared[term], by_words[place])
        if candidates[place] >= 0:
            own[term] = max(own[term], scores[candidates[place]])
    return np.where(own > -np.inf, own, shared)


@kernel
def same_spans(wanted: Spans, among: Spans) -> np.ndarray:
    """For each span of `wanted`, the index of an equal one in `among`, or -1."""
    found = np.full(len(wanted.starts), -1, np.int32)
    if not len(wanted.starts) or not len(among.starts):
        return found
    # The spans with one start make a chain, from `latest` through `earlier`.
    latest = np.full(max(wanted.starts.max(), among.starts.max()) + 1, -1, np.int32)
    earlier = np.empty(len(among.starts), np.int32)
    for span, start in enumerate(among.starts):
        earlier[span], latest[start] = latest[start], span
    for span, start in enumerate(wanted.starts):
        other = latest[start]
        while other >= 0 and among.ends[other] != wanted.ends[span]:
            other = earlier[other]
        found[span] = other
    return found


@kernel
def _by_words(candidates: Spans, scores: np.ndarray, words: Groups, places: Spans) -> np.ndarray:
    """Each candidate shares its score among its words, and a place collects its words' shares.

    It gets no more than the best of those candidates, so scores keep the method's scale.
    """
    shares, best = np.zeros(len(words.first)), np.zeros(len(words.first))
    for candidate, score in enumerate(scores):
        start, end, count = candidates.starts[candidate], candidates.ends[candidate], 0
        for token in range(start, end if score > 0 else start):
            count += words.of[token] >= 0
        for token in range(start, end if count else start):
            word = words.of[token]
            if word >= 0:
                shares[word] += score / count
                best[word] = max(best[word], score)
    collected = np.empty(len(places.starts))
    for place in range(len(collected)):
        total, ceiling = 0.0, 0.0
        for token in range(places.starts[place], places.ends[place]):
            word = words.of[token]
            if word >= 0:
                total, ceiling = total + shares[word], max(ceiling, best[word])
        collected[place] = min(total, ceiling)
    return collected
