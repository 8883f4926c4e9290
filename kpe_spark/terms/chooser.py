"""Choosing a document's phrases, given the user's lists."""

from collections.abc import Callable

import numpy as np

from kpe_spark.columnar.groups import group_by_document
from kpe_spark.languages.codes import ENGLISH
from kpe_spark.rankers.ranking import Ranking
from kpe_spark.rankers.selection import Chosen, best_phrases, select
from kpe_spark.terms.clues import describe_as_english, describe_clues
from kpe_spark.terms.finder import Finder, in_english
from kpe_spark.terms.index import Matches, find, hash_runs
from kpe_spark.terms.pieces import Cuts, as_tokens, cut, identify, pieces_of_batch
from kpe_spark.terms.scoring import same_spans, score_terms
from kpe_spark.terms.term_list import TermList, TermLists
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.spans import Phrases, Spans, Spelling, spelling_of
from kpe_spark.text.words import MOST_WORDS, WordTable


class Chooser:
    """Serves one language, whose keys are those of the tables that `new_table` makes."""

    def __init__(self, lists: TermLists, new_table: Callable[[], WordTable] = WordTable) -> None:
        self._lists, self._new_table = lists, new_table
        self._table: WordTable | None = None
        self._finders: dict[TermList, Finder] = {}
        self._is_stopped = _stopped_terms(lists.vocabulary, lists.stop_phrases)

    def choose(self, batch: Analysis, ranking: Ranking, top: int, near_duplicates: bool) -> Chosen:
        if not any(self._lists):
            return select(batch, ranking, top, near_duplicates)
        # The table is put back only at the end, since an interrupt may leave it half updated.
        table, self._table = self._table, None
        if table is None or len(table) > MOST_WORDS:
            table = self._new_table()
        chosen = self._choose(batch, ranking, top, near_duplicates, table)
        self._table = table
        return chosen

    def _choose(
        self, batch: Analysis, ranking: Ranking, top: int, near_duplicates: bool, table: WordTable
    ) -> Chosen:
        cuts = cut(batch.text, batch.tokens)
        pieces = english = pieces_of_batch(batch, cuts, table, describe_clues)
        if batch.language != ENGLISH:
            english = pieces_of_batch(batch, cuts, table, describe_as_english)
        documents = cuts.offsets.take(batch.passages.offsets)

        def places_of(listed: TermList) -> Matches:
            if listed not in self._finders:
                self._finders[listed] = Finder(listed, batch.language, self._new_table())
            return self._finders[listed].find(pieces, english, documents)

        stop_phrases, vocabulary = self._lists
        stopped = places_of(stop_phrases).spans if stop_phrases else None
        if not vocabulary:
            assert stopped
            removed = same_spans(ranking.phrases.spans, _whole_tokens(batch, cuts, stopped)) >= 0
            return select(batch, ranking, top, near_duplicates, removed)

        places, wordings = places_of(vocabulary)
        terms = vocabulary.terms.take(wordings)
        given = ~self._is_stopped.take(terms)
        if stopped:
            given &= same_spans(places, stopped) < 0
        if not near_duplicates:
            given &= ~_are_nested(places)
        by_term = group_by_document(_as_hashes(terms), places.offsets)
        scores = score_terms(batch, ranking, _in_tokens(cuts, places), by_term).take(by_term.of)

        # A term is given once, at its first place, and so is a key that two terms share.
        _, firsts, _, offsets = group_by_document(_as_hashes(terms) * given, places.offsets)
        spans = Spans(places.starts.take(firsts), places.ends.take(firsts), offsets)
        hashes = hash_runs(pieces, spans)
        by_key = group_by_document(hashes, offsets)
        repeats_a_key = by_key.first.take(by_key.of) < np.arange(len(firsts))
        scores = np.where(repeats_a_key, -np.inf, scores.take(firsts))
        ranked = Ranking(Phrases(spans, hashes, np.ones(len(firsts), np.int32)), scores)
        best, spans, scores = best_phrases(spelling_of(batch), ranked, top)

        passages = batch.passage_of.take(cuts.token_of.take(spans.starts))
        tokens, spans = as_tokens(batch.tokens, cuts, spans)
        ids = identify(batch.text, tokens.starts, tokens.ends, table)
        spelling = Spelling(batch.text.data, tokens, ids, table.words().keys)
        preferred = vocabulary.wordings.take(terms.take(firsts.take(best)))
        return Chosen(spelling, spans, passages, scores, preferred)


def _stopped_terms(vocabulary: TermList | None, stop_phrases: TermList | None) -> np.ndarray:
    """A preferred term that is a stop phrase takes its synonyms with it."""
    if not (vocabulary and stop_phrases):
        return np.zeros(len(vocabulary.terms) if vocabulary else 0, bool)
    pieces = in_english(vocabulary).pieces
    stopped = find(in_english(stop_phrases).hashed, pieces, pieces.offsets).spans
    return same_spans(Spans(pieces.offsets[:-1], pieces.offsets[1:], pieces.offsets), stopped) >= 0


def _as_hashes(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(np.uint64) + np.uint64(1)


def _in_tokens(cuts: Cuts, spans: Spans) -> Spans:
    starts, lasts = cuts.token_of.take(spans.starts), cuts.token_of.take(spans.ends - 1)
    return Spans(starts, lasts + 1, spans.offsets)


def _whole_tokens(batch: Analysis, cuts: Cuts, spans: Spans) -> Spans:
    """The spans of pieces that leave out no part of a token, as spans of tokens."""
    starts, ends, offsets = _in_tokens(cuts, spans)
    whole = cuts.starts.take(spans.starts) == batch.tokens.starts.take(starts)
    whole &= cuts.ends.take(spans.ends - 1) == batch.tokens.ends.take(ends - 1)
    offsets = np.flatnonzero(whole).searchsorted(offsets).astype(np.int32)
    return Spans(starts[whole], ends[whole], offsets)


def _are_nested(spans: Spans) -> np.ndarray:
    """Whether each span lies within another. They come by start, and then by length."""
    nested = np.zeros(len(spans.starts), bool)
    nested[:-1] = spans.starts[:-1] == spans.starts[1:]
    nested[1:] |= spans.ends[1:] <= np.maximum.accumulate(spans.ends)[:-1]
    return nested
