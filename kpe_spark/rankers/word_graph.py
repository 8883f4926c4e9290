"""Each document's graph of words that stand near each other, and PageRank over it."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.groups import Groups, longest_run
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.options import Options
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.roles import MODIFIER, VERB
from kpe_spark.text.tokens import OPENS_SENTENCE

DAMPING = 0.85
_TOLERANCE = 1e-8


class Edges(NamedTuple):
    """An undirected edge each time that two terms meet, so that repeats add weight.

    Document `d` has edges `offsets[d]:offsets[d + 1]`.
    """

    sources: np.ndarray
    targets: np.ndarray
    offsets: np.ndarray


class _Solver(NamedTuple):
    """Conjugate gradients' working vectors, a row a term."""

    solution: np.ndarray
    residual: np.ndarray
    direction: np.ndarray
    product: np.ndarray
    degrees: np.ndarray
    inverse_degrees: np.ndarray


def graph_terms(batch: Analysis, options: Options) -> Groups:
    return batch.terms(VERB if options.link_verbs else MODIFIER)


def link(batch: Analysis, terms: Groups, window: int) -> Edges:
    """Link terms that stand within `window` terms of each other in a sentence."""
    return _link(terms, batch.tokens.flags, batch.documents, window)


@kernel
def _link(terms: Groups, flags: np.ndarray, documents: np.ndarray, window: int) -> Edges:
    most = terms.counts.sum() * (window - 1)
    sources, targets = np.empty(most, np.uint32), np.empty(most, np.uint32)
    offsets = np.zeros(len(documents), np.int64)
    words = np.empty(longest_run(documents), np.int32)
    sentences = np.empty(len(words), np.int32)
    count = 0
    for document in range(len(documents) - 1):
        seen = sentence = 0
        for token in range(np.uint32(documents[document]), np.uint32(documents[document + 1])):
            sentence += flags[token] & OPENS_SENTENCE
            words[seen], sentences[seen] = terms.of[token], sentence
            seen += terms.of[token] >= 0
        for word in range(1, seen):
            for earlier in range(max(0, word - window + 1), word):
                sources[count], targets[count] = words[earlier], words[word]
                count += (words[earlier] != words[word]) & (sentences[earlier] == sentences[word])
        offsets[document + 1] = count
    return Edges(sources[:count], targets[:count], offsets)


@step
def _solve(edges: Edges, document: int, first: np.uint32, end: np.uint32, solver: _Solver) -> None:
    """Solve (D - DAMPING * W) y = residual for one document's terms.

    The ranks are D y. The matrix is symmetric with a condition number under 13, so this takes a
    third of power iteration's steps, and no more steps than the graph has nodes.
    """
    solution, residual, direction, product, degrees, inverse_degrees = solver
    error = 0.0
    for node in range(first, end):
        direction[node] = residual[node] * inverse_degrees[node]
        error += residual[node] * direction[node]
    while error > _TOLERANCE**2:
        for node in range(first, end):
            product[node] = 0.0
        for edge in range(
            np.uint64(edges.offsets[document]), np.uint64(edges.offsets[document + 1])
        ):
            source, target = edges.sources[edge], edges.targets[edge]
            product[source] += direction[target]
            product[target] += direction[source]
        curvature = 0.0
        for node in range(first, end):
            product[node] = degrees[node] * direction[node] - DAMPING * product[node]
            curvature += product[node] * direction[node]
        stride, remaining = error / curvature, 0.0
        for node in range(first, end):
            solution[node] += stride * direction[node]
            residual[node] -= stride * product[node]
            remaining += residual[node] * residual[node] * inverse_degrees[node]
        turn, error = remaining / error, remaining
        for node in range(first, end):
            direction[node] = residual[node] * inverse_degrees[node] + turn * direction[node]


@kernel
def pagerank(edges: Edges, restarts: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """The fixed point of rank = (1 - DAMPING) * restart + DAMPING * what the neighbours pass on.

    Document `d` has nodes `nodes[d]:nodes[d + 1]`.
    """
    degrees = np.zeros(len(restarts))
    for edge in range(len(edges.sources)):
        degrees[edges.sources[edge]] += 1
        degrees[edges.targets[edge]] += 1
    size = len(degrees)
    solver = _Solver(
        np.zeros(size), np.empty(size), np.empty(size), np.empty(size), degrees, np.empty(size)
    )
    for node in range(size):
        degrees[node] = max(degrees[node], 1.0)
        solver.inverse_degrees[node] = 1 / degrees[node]
        solver.residual[node] = (1 - DAMPING) * restarts[node]
    for document in range(len(nodes) - 1):
        _solve(edges, document, np.uint32(nodes[document]), np.uint32(nodes[document + 1]), solver)
    for node in range(size):
        solver.solution[node] *= degrees[node]
    return solver.solution
