"""The two stages, one after the other."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.growing import Numbering
from kpe_spark.columnar.jit import kernel
from kpe_spark.columnar.simd import aligned
from kpe_spark.rankers.papers import shortlist
from kpe_spark.rankers.papers.features import Candidates, describe_candidates
from kpe_spark.rankers.papers.network import Network, logarithms, probabilities
from kpe_spark.rankers.papers.statistics import Statistics
from kpe_spark.rankers.ranking import Ranking, Setup
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.spans import Phrases
from kpe_spark.text.words import Words

# Below this score, a phrase is not worth giving beside a longer one that holds it.
_LIKELY = 0.12


class SecondLook(NamedTuple):
    """The first stage's chances, and the second stage's input for the `best` candidates."""

    candidates: Candidates
    chances: np.ndarray
    best: shortlist.Shortlist
    inputs: np.ndarray


class FirstStage:
    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self._statistics = Statistics.of(arrays)
        self._network = Network(arrays, "first")
        self._vectors = aligned(arrays["vectors.values"])
        self._vector_rows = Numbering.of(arrays["vectors.hashes"])

    def look(self, batch: Analysis) -> SecondLook:
        found, layout = describe_candidates(batch, self._statistics)
        features = logarithms(found.features)
        logits = self._network.logits(features)
        chances = probabilities(logits)
        chosen, lists = best = shortlist.draw_up(logits, found.spans.offsets)
        rows = batch.table.derive_at(self._find_vectors, batch.ids)
        words = shortlist.WordVectors(self._vectors, rows)
        papers = shortlist.paper_vectors(words, layout, batch.documents)
        rivals = shortlist.Rivals(
            chances.take(chosen),
            found.hashes.take(chosen),
            found.acronyms.take(chosen),
            shortlist.term_sets(found, chosen, layout, lists),
            shortlist.phrase_vectors(words, found, chosen),
        )
        inputs = [
            features.take(chosen, axis=0),
            logarithms(shortlist.rivalry(rivals, lists, papers)),
            rivals.vectors,
            papers[::3].repeat(np.diff(lists), axis=0),
        ]
        return SecondLook(found, chances, best, np.hstack(inputs))

    def _find_vectors(self, words: Words) -> np.ndarray:
        return self._vector_rows.find(words.key_hashes)


class Papers:
    def __init__(self, setup: Setup) -> None:
        self._first = FirstStage(setup.arrays)
        self._second = Network(setup.arrays, "second")

    def rank(self, batch: Analysis) -> Ranking:
        """A score is close to the chance that the authors would choose the phrase."""
        found, scores, best, inputs = self._first.look(batch)
        chances = probabilities(self._second.logits(inputs))
        _merge(scores, found.spans.offsets, chances, best)
        counts = _favour_wholes(scores, found.features)
        return Ranking(Phrases(found.spans, found.hashes, counts), scores)


@kernel
def _merge(
    scores: np.ndarray, documents: np.ndarray, chances: np.ndarray, best: shortlist.Shortlist
) -> None:
    """The shortlisted get their second `chances`. The rest keep their order, below them."""
    for document in range(len(documents) - 1):
        lowest = 1.0
        for row in range(best.offsets[document], best.offsets[document + 1]):
            lowest = min(lowest, chances[row])
        scores[documents[document] : documents[document + 1]] *= lowest
    scores[best.chosen] = chances


@kernel
def _favour_wholes(scores: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Authors are as likely to choose part of a noun phrase, but readers want the whole of it.

    Changes `scores`, and gives a count of 2 to the phrases that may stand beside a longer one.
    """
    counts = np.empty(len(scores), np.int32)
    for i in range(len(scores)):
        row = features[i]
        score = scores[i] * (np.float32(0.8) + np.float32(0.2) * row["whole"])
        nested = row["longer_left"] + row["longer_right"] >= np.float32(0.8)
        whole = row["whole_count"] > 0
        counts[i] = 1 + ((whole | (not nested)) & (score >= _LIKELY))
        scores[i] = score if whole | (score >= _LIKELY / 2) else -np.inf
    return counts
