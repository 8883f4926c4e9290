"""From runs' chances to phrases that a reader would pick.

The likeliest run is given, since it is the best guess at a hashtag. The runs behind it are mostly
scraps, so their chances go to the noun phrases and hashtags that they stand in.
"""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.rankers.posts.chances import is_trim
from kpe_spark.rankers.posts.marks import HASHTAG, NAME, NOMINAL
from kpe_spark.rankers.posts.runs import Runs
from kpe_spark.text.spans import Spans

_PART_WORTH = 0.35
# "Customer service" takes the place of "customer" if it has this share of its chance.
_NEARLY_AS_LIKELY = 0.5
# A run that is in no noun phrase, such as "Game of Thrones", needs this chance.
_LIKELY = 0.15
_LONGEST_NAME = 4
# What a post's first topical hashtag has for being one. The second has 3/4 of it, the third 3/5.
_HASHTAG_WORTH = 0.5


class Guesses(NamedTuple):
    """`topical` is how often a hashtag of each run's letters stands inside a sentence."""

    runs: Runs
    chances: np.ndarray
    topical: np.ndarray


@step
def _whole_name(marks: np.ndarray, start: int, end: int, first: int, last: int) -> tuple[int, int]:
    """Widen `start:end`, within `first:last`, from Obama to Barack Obama."""
    opens, closes = start, end
    while opens > first and marks[opens] & marks[opens - 1] & NAME:
        opens -= 1
    while closes < last and marks[closes - 1] & marks[closes] & NAME:
        closes += 1
    return (opens, closes) if closes - opens <= _LONGEST_NAME else (start, end)


@step
def _adds_little(marks: np.ndarray, start: int, end: int, first: int, last: int) -> bool:
    """Whether `first:last` only puts adjectives before several words: "whole river valley"."""
    for token in range(first, start):
        if marks[token] & NOMINAL:
            return False
    return first < start and end == last and end - start > 1


@step
def _fuller(guesses: Guesses, marks: np.ndarray, run: int, first: int, last: int) -> int:
    """The likeliest trim run that holds `run` and is nearly as likely. It takes `run`'s chance."""
    (starts, ends, _), chances = guesses.runs.spans, guesses.chances
    fuller, needed = run, _NEARLY_AS_LIKELY * chances[run]
    for other in range(first, last):
        if chances[other] <= needed or other == run:
            continue
        holds = starts[other] <= starts[run] and ends[run] <= ends[other]
        if holds and is_trim(marks, starts[other], ends[other]):
            fuller, needed = other, chances[other]
    chances[run], chances[fuller] = 0.0, chances[run] + (fuller != run) * chances[fuller]
    return fuller


@step
def _stands_out(guesses: Guesses, marks: np.ndarray, run: int, document: int) -> bool:
    """Whether a run is trim, and no likelier one overlaps it."""
    starts, ends, offsets = guesses.runs.spans
    for other in range(offsets[document], offsets[document + 1]):
        likelier = guesses.chances[other] > guesses.chances[run]
        if likelier and starts[other] < ends[run] and starts[run] < ends[other]:
            return False
    return is_trim(marks, starts[run], ends[run])


@kernel
def choose(guesses: Guesses, wholes: Spans, marks: np.ndarray) -> tuple[Spans, np.ndarray]:
    """Each post's noun phrases and hashtags, and then its likely other runs."""
    (runs, hashes, _), chances, topical = guesses
    most = len(wholes.starts) + len(runs.offsets) * (1 + int(1 / _LIKELY))
    starts, ends, scores = np.empty(most, np.int32), np.empty(most, np.int32), np.zeros(most)
    offsets = np.zeros(len(runs.offsets), np.int32)
    owners, count = np.full(len(marks), -1, np.int32), 0
    for document in range(len(offsets) - 1):
        for whole in range(wholes.offsets[document], wholes.offsets[document + 1]):
            starts[count], ends[count] = wholes.starts[whole], wholes.ends[whole]
            for token in range(starts[count], ends[count]):
                owners[token] = count
            count += 1
        first, last = runs.offsets[document], runs.offsets[document + 1]
        best, highest, chance, hashtags = first, 0.0, 0.0, 0
        for run in range(first, last):
            if chances[run] > highest and not marks[runs.starts[run]] & HASHTAG:
                best, highest = run, chances[run]
        best = _fuller(guesses, marks, best, first, last) if highest else best
        for run in range(first, last):
            start, end = np.uint32(runs.starts[run]), np.uint32(runs.ends[run])
            owner = owners[start] if owners[start] == owners[end - 1] else -1
            if marks[start] & HASHTAG:
                if owner >= 0:
                    worth = _HASHTAG_WORTH * topical[run] / (1 + hashtags / 3)
                    scores[owner], hashtags = chances[run] + worth, hashtags + 1
            elif hashes[run] == hashes[best]:
                chance += chances[run]
            elif owner >= 0:
                entire = start == starts[owner] and end == ends[owner]
                scores[owner] += chances[run] * (1.0 if entire else _PART_WORTH)
            elif chances[run] > _LIKELY and _stands_out(guesses, marks, run, document):
                starts[count], ends[count], scores[count] = start, end, chances[run]
                count += 1
        if chance:
            opens, closes = int(runs.starts[best]), int(runs.ends[best])
            owner = owners[opens]
            if owner >= 0 and owner == owners[closes - 1]:
                opens, closes = _whole_name(marks, opens, closes, starts[owner], ends[owner])
                if scores[owner] < chance and _adds_little(
                    marks, opens, closes, starts[owner], ends[owner]
                ):
                    scores[owner] = -np.inf
            starts[count], ends[count], scores[count] = opens, closes, chance
            count += 1
        offsets[document + 1] = count
    return Spans(starts[:count], ends[:count], offsets), scores[:count]
