"""The word table: whatever depends on a word alone is worked out once, when it is first met."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kpe_spark.columnar import strings
from kpe_spark.columnar.growing import GrowingArray, GrowingStrings, Numbering
from kpe_spark.columnar.hashing import hash_bytes, hash_strings
from kpe_spark.columnar.jit import kernel
from kpe_spark.columnar.strings import Strings, copy_bytes
from kpe_spark.text.characters import Text
from kpe_spark.text.keys import lower_case, singular
from kpe_spark.text.stop_words import NAMES_LIKE_STOP_WORDS, STOP_WORDS
from kpe_spark.text.tokens import IN_HASHTAG, NUMBER, Tokens

# The first entries. EDGE stands beyond a sentence's ends; the others stand for all the long
# numbers, symbols, links and mentions, each at the index of its kind of token.
STAND_INS = ["<edge>", "<unused>", "<number>", "<symbol>", "<link>", "<mention>"]
EDGE = 0
LONGEST_NUMBER = 4

# Traits
STOP, NAME_LIKE, POSSESSIVE, ONE_LETTER = 1, 2, 4, 8
_TRAITS = {**dict.fromkeys(STOP_WORDS, STOP), "'s": STOP | POSSESSIVE}


class Words(NamedTuple):
    """A row a distinct spelling."""

    keys: Strings
    key_hashes: np.ndarray
    traits: np.ndarray


class Spellings(NamedTuple):
    """Some words as written, in lower case, and as the hashes of their keys."""

    written: list[str]
    lower: list[str]
    key_hashes: np.ndarray


class WordTable:
    """Gives each spelling an id. Ids depend on the order of arrival, so results must not."""

    def __init__(self) -> None:
        self._numbering = Numbering()
        self._written: list[str] = []
        self._lower: list[str] = []
        self._keys = GrowingStrings()
        self._key_hashes = GrowingArray(np.empty(0, np.uint64))
        self._traits = GrowingArray(np.empty(0, np.uint8))
        self._derived: dict[Callable[[Spellings], np.ndarray], GrowingArray] = {}
        self._stand_ins = hash_strings(strings.from_list(STAND_INS))
        self._numbering.add(self._stand_ins)
        self._add(STAND_INS)

    def __len__(self) -> int:
        return len(self._written)

    @property
    def words(self) -> Words:
        return Words(self._keys.values, self._key_hashes.values, self._traits.values)

    def identify(self, text: Text, tokens: Tokens) -> np.ndarray:
        """Each token's word id."""
        ids, new = self._numbering.add(_hash_tokens(text, tokens, self._stand_ins))
        if len(new):
            self._add(strings.to_list(strings.to_arrow(_spell(text, tokens, new))))
        return ids

    def derive(self, describe: Callable[[Spellings], np.ndarray]) -> np.ndarray:
        """A row for every word id, calling `describe` only on words that it has not seen."""
        known = self._derived.get(describe)
        done = len(known.values) if known else 0
        if done < len(self):
            rows = describe(
                Spellings(self._written[done:], self._lower[done:], self._key_hashes.values[done:])
            )
            if known:
                known.append(rows)
            else:
                self._derived[describe] = GrowingArray(rows)
        return self._derived[describe].values

    def _add(self, written: list[str]) -> None:
        lower = list(map(lower_case, written))
        keys = strings.from_list(list(map(singular, lower)))
        traits = [
            NAME_LIKE
            if word in NAMES_LIKE_STOP_WORDS
            else _TRAITS.get(lowered, ONE_LETTER * (len(lowered) == 1))
            for word, lowered in zip(written, lower, strict=True)
        ]
        self._written += written
        self._lower += lower
        self._keys.append(keys)
        self._key_hashes.append(hash_strings(keys))
        self._traits.append(np.array(traits, np.uint8))


@kernel
def _hash_tokens(text: Text, tokens: Tokens, stand_ins: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(tokens.starts), np.uint64)
    for token in range(len(hashes)):
        start, end, kind = tokens.starts[token], tokens.ends[token], tokens.kinds[token]
        spelt = end - start <= LONGEST_NUMBER or tokens.flags[token] & IN_HASHTAG
        if kind < NUMBER or (kind == NUMBER and spelt):
            hashes[token] = hash_bytes(text.data, start, end)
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
