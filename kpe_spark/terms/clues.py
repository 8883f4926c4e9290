"""What matching needs to know about a word: a column for the word table.

The hashes are polynomial, so that a run's hash comes from its words' without reading their bytes:
the hash of `ab` is `hash(a) * scale(b) + hash(b)`.
"""

import numpy as np

from kpe_spark.columnar.hashing import hash_bytes
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.strings import Strings
from kpe_spark.text.words import NAME_LIKE, POSSESSIVE, STOP, Words, describe_words

BASE = np.uint64(0x9E3779B97F4A7C15)
SIGN, LETTER, DIGIT = range(3)

# A `closed` key has lost its apostrophes, and the dots after its letters.
CLUES = np.dtype(
    [
        *((name, np.uint64) for name in ("hash", "scale", "closed_hash", "closed_scale")),
        ("spelling", np.uint64),
        *((name, np.uint8) for name in ("first_kind", "last_kind", "closed_last_kind")),
        *((name, bool) for name in ("is_possessive", "is_comma", "is_common", "in_capitals")),
    ],
    align=True,
)

_KINDS = np.full(256, LETTER, np.uint8)
_KINDS[:128] = [LETTER * chr(it).isalpha() + DIGIT * chr(it).isdigit() for it in range(128)]
_DOT, _COMMA, _APOSTROPHE = b".,'"


def describe_clues(words: Words) -> np.ndarray:
    clues = np.zeros(len(words.traits), CLUES)
    _describe(words, clues)
    return clues


def describe_as_english(words: Words) -> np.ndarray:
    """Another language's words under English keys. Its function words stay its own."""
    offsets = words.written.offsets
    written = Strings(words.written.data[offsets[0] : offsets[-1]], offsets - offsets[0])
    english = describe_words(written)
    return describe_clues(english._replace(traits=english.traits | words.traits))


@step
def _in_capitals(words: Words, word: int) -> bool:
    capitals = 0
    for at in range(words.written.offsets[word], words.written.offsets[word + 1]):
        if ord("a") <= words.written.data[at] <= ord("z"):
            return False
        capitals += ord("A") <= words.written.data[at] <= ord("Z")
    return capitals > 1


@kernel
def _describe(words: Words, clues: np.ndarray) -> None:
    keys, lower = words.keys, words.lower
    for word in range(len(clues)):
        clue, start, end = clues[word], keys.offsets[word], keys.offsets[word + 1]
        clue.scale = clue.closed_scale = 1
        for at in range(start, end):
            byte, kind = keys.data[at], _KINDS[keys.data[at]]
            if not (byte == _APOSTROPHE or (byte == _DOT and clue.last_kind == LETTER)):
                clue.closed_hash = clue.closed_hash * BASE + np.uint64(byte)
                clue.closed_scale, clue.closed_last_kind = clue.closed_scale * BASE, kind
            clue.hash = clue.hash * BASE + np.uint64(byte)
            clue.scale, clue.last_kind = clue.scale * BASE, kind
            if at == start:
                clue.first_kind = kind
        alone = keys.data[start] if end - start == 1 else 0
        clue.spelling = hash_bytes(lower.data, lower.offsets[word], lower.offsets[word + 1])
        clue.is_possessive = words.traits[word] & POSSESSIVE != 0 or alone == _APOSTROPHE
        clue.is_comma = alone == _COMMA
        clue.is_common = words.traits[word] & (STOP | NAME_LIKE) != 0
        clue.in_capitals = _in_capitals(words, word)
