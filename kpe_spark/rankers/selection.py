"""Each document's best phrases, in order, with no near-duplicates."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kpe_spark.columnar.groups import longest_run
from kpe_spark.columnar.hashing import NO_HASH, SEED, add_byte, find_slot, finish, table_size
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.rankers.ranking import Ranking
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.spans import Phrases, Spans, Spelling, key_range, spelling_of

# Rounding makes ties of scores that differ only by the order in which they were added up.
DECIMALS = 6
_LONGEST_PART = 5
_OUT = -np.inf
_IGNORED = np.isin(np.arange(256), list(b" -_.'"))


class Chosen(NamedTuple):
    """Spans of `spelling`'s tokens, each with its passage, its score and any preferred term."""

    spelling: Spelling
    spans: Spans
    passages: np.ndarray
    scores: np.ndarray
    terms: pa.StringArray | None = None


def select(
    batch: Analysis,
    ranking: Ranking,
    top: int,
    near_duplicates: bool,
    removed: np.ndarray | None = None,
) -> Chosen:
    spelling = spelling_of(batch)
    _, spans, scores = best_phrases(spelling, ranking, top, near_duplicates, removed)
    return Chosen(spelling, spans, batch.passage_of.take(spans.starts), scores)


def best_phrases(
    spelling: Spelling,
    ranking: Ranking,
    top: int,
    near_duplicates: bool = True,
    removed: np.ndarray | None = None,
) -> tuple[np.ndarray, Spans, np.ndarray]:
    """Their indices, spans and scores. A `removed` phrase still keeps its near-duplicates out."""
    phrases, scores = ranking.phrases, ranking.scores.round(DECIMALS)
    removed = np.zeros(len(scores), bool) if removed is None else removed
    limit = min(top, len(scores))
    chosen, offsets = _select(spelling, phrases, scores, removed, limit, near_duplicates)
    starts, ends, _ = phrases.spans
    return chosen, Spans(starts.take(chosen), ends.take(chosen), offsets), scores.take(chosen)


class _Tournament(NamedTuple):
    """Place `p` holds the better of places `2p` and `2p + 1`, or the earlier, so 1 holds the best.

    Unlike a heap, it has no branch for the processor to guess wrongly.
    """

    phrases: np.ndarray
    scores: np.ndarray


@step
def _play(tournament: _Tournament, place: int) -> None:
    phrases, scores = tournament
    left = np.uint64(2 * place)
    winner = left + np.uint64(scores[left + np.uint64(1)] > scores[left])
    phrases[np.uint64(place)], scores[np.uint64(place)] = phrases[winner], scores[winner]


@step
def _enter(tournament: _Tournament, scores: np.ndarray, first: int, end: int) -> int:
    """Play off the phrases `first:end`, and give the place at which the first stands."""
    start = table_size(end - first) // 2
    for place in range(start):
        score = scores[min(first + place, end - 1)]
        tournament.phrases[start + place] = first + place
        tournament.scores[start + place] = score if first + place < end and score > _OUT else _OUT
    for place in range(start - 1, 0, -1):
        _play(tournament, place)
    return start


@step
def _withdraw(tournament: _Tournament, place: int) -> None:
    tournament.scores[place] = _OUT
    while place > 1:
        place >>= 1
        _play(tournament, place)


@step
def _add_letters(state: np.uint64, spelling: Spelling, token: int) -> np.uint64:
    """Hash a key less its spaces and signs, so that COVID-19 and Covid19 come out alike."""
    start, end = key_range(spelling, token)
    for at in range(np.uint32(start), np.uint32(end)):
        if not _IGNORED[spelling.keys.data[at]]:
            state = add_byte(state, spelling.keys.data[at])
    return state


@step
def _admit(spelling: Spelling, phrases: Phrases, phrase: int, seen: np.ndarray, size: int) -> bool:
    """Note a phrase and its parts in `seen`, unless it repeats what is there.

    A part of a better phrase is a repeat, unless it stands on its own more than once.
    """
    start, end = phrases.spans.starts[phrase], phrases.spans.ends[phrase]
    state = SEED
    for token in range(start, end):
        state = _add_letters(state, spelling, token)
    as_part, as_whole = finish(state), finish(add_byte(state, 0))
    if seen[find_slot(seen, size, as_whole)] != NO_HASH:
        return False
    if phrases.counts[phrase] < 2 and seen[find_slot(seen, size, as_part)] != NO_HASH:
        return False
    seen[find_slot(seen, size, as_whole)] = as_whole
    for first in range(start, end if end - start > 1 else start):
        state = SEED
        for token in range(first, min(end, first + _LONGEST_PART)):
            state = _add_letters(state, spelling, token)
            seen[find_slot(seen, size, finish(state))] = finish(state)
    return True


@kernel
def _select(
    spelling: Spelling,
    phrases: Phrases,
    scores: np.ndarray,
    removed: np.ndarray,
    top: int,
    near_duplicates: bool,
) -> tuple[np.ndarray, np.ndarray]:
    starts, ends, documents = phrases.spans
    chosen = np.empty(len(scores), np.int32)
    offsets = np.zeros(len(documents), np.int32)
    places = table_size(longest_run(documents))
    tournament = _Tournament(np.empty(places, np.int32), np.empty(places))
    seen = np.empty(0, np.uint64)
    count = 0
    for document in range(len(documents) - 1):
        first, end, longest, most = documents[document], documents[document + 1], 1, top
        offsets[document + 1] = count
        if first == end:
            continue
        for phrase in range(first, end):
            most += removed[phrase]
            longest = max(longest, ends[phrase] - starts[phrase])
        size = table_size(min(most, end - first) * (1 + longest * min(longest, _LONGEST_PART)))
        if size > len(seen):
            seen = np.empty(size, np.uint64)
        for slot in range(size):
            seen[slot] = NO_HASH
        start = _enter(tournament, scores, first, end)
        while tournament.scores[1] > _OUT and count - offsets[document] < top:
            best = tournament.phrases[1]
            _withdraw(tournament, start + best - first)
            if near_duplicates or _admit(spelling, phrases, best, seen, size):
                chosen[count] = best
                count += not removed[best]
        offsets[document + 1] = count
    return chosen[:count], offsets
