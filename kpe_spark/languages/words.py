"""The word table of one language, which also knows where that language's words part."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.columnar.strings import Strings
from kpe_spark.languages.morphology import Morphology, morphology
from kpe_spark.languages.segmenters import segment
from kpe_spark.text.characters import Text
from kpe_spark.text.tokens import (
    IN_HASHTAG,
    LONGEST_WORD,
    OPENS_SENTENCE,
    SYMBOL,
    WORD,
    Tokens,
    tokenise,
)
from kpe_spark.text.words import STOP, Words, WordTable

UNDECIDED = 255


class Split(NamedTuple):
    """`roles` are a segmenter's, and UNDECIDED for the tokens that it did not make."""

    tokens: Tokens
    roles: np.ndarray


class Columns(NamedTuple):
    """What the table can derive for each word."""

    morphology: Morphology

    def cuts(self, words: Words) -> np.ndarray:
        """The byte at which to cut each word, or 0."""
        written, cut = strings.to_list(words.written), self.morphology.cut
        return np.array([len(word[: cut(word)].encode()) for word in written], np.int32)

    def marks(self, words: Words) -> np.ndarray:
        return np.array(list(map(self.morphology.marks, strings.to_list(words.lower))), np.uint16)

    def stem_hashes(self, words: Words) -> np.ndarray:
        return hash_strings(strings.from_list(self.morphology.stems(strings.to_list(words.keys))))


class LanguageTable(WordTable):
    def __init__(self, code: str) -> None:
        self.morphology = morphology(code)
        self.columns = Columns(self.morphology)
        super().__init__()

    def clear(self) -> None:
        super().__init__()

    def describe(self, written: Strings) -> Words:
        folded = list(map(self.morphology.fold, strings.to_list(written)))
        keys = strings.from_list(list(map(self.morphology.key, folded)))
        traits = np.array([STOP * self.morphology.is_function_word(it) for it in folded], np.uint8)
        return Words(written, strings.from_list(folded), keys, hash_strings(keys), traits)

    def tokenise(self, text: Text) -> Tokens:
        return self.split(text).tokens

    def split(self, text: Text) -> Split:
        tokens, grammar = tokenise(text), self.morphology.grammar
        if grammar.segmenter:
            return _with_segments(text, tokens, segment(text, grammar.segmenter))
        if grammar.elisions or grammar.particles or grammar.has_apostrophe_suffixes:
            ids = self.identify(text, tokens)
            tokens = _cut(tokens, self.derive(self.columns.cuts).take(ids))
        return Split(tokens, np.full(len(tokens.starts), UNDECIDED, np.uint8))


def _cut(tokens: Tokens, cuts: np.ndarray) -> Tokens:
    """A hashtag's words are spelt with spaces between them, so they stay whole."""
    cut = np.flatnonzero((cuts > 0) & (tokens.kinds == WORD) & (tokens.flags & IN_HASHTAG == 0))
    places = tokens.starts.take(cut) + cuts.take(cut)
    return Tokens(
        np.insert(tokens.starts, cut + 1, places),
        np.insert(tokens.ends, cut, places),
        np.insert(tokens.kinds, cut + 1, WORD),
        np.insert(tokens.flags, cut + 1, 0),
        (tokens.offsets + cut.searchsorted(tokens.offsets)).astype(np.int32),
    )


def _with_segments(text: Text, tokens: Tokens, segments: np.ndarray) -> Split:
    """The tokeniser takes a run of kana and Han for one symbol. Put its words in its place."""
    holders = tokens.starts.searchsorted(segments[:, 0], "right") - 1
    usable = (tokens.kinds.take(holders) == SYMBOL) & (np.diff(segments)[:, 0] <= LONGEST_WORD)
    holders, (starts, ends, roles) = holders[usable], segments[usable].T
    kept = np.ones(len(tokens.starts), bool)
    kept[holders] = False
    opens = (np.diff(holders, prepend=-1) > 0) * (tokens.flags.take(holders) & OPENS_SENTENCE)
    order = np.concatenate([tokens.starts[kept], starts]).argsort()

    def merged(own: np.ndarray, added: np.ndarray | int) -> np.ndarray:
        return np.concatenate([own[kept], np.full(len(starts), added, own.dtype)]).take(order)

    every_start = merged(tokens.starts, starts)
    joined = Tokens(
        every_start,
        merged(tokens.ends, ends),
        merged(tokens.kinds, WORD),
        merged(tokens.flags, opens),
        every_start.searchsorted(text.starts).astype(np.int32),
    )
    return Split(joined, merged(np.full(len(kept), UNDECIDED, np.uint8), roles))
