"""From tags to phrases, each scored by the probability that exactly its span is tagged."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.rankers.ranking import Ranking
from kpe_spark.taggers.chain import Chain, Lattice, best_path, lattice_of
from kpe_spark.taggers.tags import Scheme, Sentences, tag_at
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.spans import Spans, distinct
from kpe_spark.text.tokens import NUMBER, OPENS_SENTENCE, PUNCTUATION, WORD
from kpe_spark.text.words import ONE_LETTER, STAND_INS, STOP

# What a token may be in a phrase, in order. A phrase needs one that is CONTENT.
BARRED, INNER, EDGE, CONTENT = range(4)
_LONGEST_GUESS = 4


class _Found(NamedTuple):
    """Spans by start. Those not `on_path` are guesses, for a document with too few phrases."""

    starts: np.ndarray
    ends: np.ndarray
    probabilities: np.ndarray
    on_path: np.ndarray


class _Places(NamedTuple):
    """What each token may be in a phrase of the best path, and in a guess."""

    tagged: np.ndarray
    guessed: np.ndarray
    opens_sentence: np.ndarray


def decode(
    batch: Analysis, chain: Chain, scheme: Scheme, at_least: int, trusting: bool = False
) -> Ranking:
    """The best path's phrases, and then the likeliest others until a document has `at_least`.

    A phrase scores what the likeliest of its spans does. If `trusting`, the path may give stop
    words anywhere in a phrase, as hashtags have them.
    """
    lattice, tags = lattice_of(chain), best_path(chain)
    found = _find(lattice, tags, chain.sentences, _places(batch, trusting), scheme, at_least > 0)
    offsets = found.starts.searchsorted(batch.documents).astype(np.int32)
    phrases, groups = distinct(batch, Spans(found.starts, found.ends, offsets))
    return Ranking(phrases, _score(found, groups.of, groups.offsets, at_least))


def _places(batch: Analysis, trusting: bool) -> _Places:
    kinds, traits = batch.tokens.kinds, batch.traits
    places = np.full(len(kinds), BARRED, np.uint8)
    places[(kinds == PUNCTUATION) | (kinds == WORD)] = INNER
    places[(kinds == NUMBER) | (traits == ONE_LETTER) & (kinds == WORD)] = EDGE
    places[(kinds == WORD) & (traits & (STOP | ONE_LETTER) == 0)] = CONTENT
    # A long number has no key of its own: "12:30 ferry" would be "<number> ferry".
    places[batch.ids < len(STAND_INS)] = BARRED
    tagged = np.where(kinds == WORD, np.uint8(CONTENT), places) if trusting else places
    return _Places(tagged, places, batch.tokens.flags & OPENS_SENTENCE > 0)


@step
def _is_phrase(places: np.ndarray, opens_sentence: np.ndarray, start: int, end: int) -> bool:
    lowest, highest = CONTENT, BARRED
    for token in range(start, end):
        if token > start and opens_sentence[token]:
            return False
        lowest, highest = min(lowest, places[token]), max(highest, places[token])
    return lowest > BARRED and highest == CONTENT and min(places[start], places[end - 1]) >= EDGE


@step
def _continues(scheme: Scheme, tag: int, following: int) -> bool:
    is_open = tag == scheme.begin or tag == scheme.middle
    return is_open and (following == scheme.middle or following == scheme.end)


@step
def _probability(lattice: Lattice, scheme: Scheme, start: int, end: int, limit: int) -> float:
    """That `start:end` has a phrase's tags, and the phrase goes no further before `limit`."""
    tag = tag_at(scheme, start, start, end)
    probability = lattice.forward[start, tag]
    for token in range(start + 1, end):
        before, tag = tag, tag_at(scheme, token, start, end)
        probability *= lattice.moves[before, tag] * lattice.weights[token, tag]
    closing = 1.0 if end == limit else 0.0
    for after in range(0 if end == limit else len(lattice.moves)):
        if not _continues(scheme, tag, after):
            onward = lattice.weights[end, after] * lattice.backward[end, after]
            closing += lattice.moves[tag, after] * onward
    return probability * closing


@kernel
def _find(
    lattice: Lattice,
    tags: np.ndarray,
    sentences: Sentences,
    places: _Places,
    scheme: Scheme,
    guessing: bool,
) -> _Found:
    """At most one span from each token: the path's, or else the likeliest."""
    starts, ends = np.empty(len(tags), np.int32), np.empty(len(tags), np.int32)
    probabilities, on_path = np.empty(len(tags)), np.empty(len(tags), np.bool_)
    count = 0
    for sentence, first in enumerate(sentences.starts):
        limit = first + sentences.lengths[sentence]
        for start in range(first, limit):
            end, tagged = start + 1, tags[start] == scheme.single or tags[start] == scheme.begin
            while tagged and end < limit and _continues(scheme, tags[end - 1], tags[end]):
                end += 1
            closed = tags[end - 1] == scheme.single or tags[end - 1] == scheme.end
            tagged = tagged and closed
            tagged = tagged and _is_phrase(places.tagged, places.opens_sentence, start, end)
            best = _probability(lattice, scheme, start, end, limit) if tagged else -1.0
            if guessing and not tagged:
                for other in range(start + 1, min(start + _LONGEST_GUESS, limit) + 1):
                    if _is_phrase(places.guessed, places.opens_sentence, start, other):
                        probability = _probability(lattice, scheme, start, other, limit)
                        if probability > best:
                            best, end = probability, other
            starts[count], ends[count] = start, end
            probabilities[count], on_path[count] = best, tagged
            count += best >= 0
    return _Found(starts[:count], ends[:count], probabilities[:count], on_path[:count])


@kernel
def _score(
    found: _Found, phrase_of: np.ndarray, documents: np.ndarray, at_least: int
) -> np.ndarray:
    scores, guesses = np.full(documents[-1], -np.inf), np.full(documents[-1], -np.inf)
    for span, phrase in enumerate(phrase_of):
        guesses[phrase] = max(guesses[phrase], found.probabilities[span])
    for span, phrase in enumerate(phrase_of):
        if found.on_path[span] and scores[phrase] == -np.inf:
            scores[phrase], guesses[phrase] = guesses[phrase], -np.inf
    for document in range(len(documents) - 1):
        first, end = documents[document], documents[document + 1]
        for _ in range(min(at_least, end - first) - (scores[first:end] > -np.inf).sum()):
            phrase = first + guesses[first:end].argmax()
            scores[phrase], guesses[phrase] = guesses[phrase], -np.inf
    return scores
