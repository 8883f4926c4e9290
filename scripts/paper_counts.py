"""Counts the training papers' keywords for the papers model, with any of the papers left out."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from tallies import paired

from kpe_spark.columnar.groups import group_by_document
from kpe_spark.columnar.growing import Numbering
from kpe_spark.fields import to_passages
from kpe_spark.rankers.papers.layout import TITLE, token_parts
from kpe_spark.rankers.papers.ngrams import find_ngrams, token_stems
from kpe_spark.rankers.papers.statistics import PHRASE_COUNTS, WORD_COUNTS
from kpe_spark.rankers.papers.stems import describe_stems, extend
from kpe_spark.record import RECORD_SCHEMA
from kpe_spark.text.analysis import Analyser, Analysis

Paper = dict[str, Any]

# A phrase that was never a keyword, and any word, must stand in this many papers to be kept.
MIN_PAPERS, MIN_WORD_PAPERS = 4, 2
_analyser = Analyser()


def as_batch(papers: list[Paper], fields: tuple[str, ...]) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist(papers, pa.schema(map(RECORD_SCHEMA.field, fields)))


def analyse(papers: list[Paper], fields: tuple[str, ...]) -> Iterator[tuple[Analysis, np.ndarray]]:
    """Batches, each with its papers' indexes."""
    done = 0
    for passages in to_passages(as_batch(papers, fields), fields):
        size = len(passages.offsets) - 1
        yield _analyser.analyse(passages), np.arange(done, done + size)
        done += size


def _as_they_stand(words: Any) -> np.ndarray:
    return describe_stems(words, stemmed_already=True)


class _Events(NamedTuple):
    """Each event adds one to a column for a hash, and belongs to a paper."""

    hashes: np.ndarray
    papers: np.ndarray


_Columns = dict[str, list[_Events]]


class Gold:
    """Every paper's keywords, as the hashes of their stems."""

    def __init__(self, papers: list[Paper]) -> None:
        owners = np.array([i for i, paper in enumerate(papers) for _ in paper["keywords"]])
        stemmed = np.array([paper["stemmed"] for paper in papers])[owners]
        keywords = [{"text": keyword} for paper in papers for keyword in paper["keywords"]]
        parts, sizes = [], []
        for batch, rows in analyse(keywords, ("text",)):
            sizes.append(np.diff(batch.documents))
            as_they_stand = batch.table.derive(_as_they_stand)[batch.ids]
            parts.append(
                np.where(stemmed[rows].repeat(sizes[-1]), as_they_stand, token_stems(batch))
            )
        stems, sizes = np.concatenate(parts), np.concatenate(sizes)
        ends = sizes.cumsum()
        hashes = np.zeros(len(keywords), np.uint64)
        for place in range(sizes.max()):
            reached = sizes > place
            stem = stems[(ends - sizes + place)[reached]]
            hashes[reached] = extend.py_func(hashes[reached], stem)
        self._pairs = Numbering()
        _, distinct = self._pairs.add(paired(hashes, owners))
        self.hashes, self.owners = hashes[distinct], owners[distinct]

    def has(self, hashes: np.ndarray, papers: np.ndarray) -> np.ndarray:
        return self._pairs.find(paired(hashes, papers)) >= 0


class _Table:
    """Counts by group of papers, so that any groups can be left out of the totals."""

    def __init__(self, columns: _Columns, groups: np.ndarray) -> None:
        numbering, known = Numbering(), []
        cells = []
        for events in columns.values():
            hashes, papers = map(np.concatenate, zip(*events, strict=True))
            usable = hashes != 0
            rows, new = numbering.add(hashes[usable])
            known.append(hashes[usable][new])
            cells.append((rows, groups[papers[usable]]))
        self.hashes, self._cells = np.concatenate(known), cells

    def prune(self, kept: np.ndarray) -> None:
        renumbered = (np.cumsum(kept) - 1).astype(np.int32)
        self._cells = [(renumbered[rows[kept[rows]]], of[kept[rows]]) for rows, of in self._cells]
        self.hashes = self.hashes[kept]

    def totals(self, groups: np.ndarray) -> np.ndarray:
        counts = [
            np.bincount(rows[groups[of]], minlength=len(self.hashes)) for rows, of in self._cells
        ]
        return np.stack(counts, axis=1)


class KeywordCounts:
    def __init__(self, papers: list[Paper], gold: Gold, groups: np.ndarray) -> None:
        self._size = len(papers)
        phrases, words = ({name: [] for name in it.names} for it in (PHRASE_COUNTS, WORD_COUNTS))
        phrases["keywords"].append(_Events(gold.hashes, gold.owners))
        for batch, indexes in analyse(papers, ("title", "abstract")):
            _add_events(batch, indexes.astype(np.int32), gold, phrases, words)
        self._phrases, self._words = _Table(phrases, groups), _Table(words, groups)
        everything = np.ones(groups.max() + 1, bool)
        self._phrases.prune(_worth_keeping(self._phrases.totals(everything)))
        self._words.prune(self._words.totals(everything)[:, 0] >= MIN_WORD_PAPERS)

    def arrays(self, groups: np.ndarray) -> dict[str, np.ndarray]:
        """The tables as they would be if only the papers of the wanted groups had been counted."""
        phrases, words = self._phrases.totals(groups), self._words.totals(groups)
        kept_phrases, kept_words = _worth_keeping(phrases), words[:, 0] >= MIN_WORD_PAPERS
        return {
            "papers": np.array([self._size]),
            "phrases.hashes": self._phrases.hashes[kept_phrases],
            "phrases.counts": phrases[kept_phrases].clip(0, 2**16 - 1).astype(np.uint16),
            "words.hashes": self._words.hashes[kept_words],
            "words.counts": words[kept_words].astype(np.uint32),
        }


def _worth_keeping(phrases: np.ndarray) -> np.ndarray:
    named = dict(zip(PHRASE_COUNTS.names, phrases.T, strict=True))
    return (named["papers"] >= MIN_PAPERS) | (named["keywords"] > 0)


def _note(table: _Columns, events: _Events, **wanted: np.ndarray) -> None:
    for column, rows in wanted.items():
        table[column].append(_Events(events.hashes[rows], events.papers[rows]))


def _add_events(
    batch: Analysis, indexes: np.ndarray, gold: Gold, phrases: _Columns, words: _Columns
) -> None:
    stems = token_stems(batch)
    (starts, ends, offsets), hashes, _ = find_ngrams(batch, stems)
    papers = indexes.repeat(np.diff(offsets))
    gold_places = gold.has(hashes, papers)
    first = group_by_document(hashes, offsets).first
    # Titles come first, so a phrase is in the title if its first place is.
    in_title = first[token_parts(batch)[starts[first]] == TITLE]
    chosen = first[gold_places[first]]
    _note(phrases, _Events(hashes, papers), papers=first, titles=in_title, chosen=chosen)

    opening, closing = (
        np.bincount(edges[gold_places], minlength=len(stems) + 1) for edges in (starts, ends)
    )
    _note(
        words,
        _Events(stems["hash"], indexes.repeat(np.diff(batch.documents))),
        papers=group_by_document(stems["hash"].copy(), batch.documents).first,
        tokens=np.arange(len(stems)),
        inside=(opening - closing).cumsum()[:-1] > 0,
        first=opening[:-1] > 0,
        last=closing[1:] > 0,
        before=opening[1:] > 0,
        after=closing[:-1] > 0,
    )
