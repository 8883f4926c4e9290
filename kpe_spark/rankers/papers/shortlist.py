"""Each paper's likeliest candidates, described by their meaning and by each other."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.simd import AHEAD, add_scaled, load, prefetch, store
from kpe_spark.rankers.papers.features import PERCENT, Candidates
from kpe_spark.rankers.papers.layout import Layout
from kpe_spark.rankers.papers.statistics import columns

LENGTH = 24
VECTOR = 64

RIVALRY = columns(
    "chance rank best_chance all_chances best_longer all_longer best_shorter all_shorter"
    " best_overlapping all_overlapping better_overlapping its_acronym its_long_form"
    " like_paper like_title like_others like_rivals"
)


class WordVectors(NamedTuple):
    """Token `t` has `vectors[rows[t]]`, or none if that is -1."""

    vectors: np.ndarray
    rows: np.ndarray


class Shortlist(NamedTuple):
    """Document `d` has the candidates `chosen[offsets[d]:offsets[d + 1]]`, best first."""

    chosen: np.ndarray
    offsets: np.ndarray


@kernel
def draw_up(logits: np.ndarray, documents: np.ndarray) -> Shortlist:
    chosen = np.empty(LENGTH * len(documents), np.int32)
    offsets = np.zeros(len(documents), np.int32)
    for document in range(len(documents) - 1):
        first = end = offsets[document]
        for candidate in range(documents[document], documents[document + 1]):
            at = end
            while at > first and logits[chosen[at - 1]] < logits[candidate]:
                chosen[at] = chosen[at - 1]
                at -= 1
            chosen[at] = candidate
            end = min(end + 1, first + LENGTH)
        offsets[document + 1] = end
    return Shortlist(chosen[: offsets[-1]], offsets)


@step
def _add_vector(total: np.ndarray, row: int, words: WordVectors, token: int, weight: float) -> None:
    if words.rows[token] >= 0:
        sums = load(total, row * VECTOR, VECTOR)
        store(
            total, row * VECTOR, add_scaled(sums, words.vectors, words.rows[token] * VECTOR, weight)
        )


@step
def _dot(vectors: np.ndarray, one: int, others: np.ndarray, other: int) -> np.float32:
    even = odd = np.float32(0)
    for i in range(0, VECTOR, 2):
        even += vectors[one, i] * others[other, i]
        odd += vectors[one, i + 1] * others[other, i + 1]
    return even + odd


@step
def _normalise(vectors: np.ndarray, row: int) -> None:
    scale = np.float32(1 / (np.sqrt(_dot(vectors, row, vectors, row)) + 1e-6))
    for i in range(vectors.shape[1]):
        vectors[row, i] *= scale


@kernel
def paper_vectors(words: WordVectors, layout: Layout, documents: np.ndarray) -> np.ndarray:
    """Three unit vectors a paper: of its own words, of its title, and of others' titles."""
    vectors = np.zeros((3 * (len(documents) - 1), VECTOR), np.float32)
    for document in range(len(documents) - 1):
        for term in range(layout.terms.offsets[document], layout.terms.offsets[document + 1]):
            soon = layout.terms.first[min(term + AHEAD, len(layout.terms.first) - 1)]
            prefetch(words.vectors, max(words.rows[soon], 0) * VECTOR)
            row, token = layout.term_rows[term], layout.terms.first[term]
            for i, count in enumerate((row["prose"] + row["title"], row["title"], row["others"])):
                if count:
                    _add_vector(vectors, 3 * document + i, words, token, count * row["idf"])
    for row in range(len(vectors)):
        _normalise(vectors, row)
    return vectors


@kernel
def phrase_vectors(words: WordVectors, found: Candidates, chosen: np.ndarray) -> np.ndarray:
    vectors = np.zeros((len(chosen), VECTOR), np.float32)
    for row, candidate in enumerate(chosen):
        for token in range(found.spans.starts[candidate], found.spans.ends[candidate]):
            _add_vector(vectors, row, words, token, 1.0)
    for row in range(len(vectors)):
        _normalise(vectors, row)
    return vectors


@kernel
def term_sets(
    found: Candidates, chosen: np.ndarray, layout: Layout, lists: np.ndarray
) -> np.ndarray:
    """Each candidate's words as bits. Past 63 words on one list, the last bit is shared."""
    sets = np.zeros(len(chosen), np.uint64)
    bits = np.full(len(layout.term_rows), -1, np.int32)
    for document in range(len(lists) - 1):
        used = 0
        for row in range(lists[document], lists[document + 1]):
            for token in range(found.spans.starts[chosen[row]], found.spans.ends[chosen[row]]):
                term = layout.terms.of[token]
                if term >= 0:
                    if bits[term] < 0:
                        bits[term], used = min(used, 63), used + 1
                    sets[row] |= np.uint64(1) << np.uint64(bits[term])
    return sets


class Rivals(NamedTuple):
    """A row a shortlisted candidate."""

    chances: np.ndarray
    hashes: np.ndarray
    acronyms: np.ndarray
    term_sets: np.ndarray
    vectors: np.ndarray


@step
def _are_related(rivals: Rivals, one: int, other: int) -> bool:
    """Every candidate has a word, so one that holds another shares a word with it."""
    overlap = rivals.term_sets[one] & rivals.term_sets[other] != 0
    abbreviated = rivals.acronyms[one] == rivals.hashes[other]
    return overlap | abbreviated | (rivals.acronyms[other] == rivals.hashes[one])


@step
def _compare(row: np.void, rivals: Rivals, one: int, other: int) -> None:
    chance = PERCENT * rivals.chances[other]
    shared = rivals.term_sets[one] & rivals.term_sets[other]
    if shared == rivals.term_sets[one]:
        row["best_longer"] = max(row["best_longer"], chance)
        row["all_longer"] += chance
    elif shared == rivals.term_sets[other]:
        row["best_shorter"] = max(row["best_shorter"], chance)
        row["all_shorter"] += chance
    elif shared:
        row["best_overlapping"] = max(row["best_overlapping"], chance)
        row["all_overlapping"] += chance
    row["better_overlapping"] += shared != 0 and other < one
    if rivals.acronyms[one] == rivals.hashes[other]:
        row["its_acronym"] = chance
    if rivals.acronyms[other] == rivals.hashes[one]:
        row["its_long_form"] = max(row["its_long_form"], chance)


@kernel
def rivalry(rivals: Rivals, lists: np.ndarray, papers: np.ndarray) -> np.ndarray:
    features = np.zeros(len(rivals.chances), RIVALRY)
    centre, related = np.empty((1, VECTOR), np.float32), np.empty(LENGTH, np.int32)
    for document in range(len(lists) - 1):
        first, end = lists[document], lists[document + 1]
        centre[:] = 0
        total = 0.0
        for one in range(first, end):
            sums = add_scaled(
                load(centre, 0, VECTOR), rivals.vectors, one * VECTOR, rivals.chances[one]
            )
            store(centre, 0, sums)
            total += rivals.chances[one]
        _normalise(centre, 0)
        for one in range(first, end):
            row = features[one]
            row["chance"], row["rank"] = PERCENT * rivals.chances[one], one - first
            row["best_chance"], row["all_chances"] = rivals.chances[first], total
            row["like_paper"] = 1 + _dot(rivals.vectors, one, papers, 3 * document)
            row["like_title"] = 1 + _dot(rivals.vectors, one, papers, 3 * document + 1)
            row["like_others"] = 1 + _dot(rivals.vectors, one, papers, 3 * document + 2)
            row["like_rivals"] = 1 + _dot(rivals.vectors, one, centre, 0)
            # Most pairs have nothing in common, which is quicker to find without a branch.
            count = 0
            for other in range(np.uint32(first), np.uint32(end)):
                related[count] = other
                count += (other != one) & _are_related(rivals, one, other)
            for i in range(count):
                _compare(row, rivals, one, related[i])
    return features
