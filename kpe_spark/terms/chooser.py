"""Choosing a document's phrases, given the user's lists."""

from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from kpe_spark.columnar.groups import group_by_document
from kpe_spark.rankers.ranking import Ranking
from kpe_spark.rankers.selection import Chosen, best_phrases, select
from kpe_spark.terms.index import Index, build_index, find
from kpe_spark.terms.pieces import (
    Cuts,
    Pieces,
    as_tokens,
    identify,
    pieces_of_batch,
    pieces_of_list,
)
from kpe_spark.terms.scoring import same_spans, score_terms
from kpe_spark.terms.term_list import TermList, TermLists
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.spans import Phrases, Spans, Spelling, spelling_of
from kpe_spark.text.words import MOST_WORDS, WordTable


class Chooser:
    """Serves one language, whose keys are those of the tables that `new_table` makes."""

    def __init__(self, lists: TermLists, new_table: Callable[[], WordTable] = WordTable) -> None:
        self._new_table = new_table
        self._table: WordTable | None = None
        self._stop_phrases: Index | None = None
        self._vocabulary: _Vocabulary | None = None
        if lists.stop_phrases:
            _, self._stop_phrases = _indexed(lists.stop_phrases, new_table())
        if lists.vocabulary:
            self._vocabulary = _Vocabulary(lists.vocabulary, new_table(), self._stop_phrases)

    def choose(self, batch: Analysis, ranking: Ranking, top: int, near_duplicates: bool) -> Chosen:
        if self._stop_phrases is None and self._vocabulary is None:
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
        pieces, cuts = pieces_of_batch(batch, table)
        documents = pieces.offsets.take(batch.passages.offsets)
        stopped = find(self._stop_phrases, pieces, documents).spans if self._stop_phrases else None
        if self._vocabulary is None:
            assert stopped
            removed = same_spans(ranking.phrases.spans, _whole_tokens(batch, cuts, stopped)) >= 0
            return select(batch, ranking, top, near_duplicates, removed)

        places, wordings, rivals = find(self._vocabulary.index, pieces, documents)
        terms = self._vocabulary.listed.terms.take(wordings)
        given = ~self._vocabulary.is_stopped.take(terms)
        if stopped:
            given &= same_spans(places, stopped) < 0
        if not near_duplicates:
            given &= ~_are_nested(places)
        by_term = group_by_document(_as_hashes(terms), places.offsets)
        scores = score_terms(batch, ranking, _in_tokens(cuts, places), by_term).take(by_term.of)

        # A term is given once, at its first place, and so is a key that two terms share.
        _, firsts, _, offsets = group_by_document(_as_hashes(terms) * given, places.offsets)
        _, kept, counts, offsets = group_by_document(_as_hashes(rivals.take(firsts)), offsets)
        firsts = firsts.take(kept)
        spans = Spans(places.starts.take(firsts), places.ends.take(firsts), offsets)
        ranked = Ranking(Phrases(spans, _as_hashes(kept), counts), scores.take(firsts))
        best, spans, scores = best_phrases(spelling_of(batch), ranked, top)

        passages = batch.passage_of.take(cuts.token_of.take(spans.starts))
        tokens, spans = as_tokens(batch.tokens, cuts, spans)
        ids = identify(batch.text, tokens.starts, tokens.ends, table)
        spelling = Spelling(batch.text.data, tokens, ids, table.words().keys)
        preferred = self._vocabulary.listed.wordings.take(terms.take(firsts.take(best)))
        return Chosen(spelling, spans, passages, scores, preferred)


class _Vocabulary:
    def __init__(self, listed: TermList, table: WordTable, stop_phrases: Index | None) -> None:
        self.listed = listed
        pieces, self.index = _indexed(listed, table)
        # A preferred term that is a stop phrase takes its synonyms with it.
        self.is_stopped = np.zeros(len(listed.terms), bool)
        if stop_phrases:
            whole = Spans(pieces.offsets[:-1], pieces.offsets[1:], pieces.offsets)
            stopped = find(stop_phrases, pieces, pieces.offsets).spans
            self.is_stopped = same_spans(whole, stopped) >= 0


def _indexed(listed: TermList, table: WordTable) -> tuple[Pieces, Index]:
    pieces = pieces_of_list(listed.wordings, table)
    # A text may cut a wording at any byte, and add a possessive at each cut.
    longest = 2 * pc.max(pc.binary_length(listed.wordings)).as_py()
    return pieces, build_index(pieces, listed.terms, longest)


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
