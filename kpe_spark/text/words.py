"""The word table: whatever depends on a word alone is worked out once, when it is first met."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kpe_spark.columnar import strings
from kpe_spark.columnar.growing import GrowingArray, GrowingStrings, Numbering
from kpe_spark.columnar.hashing import hash_strings, quick_hash
from kpe_spark.columnar.jit import kernel
from kpe_spark.columnar.strings import Strings, copy_bytes
from kpe_spark.text.characters import Text
from kpe_spark.text.keys import lower_case, singular
from kpe_spark.text.stop_words import NAMES_LIKE_STOP_WORDS, STOP_WORDS
from kpe_spark.text.tokens import IN_HASHTAG, NUMBER, Tokens, tokenise

# Archives have no end of new words. At about 600 bytes each, these take 150 MB.
MOST_WORDS = 250_000

# The first entries. EDGE stands beyond a sentence's ends; the others stand for all the long
# numbers, symbols, links and mentions, each at the index of its kind of token.
STAND_INS = ["<edge>", "<unused>", "<number>", "<symbol>", "<link>", "<mention>"]
EDGE = 0
LONGEST_NUMBER = 4

# Traits
STOP, NAME_LIKE, POSSESSIVE, ONE_LETTER, COPULA, TAKES_LABEL = 1, 2, 4, 8, 16, 32
_TRAITS = {
    **dict.fromkeys(STOP_WORDS, STOP),
    **dict.fromkeys(["is", "are", "was", "were"], STOP | COPULA),
    **dict.fromkeys("vitamin hepatitis influenza type phase stage grade".split(), TAKES_LABEL),
    "'s": STOP | POSSESSIVE,
}


class Words(NamedTuple):
    """A row a distinct spelling."""

    written: Strings
    lower: Strings
    keys: Strings
    key_hashes: np.ndarray
    traits: np.ndarray


def describe_words(written: Strings) -> Words:
    lower = lower_case(written)
    keys = singular(lower)
    stop_words, stop_traits, names = _special_words()
    stops = stop_words.find(hash_strings(lower))
    one_letter = strings.lengths(lower) == 1
    traits = np.where(stops >= 0, stop_traits[stops], ONE_LETTER * one_letter).astype(np.uint8)
    traits[names.find(hash_strings(written)) >= 0] = NAME_LIKE
    return Words(written, lower, keys, hash_strings(keys), traits)


@functools.cache
def _special_words() -> tuple[Numbering, np.ndarray, Numbering]:
    stop_words, names = (
        Numbering.of(hash_strings(strings.from_list(list(words))))
        for words in (_TRAITS, NAMES_LIKE_STOP_WORDS)
    )
    return stop_words, np.array(list(_TRAITS.values())), names


class WordTable:
    """Gives each spelling an id. Ids depend on the order of arrival, so results must not."""

    def __init__(self) -> None:
        self._written, self._lower, self._keys = (GrowingStrings() for _ in range(3))
        self._key_hashes = GrowingArray(np.empty(0, np.uint64))
        self._traits = GrowingArray(np.empty(0, np.uint8))
        self._derived: dict[Callable[[Words], np.ndarray], GrowingArray] = {}
        self._stand_ins = hash_strings(strings.from_list(STAND_INS))
        self._numbering = Numbering.of(self._stand_ins)
        self._add(strings.from_list(STAND_INS))

    def __len__(self) -> int:
        return len(self._numbering)

    def words(self, first: int = 0) -> Words:
        return Words(
            self._written.since(first),
            self._lower.since(first),
            self._keys.since(first),
            self._key_hashes.values[first:],
            self._traits.values[first:],
        )

    def tokenise(self, text: Text) -> Tokens:
        return tokenise(text)

    def describe(self, written: Strings) -> Words:
        """By English rules. Another language's table has its own, as it has for `tokenise`."""
        return describe_words(written)

    def identify(self, text: Text, tokens: Tokens) -> np.ndarray:
        """Each token's word id."""
        ids, new = self._numbering.add(_hash_tokens(text, tokens, self._stand_ins))
        if len(new):
            self._add(_spell(text, tokens, new))
        return ids

    def derive(self, describe: Callable[[Words], np.ndarray]) -> np.ndarray:
        """A row for every word id, calling `describe` only on words that it has not seen."""
        column = self._derived.get(describe)
        if column is None:
            rows = describe(self.words())
            column = self._derived[describe] = GrowingArray(rows, MOST_WORDS * 9 // 8)
        elif len(column.values) < len(self):
            column.append(describe(self.words(len(column.values))))
        return column.values

    def derive_at(self, describe: Callable[[Words], np.ndarray], ids: np.ndarray) -> np.ndarray:
        """`derive(describe)[ids]`, but a few ids do not wait for many other new words."""
        described = len(self._derived[describe].values) if describe in self._derived else 0
        if 2 * len(ids) < len(self) - described:
            return describe(self.describe(strings.take(self._written.values, ids)))
        return self.derive(describe).take(ids)

    def _add(self, written: Strings) -> None:
        new = self.describe(written)
        self._written.append(new.written)
        self._lower.append(new.lower)
        self._keys.append(new.keys)
        self._key_hashes.append(new.key_hashes)
        self._traits.append(new.traits)


@kernel
def _hash_tokens(text: Text, tokens: Tokens, stand_ins: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(tokens.starts), np.uint64)
    for token in range(len(hashes)):
        start, end, kind = tokens.starts[token], tokens.ends[token], tokens.kinds[token]
        spelt = end - start <= LONGEST_NUMBER or tokens.flags[token] & IN_HASHTAG
        if kind < NUMBER or (kind == NUMBER and spelt):
            hashes[token] = quick_hash(text.data, start, end)
        else:
            hashes[token] = stand_ins[kind]
    return hashes


@kernel
def _spell(text: Text, tokens: Tokens, chosen: np.ndarray) -> Strings:
    data = np.empty(len(text.data), np.uint8)
    offsets = np.zeros(len(chosen) + 1, np.int32)
    for i, token in enumerate(chosen):
        start, end = tokens.starts[token], tokens.ends[token]
        offsets[i + 1] = copy_bytes(text.data, start, end, data, offsets[i])
    return Strings(data, offsets)
