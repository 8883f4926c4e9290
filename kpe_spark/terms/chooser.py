"""Choosing a document's phrases, given the user's lists."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from kpe_spark.columnar import strings
from kpe_spark.columnar.groups import group_by_document
from kpe_spark.rankers.ranking import Ranking
from kpe_spark.rankers.selection import Chosen, best_phrases, select
from kpe_spark.terms.index import Index, Matches, build_index, find
from kpe_spark.terms.pieces import Pieces, as_tokens, pieces_of
from kpe_spark.terms.scoring import same_spans, score_terms
from kpe_spark.terms.term_list import TermList, TermLists
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.characters import classify
from kpe_spark.text.spans import Phrases, Spans, Spelling, hash_keys
from kpe_spark.text.tokens import tokenise
from kpe_spark.text.words import MOST_WORDS, WordTable


class Chooser:
    """Serves one language, whose keys are those of the tables that `new_table` makes."""

    def __init__(self, lists: TermLists, new_table: Callable[[], WordTable] = WordTable) -> None:
        self._new_table = new_table
        self._table: WordTable | None = None
        self._stop_phrases: Index | None = None
        self._vocabulary: _Vocabulary | None = None
        if lists.stop_phrases:
            pieces = _pieces_of_list(lists.stop_phrases, new_table())
            self._stop_phrases = build_index(pieces, lists.stop_phrases.terms)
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
        pieces = pieces_of(batch.text, batch.tokens, table)
        documents = pieces.tokens.offsets.take(batch.passages.offsets)
        stopped = find(self._stop_phrases, pieces, documents).spans if self._stop_phrases else None
        if self._vocabulary is None:
            assert stopped
            places = _in_tokens(pieces, _part(stopped, _are_whole_tokens(batch, pieces, stopped)))
            removed = same_spans(ranking.phrases.spans, places) >= 0
            return select(batch, ranking, top, near_duplicates, removed)

        matches = find(self._vocabulary.index, pieces, documents)
        terms = self._vocabulary.terms.take(matches.wordings)
        given = ~self._vocabulary.is_stopped.take(terms)
        if stopped:
            given &= same_spans(matches.spans, stopped) < 0
        if not near_duplicates:
            given &= ~_are_nested(matches.spans)
        hashes = terms.astype(np.uint64) + np.uint64(1)
        every = group_by_document(hashes, matches.spans.offsets)
        scores = score_terms(batch, ranking, _in_tokens(pieces, matches.spans), every)

        shown = group_by_document(hashes * given, matches.spans.offsets)
        starts, ends = matches.spans.starts.take(shown.first), matches.spans.ends.take(shown.first)
        tokens, spans = as_tokens(batch.tokens, pieces, Spans(starts, ends, shown.offsets))
        ids = table.identify(batch.text, tokens)
        spelling = Spelling(batch.text.data, tokens, ids, table.words().keys)
        scores = scores.take(every.of.take(shown.first))
        best, spans, scores = best_phrases(spelling, _distinct_keys(spelling, spans, scores), top)
        passages = batch.passage_of.take(pieces.token_of.take(starts.take(best)))
        preferred = self._vocabulary.wordings.take(terms.take(shown.first.take(best)))
        return Chosen(spelling, spans, passages, scores, preferred)


class _Vocabulary:
    def __init__(self, listed: TermList, table: WordTable, stop_phrases: Index | None) -> None:
        self.wordings: pa.StringArray = listed.wordings
        self.terms = listed.terms
        pieces = _pieces_of_list(listed, table)
        self.index = build_index(pieces, listed.terms)
        # A preferred term that is a stop phrase takes its synonyms with it.
        self.is_stopped = np.zeros(len(listed.terms), bool)
        if stop_phrases:
            offsets = pieces.tokens.offsets
            found: Matches = find(stop_phrases, pieces, offsets)
            whole = Spans(offsets[:-1], offsets[1:], offsets)
            self.is_stopped = same_spans(whole, found.spans) >= 0


def _pieces_of_list(listed: TermList, table: WordTable) -> Pieces:
    text = classify(strings.from_arrow(listed.wordings))
    return pieces_of(text, tokenise(text), table)


def _part(spans: Spans, kept: np.ndarray) -> Spans:
    offsets = np.flatnonzero(kept).searchsorted(spans.offsets).astype(np.int32)
    return Spans(spans.starts[kept], spans.ends[kept], offsets)


def _in_tokens(pieces: Pieces, spans: Spans) -> Spans:
    starts, lasts = pieces.token_of.take(spans.starts), pieces.token_of.take(spans.ends - 1)
    return Spans(starts, lasts + 1, spans.offsets)


def _are_whole_tokens(batch: Analysis, pieces: Pieces, spans: Spans) -> np.ndarray:
    starts, ends, _ = _in_tokens(pieces, spans)
    opens = pieces.tokens.starts.take(spans.starts) == batch.tokens.starts.take(starts)
    return opens & (pieces.tokens.ends.take(spans.ends - 1) == batch.tokens.ends.take(ends - 1))


def _are_nested(spans: Spans) -> np.ndarray:
    """Whether each span lies within another. They come by start, and then by length."""
    nested = np.zeros(len(spans.starts), bool)
    nested[:-1] = spans.starts[:-1] == spans.starts[1:]
    nested[1:] |= spans.ends[1:] <= np.maximum.accumulate(spans.ends)[:-1]
    return nested


def _distinct_keys(spelling: Spelling, spans: Spans, scores: np.ndarray) -> Ranking:
    """A key is given once a document, even where two terms share it."""
    hashes = hash_keys(spelling, spans)
    firsts = group_by_document(hashes, spans.offsets).first
    kept = np.full(len(scores), -np.inf)
    kept[firsts] = scores.take(firsts)
    return Ranking(Phrases(spans, hashes, np.ones(len(scores), np.int32)), kept)
