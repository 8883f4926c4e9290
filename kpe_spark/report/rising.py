"""Whether a phrase's share of the latest period is above its share of the periods before.

The score is the log-likelihood ratio G of Dunning (1993), "Accurate methods for the statistics of
surprise and coincidence". It is too kind to small counts, so an exact test decides what is listed.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, xlogy

FEWEST_TEXTS = 5
LEAST_RATIO = 1.5
FALSE_DISCOVERIES = 0.05


class Counts(NamedTuple):
    """Distinct texts: of each phrase, and in all."""

    latest: np.ndarray
    before: np.ndarray
    all_latest: int
    all_before: int

    @property
    def expected(self) -> np.ndarray:
        """In the latest period, at the earlier share."""
        return self.before * (self.all_latest / max(self.all_before, 1))

    @property
    def testable(self) -> np.ndarray:
        """Goes by the total alone, so that choosing these does not bias their tests."""
        return self.latest + self.before >= FEWEST_TEXTS

    @property
    def risen(self) -> np.ndarray:
        return (self.latest >= FEWEST_TEXTS) & (self.latest >= LEAST_RATIO * self.expected)

    @property
    def scores(self) -> np.ndarray:
        together = _likelihood(self.latest + self.before, self.all_latest + self.all_before)
        apart = _likelihood(self.latest, self.all_latest)
        return 2 * (apart + _likelihood(self.before, self.all_before) - together)

    @property
    def p_values(self) -> np.ndarray:
        """The chance that so many of a phrase's texts would fall in the latest period."""
        share = self.all_latest / max(self.all_latest + self.all_before, 1)
        return bdtrc(self.latest - 1, self.latest + self.before, share)


def discoveries(p_values: np.ndarray, tests: int) -> np.ndarray:
    """Benjamini and Hochberg's rule, with the tests that are not given taken to have failed."""
    ordered = np.sort(p_values)
    passed = ordered[ordered * tests <= FALSE_DISCOVERIES * np.arange(1, len(ordered) + 1)]
    return p_values <= passed.max(initial=-1)


def _likelihood(hits: np.ndarray, texts: int) -> np.ndarray:
    share = hits / max(texts, 1)
    return xlogy(hits, share) + xlogy(texts - hits, 1 - share)
