"""The two stages, one after the other."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.growing import Numbering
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
        self._vectors = arrays["vectors.values"]
        self._vector_rows = Numbering.of(arrays["vectors.hashes"])

    def look(self, batch: Analysis) -> SecondLook:
        found, layout = describe_candidates(batch, self._statistics)
        features = logarithms(found.features)
        logits = self._network.logits(features)
        chances = probabilities(logits)
        chosen, lists = best = shortlist.draw_up(logits, found.spans.offsets)
        rows = batch.table.derive(self._find_vectors).take(batch.ids)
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
        # The rest keep their order, below their paper's shortlist.
        listed = np.diff(best.offsets) > 0
        lowest = np.minimum.reduceat(chances, best.offsets[:-1][listed])
        scores *= lowest.repeat(np.diff(found.spans.offsets)[listed])
        scores[best.chosen] = chances
        # Authors are as likely to choose part of a noun phrase, but readers want the whole of it.
        features = found.features
        scores *= 0.8 + 0.2 * features["whole"]
        nested = features["longer_left"] + features["longer_right"] >= 0.8
        whole = features["whole_count"] > 0
        stands_alone = (whole | ~nested) & (scores >= _LIKELY)
        scores[~whole & (scores < _LIKELY / 2)] = -np.inf
        return Ranking(
            Phrases(found.spans, found.hashes, 1 + stands_alone.astype(np.int32)), scores
        )
