"""Finding a list's wordings in a batch of any language.

One index, under English keys, serves every language. Each of the others adds an index of its own
wordings, under its own keys. A long list indexed whole for each would fill a worker's memory.
"""

from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.columnar import strings
from kpe_spark.languages.codes import ENGLISH
from kpe_spark.languages.grammar import word_frequencies
from kpe_spark.terms.index import Index, Matches, build_index, find
from kpe_spark.terms.pieces import Pieces, pieces_of_list
from kpe_spark.terms.term_list import TermList
from kpe_spark.text.spans import Spans
from kpe_spark.text.words import WordTable

# Of a list up to this long, every wording counts as every language's own.
SHORT_LIST = 10_000
_COMMONER = 3
_ALPHABET_WORDS = 2000


class Indexed(NamedTuple):
    pieces: Pieces
    words: pa.StringArray  # in lower case, by id
    hashed: Index


_IN_ENGLISH: WeakKeyDictionary[TermList, Indexed] = WeakKeyDictionary()


def in_english(listed: TermList) -> Indexed:
    if listed not in _IN_ENGLISH:
        _IN_ENGLISH[listed] = _indexed(listed.wordings, listed.terms, WordTable())
    return _IN_ENGLISH[listed]


class Finder:
    def __init__(self, listed: TermList, language: str, table: WordTable) -> None:
        """`table` is an empty one of the language."""
        english = in_english(listed)
        self._english, self._own = english.hashed, None
        if language != ENGLISH:
            self._rows = _own_wordings(english, language)
            if len(self._rows):
                wordings, terms = listed.wordings.take(self._rows), listed.terms.take(self._rows)
                self._own = _indexed(wordings, terms, table).hashed

    def find(self, own: Pieces, english: Pieces, documents: np.ndarray) -> Matches:
        """Takes the same pieces under the language's keys and under English ones."""
        found = find(self._english, english, documents)
        if not self._own:
            return found
        spans, wordings = find(self._own, own, documents)
        starts, ends, wordings = (
            np.concatenate(pair)
            for pair in zip(
                (*spans[:2], self._rows.take(wordings)),
                (*found.spans[:2], found.wordings),
                strict=True,
            )
        )
        _, kept = np.unique(starts.astype(np.int64) << 32 | ends, return_index=True)
        offsets = starts.take(kept).searchsorted(documents).astype(np.int32)
        return Matches(Spans(starts.take(kept), ends.take(kept), offsets), wordings.take(kept))


def _indexed(wordings: pa.StringArray, terms: np.ndarray, table: WordTable) -> Indexed:
    pieces = pieces_of_list(wordings, table)
    # A text may cut a wording at any byte, and add a possessive at each cut.
    longest = 2 * pc.max(pc.binary_length(wordings)).as_py()
    words = strings.to_arrow(table.words().lower)
    return Indexed(pieces, words, build_index(pieces, terms, longest))


def _own_wordings(english: Indexed, language: str) -> np.ndarray:
    """Those with a word that is much commoner in the language, or has one of its own letters."""
    offsets = english.pieces.offsets
    if len(offsets) - 1 <= SHORT_LIST:
        return np.arange(len(offsets) - 1, dtype=np.int32)
    own, usual = map(word_frequencies, (language, ENGLISH))
    letters = {it for word in islice(own, _ALPHABET_WORDS) for it in word if it.isalpha()}
    letters = {it for it in letters if not it.isascii()}
    is_own = np.array(
        [
            (len(word) > 2 and word in own and own[word] > _COMMONER * usual.get(word, 1e-6))
            or not (word.isascii() or letters.isdisjoint(word))
            for word in english.words.to_pylist()
        ]
    )
    places = np.flatnonzero(is_own.take(english.pieces.ids))
    return np.unique(offsets.searchsorted(places, "right") - 1).astype(np.int32)
