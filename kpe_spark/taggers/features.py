"""The word features F1 to F9, from Table 5 of the references paper (cited in rankers/tfidf.py).

Each is taken from the fields that are read, so F5 and F7 are 0 without `references`.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
import pyarrow.compute as pc
from pydantic import AfterValidator, BeforeValidator

from kpe_spark.columnar import strings
from kpe_spark.columnar.groups import Groups, group_by_document
from kpe_spark.idf.table import IdfTable
from kpe_spark.options import Options, split_commas
from kpe_spark.rankers.textrank import WINDOW, textrank
from kpe_spark.rankers.tfidf import tfidf
from kpe_spark.rankers.word_graph import graph_terms
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.parts_of_speech import TAGS
from kpe_spark.text.words import Words

_LONGEST_WORD = 20


class Context:
    """Works out a batch's features, each with a value a token."""

    def __init__(self, batch: Analysis, options: Options, idf: IdfTable) -> None:
        self._batch, self._options, self._idf = batch, options, idf

    def part_of_speech(self) -> np.ndarray:
        return self._batch.tag(np.ones(len(self._batch.ids), bool))

    def length(self) -> np.ndarray:
        return self._batch.table.derive(_lengths).take(self._batch.ids) / 10

    def first_occurrence(self) -> np.ndarray:
        documents, sizes = self._batch.documents, np.diff(self._words.offsets)
        before = self._words.first - documents[:-1].repeat(sizes)
        return _spread(self._words, before / np.diff(documents).repeat(sizes))

    def frequency(self) -> np.ndarray:
        return _spread(self._words, np.log2(1 + self._words.counts) / 4)

    def reference_frequency(self) -> np.ndarray:
        return _spread(self._words, np.log2(1 + self._counts_in("references")) / 4)

    def in_title(self) -> np.ndarray:
        return _spread(self._words, self._counts_in("title") > 0)

    def in_references(self) -> np.ndarray:
        return _spread(self._words, self._counts_in("references") > 0)

    def tfidf(self) -> np.ndarray:
        terms = self._batch.terms()
        return _spread(terms, np.log2(1 + tfidf(self._batch, terms, self._idf)) / 2)

    def textrank(self) -> np.ndarray:
        terms = graph_terms(self._batch, self._options)
        scores = textrank(self._batch, terms, self._options.window or WINDOW)
        # Many scores are exactly 1, which is the edge of a bin.
        return _spread(terms, np.log2(1 + scores.round(6)) / 2)

    @cached_property
    def _words(self) -> Groups:
        return group_by_document(self._batch.key_hashes, self._batch.documents)

    def _counts_in(self, field: str) -> np.ndarray:
        there = self._words.of[self._batch.within((field,))]
        return np.bincount(there, minlength=len(self._words.first))


class Feature(NamedTuple):
    """A number of about 0 to 2, with `bins` bins to the unit, or else one of `categories`."""

    values: Callable[[Context], np.ndarray]
    bins: int = 1
    categories: int = 0


FEATURES = {
    "F1": Feature(Context.part_of_speech, categories=len(TAGS)),
    "F2": Feature(Context.length, bins=10),
    "F3": Feature(Context.first_occurrence, bins=10),
    "F4": Feature(Context.frequency, bins=8),
    "F5": Feature(Context.reference_frequency, bins=8),
    "F6": Feature(Context.in_title),
    "F7": Feature(Context.in_references),
    "F8": Feature(Context.tfidf, bins=8),
    "F9": Feature(Context.textrank, bins=8),
}


def _in_order(names: tuple[str, ...]) -> tuple[str, ...]:
    if not set(names) <= FEATURES.keys():
        raise ValueError(f"the features are: {', '.join(FEATURES)}")
    return tuple(name for name in FEATURES if name in names)


FeatureNames = Annotated[tuple[str, ...], BeforeValidator(split_commas), AfterValidator(_in_order)]


def binned(context: Context, name: str) -> np.ndarray:
    feature = FEATURES[name]
    return (feature.values(context) * feature.bins).astype(np.uint64)


def width(names: tuple[str, ...]) -> int:
    return sum(FEATURES[name].categories or 1 for name in names)


def as_vectors(context: Context, names: tuple[str, ...], tokens: int) -> np.ndarray:
    """A row a token, with categories one-hot."""
    vectors, column = np.zeros((tokens, width(names)), np.float32), 0
    for feature in map(FEATURES.__getitem__, names):
        if feature.categories:
            vectors[np.arange(tokens), column + feature.values(context)] = 1
        else:
            vectors[:, column] = feature.values(context)
        column += feature.categories or 1
    return vectors


def _lengths(words: Words) -> np.ndarray:
    return pc.utf8_length(strings.to_arrow(words.keys)).to_numpy().clip(max=_LONGEST_WORD)


def _spread(groups: Groups, values: np.ndarray) -> np.ndarray:
    """Each token's group's value, or 0."""
    return np.append(values, 0.0).take(groups.of)
