"""Precision, recall and F1, with bootstrap intervals.

A document adds three numbers to each score: its correct, predicted and gold phrases. Few distinct
triples occur, so a tally of them stays small, adds up across partitions, and is all that the
bootstrap needs: resampling documents is one multinomial draw over the triples.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat, zip_longest
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from kpe_spark.errors import KpeError
from kpe_spark.evaluation.coverage import Record, present
from kpe_spark.evaluation.matching import Gold
from kpe_spark.fields import field_names

Average = Literal["micro", "macro"]
Scope = Literal["all", "present"]
Cut = int | None  # None takes the whole output
Predictions = Iterable[Any] | None  # strings, Keyphrases, or dicts with a "phrase"

CUTS: tuple[Cut, ...] = (1, 3, 5, 7, 10, None)
RESAMPLES = 2000
CONFIDENCE = 0.95


class Outcome(NamedTuple):
    """How one document fared under one score."""

    scope: Scope
    k: Cut
    correct: int
    predicted: int
    gold: int


class Score(NamedTuple):
    """Shares from 0 to 1, each with the ends of its 95% interval, and the totals behind them."""

    scope: Scope
    average: Average
    k: Cut
    precision: float
    recall: float
    f1: float
    precision_low: float
    precision_high: float
    recall_low: float
    recall_high: float
    f1_low: float
    f1_high: float
    documents: int
    correct: int
    predicted: int
    gold: int


class Evaluation:
    """The scores of a set of documents. One with no gold in a scope is left out of that scope."""

    def __init__(self, outcomes: Counter[Outcome]) -> None:
        self.outcomes = outcomes

    def __add__(self, other: "Evaluation") -> "Evaluation":
        return Evaluation(self.outcomes + other.outcomes)

    def f1(self, k: Cut = 5, average: Average = "micro", scope: Scope = "all") -> float:
        """The one figure, without the cost of an interval."""
        return float(_measure(*self._tally(scope, k), average)[2])

    def score(self, k: Cut = 5, average: Average = "micro", scope: Scope = "all") -> Score:
        triples, counts = self._tally(scope, k)
        documents = int(counts.sum())
        draws = np.random.default_rng(0).multinomial(documents, counts / documents, RESAMPLES)
        tail = (1 - CONFIDENCE) / 2
        ends = np.quantile(_measure(triples, draws, average), [tail, 1 - tail], axis=0)
        figures = [*_measure(triples, counts, average).tolist(), *ends.T.ravel().tolist()]
        return Score._make([scope, average, k, *figures, documents, *(counts @ triples).tolist()])

    def scores(self) -> list[Score]:
        """Every score that was counted: `pandas.DataFrame(scores)` is a tidy table."""
        counted = {(it.scope, it.k) for it in self.outcomes}
        cuts = sorted({k for _, k in counted}, key=lambda k: k or np.inf)
        return [
            self.score(k, average, scope)
            for scope in get_args(Scope)
            for average in get_args(Average)
            for k in cuts
            if (scope, k) in counted
        ]

    def _tally(self, scope: Scope, k: Cut) -> tuple[np.ndarray, np.ndarray]:
        rows = sorted((*it[2:], n) for it, n in self.outcomes.items() if it[:2] == (scope, k))
        if not rows:
            raise KpeError(
                f"no document was scored against {scope} gold phrases at k={k}. Documents need "
                "gold, k must be among the cuts, and present-only scores need documents=."
            )
        table = np.array(rows)
        return table[:, :3], table[:, 3]


def evaluate(
    predictions: Iterable[Predictions],
    gold: Iterable[Iterable[str] | Gold | None],
    documents: Iterable[Record | str] | None = None,
    *,
    fields: Sequence[str] | None = None,
    cuts: Sequence[Cut] = CUTS,
    stemmed_gold: bool | None = None,
) -> Evaluation:
    """Score each document's ranked predictions against its gold phrases.

    With `documents`, there are also scores against only the gold that stands in their `fields`.
    """
    if any(k is not None and k < 1 for k in cuts):
        raise KpeError(f"cuts cannot be {cuts}. Each is 1 or more, or None for the whole output.")
    names = field_names(fields)
    pairs = _zip_evenly(predictions, gold)
    rows = zip(pairs, repeat(None)) if documents is None else _zip_evenly(pairs, documents)
    tally: Counter[Outcome] = Counter()
    for (predicted, keywords), document in rows:
        wanted = keywords if isinstance(keywords, Gold) else Gold(keywords, stemmed_gold)
        record = dict.fromkeys(names[:1], document) if isinstance(document, str) else document
        in_text = present(wanted, record, names) if record else set()
        tally.update(outcomes(predicted, wanted, in_text, cuts))
    return Evaluation(tally)


def f1_by_document(
    predictions: Iterable[Predictions],
    gold: Iterable[Iterable[str] | Gold | None],
    k: Cut = 5,
    *,
    stemmed_gold: bool | None = None,
) -> list[float]:
    """The F1 of each document that has gold, in order, as for a paired test."""
    singles = (
        evaluate([predicted], [keywords], cuts=[k], stemmed_gold=stemmed_gold)
        for predicted, keywords in _zip_evenly(predictions, gold)
    )
    return [single.f1(k) for single in singles if single.outcomes]


def outcomes(
    predictions: Predictions, gold: Gold, in_text: set[int], cuts: Iterable[Cut]
) -> Iterator[Outcome]:
    """One document's part in each score. `in_text` holds the indices of its present gold."""
    if isinstance(predictions, str):
        raise KpeError(f"a document's predictions must be a list, but are {predictions!r}.")
    found = gold.matches(filter(None, map(_phrase, () if predictions is None else predictions)))
    scopes: dict[Scope, set[int]] = {"all": set(range(len(gold))), "present": in_text}
    for scope, wanted in scopes.items():
        for k in dict.fromkeys(cuts) if wanted else ():
            top = found[:k]
            yield Outcome(scope, k, len(wanted.intersection(top)), len(top), len(wanted))


def _phrase(prediction: Any) -> str | None:
    if isinstance(prediction, dict):
        return prediction["phrase"]
    return getattr(prediction, "phrase", prediction)


def _zip_evenly(first: Iterable[Any], second: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    missing = object()
    for left, right in zip_longest(first, second, fillvalue=missing):
        if left is missing or right is missing:
            raise KpeError("predictions, gold and documents must each have one entry a document.")
        yield left, right


def _measure(triples: np.ndarray, counts: np.ndarray, average: Average) -> np.ndarray:
    """Precision, recall and F1 on the last axis, for each row of `counts`."""
    if average == "micro":
        return _ratios(counts @ triples)
    if average == "macro":
        return counts @ _ratios(triples) / counts.sum(axis=-1, keepdims=True)
    raise KpeError(f"average cannot be {average!r}. It is 'micro' or 'macro'.")


def _ratios(triples: np.ndarray) -> np.ndarray:
    correct, predicted, gold = np.moveaxis(triples, -1, 0)
    precision = correct / np.maximum(predicted, 1)
    return np.stack([precision, correct / gold, 2 * correct / (predicted + gold)], axis=-1)
