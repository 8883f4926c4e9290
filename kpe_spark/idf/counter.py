"""Counts the documents that hold each word and candidate phrase, within one partition."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kpe_spark.columnar import strings
from kpe_spark.columnar.groups import group_by_document
from kpe_spark.columnar.growing import GrowingArray, GrowingStrings, Numbering
from kpe_spark.fields import field_names, to_passages
from kpe_spark.text.analysis import Analyser, Analysis
from kpe_spark.text.candidates import noun_phrases
from kpe_spark.text.spans import Spans, spell, spelling_of
from kpe_spark.text.tokens import WORD

_MOST_KEYS = 2_000_000


class DocumentCounter:
    """Add batches, and drain the counts whenever it is `full`. `documents` is never reset."""

    def __init__(
        self, fields: Sequence[str] | None = None, phrases: bool = True, sub_spans: int = 0
    ) -> None:
        self.documents = 0
        self._fields = field_names(fields)
        self._phrases = phrases
        self._sub_spans = sub_spans
        self._analyser = Analyser()
        self._empty()

    @property
    def full(self) -> bool:
        return len(self._numbering) >= _MOST_KEYS

    def add(self, records: pa.RecordBatch) -> None:
        """Count records that are all in English."""
        self.documents += len(records)
        for passages in to_passages(records, self._fields):
            self.count(self._analyser.analyse(passages))

    def count(self, batch: Analysis, but: Sequence[int] | np.ndarray = ()) -> None:
        """Count a batch in any language, less the documents `but`. `documents` is left alone."""
        wanted = np.ones(len(batch.documents) - 1, bool)
        wanted[np.array(but, np.int64)] = False
        words = (batch.tokens.kinds == WORD) & wanted.repeat(np.diff(batch.documents))
        hashes = batch.key_hashes * words
        firsts = group_by_document(hashes, batch.documents).first
        self._count(batch, hashes.take(firsts), firsts, firsts + 1)
        if self._phrases:
            (starts, ends, offsets), hashes, _ = noun_phrases(batch, self._sub_spans)
            several = (ends - starts > 1) & wanted.repeat(np.diff(offsets))
            self._count(batch, hashes[several], starts[several], ends[several])

    def drain(self) -> pa.RecordBatch:
        keys, counts = strings.to_arrow(self._keys.values), self._counts.values
        self._empty()
        return pa.record_batch({"key": keys, "documents": counts})

    def _empty(self) -> None:
        self._numbering = Numbering()
        self._keys = GrowingStrings()
        self._counts = GrowingArray(np.empty(0, np.int64))

    def _count(
        self, batch: Analysis, hashes: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> None:
        numbers, new = self._numbering.add(hashes)
        unmet = Spans(starts[new], ends[new], np.array([0, len(new)], np.int32))
        self._keys.append(spell(spelling_of(batch), unmet, True))
        self._counts.append(np.zeros(len(new), np.int64))
        np.add.at(self._counts.values, numbers, 1)
