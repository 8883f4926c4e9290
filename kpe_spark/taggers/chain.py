"""A linear chain of tags: its best path, and the probabilities of all paths."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.jit import kernel
from kpe_spark.taggers.tags import OUTSIDE, Sentences


class Chain(NamedTuple):
    """A path scores `emissions[token, tag]` at each token and `transitions[tag, next]` between.

    Both are float64. With transitions of 0, this is a softmax at each token.
    """

    emissions: np.ndarray
    transitions: np.ndarray
    sentences: Sentences


class Lattice(NamedTuple):
    """The forward-backward algorithm's tables, a row a token and a column a tag.

    The probability of some tags in a row is `forward` at the first, times `moves * weights` at each
    later one, times `backward` at the last. `log_total` sums the sentences' log partitions.
    """

    forward: np.ndarray
    backward: np.ndarray
    weights: np.ndarray
    moves: np.ndarray
    log_total: float


@kernel
def best_path(chain: Chain) -> np.ndarray:
    """Viterbi's tags, and OUTSIDE for the tokens of no sentence."""
    emissions, transitions, (starts, lengths) = chain
    size = len(transitions)
    tags = np.full(len(emissions), OUTSIDE, np.uint8)
    best, came_from = emissions.copy(), np.empty(emissions.shape, np.uint8)
    for sentence, start in enumerate(starts):
        last = start + lengths[sentence] - 1
        for token in range(start + 1, last + 1):
            for tag in range(size):
                highest, source = -np.inf, 0
                for before in range(size):
                    score = best[token - 1, before] + transitions[before, tag]
                    if score > highest:
                        highest, source = score, before
                best[token, tag] += highest
                came_from[token, tag] = source
        tags[last] = best[last].argmax()
        for token in range(last, start, -1):
            tags[token - 1] = came_from[token, tags[token]]
    return tags


@kernel
def lattice_of(chain: Chain) -> Lattice:
    emissions, transitions, (starts, lengths) = chain
    size, moves, log_total = len(transitions), np.exp(transitions), 0.0
    forward, weights = np.zeros(emissions.shape), np.zeros(emissions.shape)
    backward = np.ones(emissions.shape)
    for sentence, start in enumerate(starts):
        end = start + lengths[sentence]
        for token in range(start, end):
            highest, total = emissions[token, 0], 0.0
            for tag in range(size):
                highest = max(highest, emissions[token, tag])
            for tag in range(size):
                arriving = 1.0 if token == start else 0.0
                for before in range(0 if token == start else size):
                    arriving += forward[token - 1, before] * moves[before, tag]
                weights[token, tag] = np.exp(emissions[token, tag] - highest)
                forward[token, tag] = arriving * weights[token, tag]
                total += forward[token, tag]
            for tag in range(size):
                forward[token, tag] /= total
                weights[token, tag] /= total
            log_total += highest + np.log(total)
        for token in range(end - 1, start, -1):
            for before in range(size):
                leaving = 0.0
                for tag in range(size):
                    leaving += moves[before, tag] * weights[token, tag] * backward[token, tag]
                backward[token - 1, before] = leaving
    return Lattice(forward, backward, weights, moves, log_total)
