"""A mixed block of records, as batches of one language each."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kpe_spark.fields import Block
from kpe_spark.languages.analysers import Analysers
from kpe_spark.languages.codes import ENGLISH, check_language, is_handled, named_language
from kpe_spark.languages.screening import englishness, sample_texts
from kpe_spark.routing import LANG
from kpe_spark.text.analysis import Analysis

# The scores that spare a document the detector. Where doubt means another language, it takes more.
_PLAIN, _PLAIN_AMONG_OTHERS = 1, 8
# With this much English in it, a batch is cheaper to use as it is than to analyse again.
_MOSTLY = 0.8


class Part(NamedTuple):
    """Document `d` of `batch` is row `rows[d]` of its block.

    `strays` are documents of another language. They come again in a later part, if we handle it.
    """

    rows: np.ndarray
    batch: Analysis
    strays: np.ndarray


_NONE = np.empty(0, np.int64)


class Sorter:
    """Unless it `detects`, it takes every document to be in `language`, whatever its `lang`."""

    def __init__(self, language: str | None, detects: bool) -> None:
        self.language = check_language(language) if language is not None else ENGLISH
        self.analysers = Analysers()
        self._detects = detects

    def parts(self, block: Block, rows: np.ndarray, unhandled: Counter[str]) -> Iterator[Part]:
        """Use each part before asking for the next. Rows in no part are added to `unhandled`."""
        waiting: dict[str | None, list[np.ndarray]] = defaultdict(list)
        for language, named in self._by_lang(block.records, rows):
            waiting[language].append(named)
        if None in waiting:
            for some, passages in block.passages(np.sort(np.concatenate(waiting.pop(None)))):
                batch = self.analysers.analyse(passages, ENGLISH)
                others = self._others(batch)
                strays = np.concatenate([_NONE, *others.values()]) if others else _NONE
                if len(strays) <= (1 - _MOSTLY) * len(some):
                    yield Part(some, batch, strays)
                else:
                    waiting[ENGLISH].append(np.delete(some, strays))
                for language, documents in others.items():
                    waiting[language].append(some.take(documents))
        for language, groups in waiting.items():
            assert language
            chosen = np.sort(np.concatenate(groups)) if len(groups) > 1 else groups[0]
            if not is_handled(language):
                unhandled[language] += len(chosen)
                continue
            for some, passages in block.passages(chosen):
                yield Part(some, self.analysers.analyse(passages, language), _NONE)

    def _by_lang(
        self, records: pa.RecordBatch, rows: np.ndarray
    ) -> Iterator[tuple[str | None, np.ndarray]]:
        if not self._detects:
            yield self.language, rows
        elif LANG not in records.schema.names or pa.types.is_nested(records[LANG].type):
            yield None, rows
        else:
            spellings = records[LANG].cast(pa.string()).dictionary_encode(null_encoding="encode")
            spelt = spellings.indices.to_numpy().take(rows)
            for index, written in enumerate(spellings.dictionary.to_pylist()):
                if len(named := rows[spelt == index]):
                    yield named_language(written), named

    def _others(self, batch: Analysis) -> dict[str, list[int]]:
        """The documents that are not English, by language."""
        scores, samples = englishness(batch)
        least = _PLAIN if self.language == ENGLISH else _PLAIN_AMONG_OTHERS
        doubted = (scores < least).nonzero()[0]
        others: dict[str, list[int]] = {}
        if len(doubted):
            from kpe_spark.languages.detection import detect

            texts = sample_texts(batch, samples, doubted)
            for document, text in zip(doubted.tolist(), texts, strict=True):
                if (language := detect(text) or self.language) != ENGLISH:
                    others.setdefault(language, []).append(document)
        return others
