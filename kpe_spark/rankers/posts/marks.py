"""What the rules around the network go by."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.jit import kernel
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.characters import LOWER, UPPER
from kpe_spark.text.parts_of_speech import PROPER_NOUN, UNTAGGED
from kpe_spark.text.roles import MODIFIER, NOUN, OTHER_WORD
from kpe_spark.text.tokens import IN_HASHTAG, NUMBER, OPENS_SENTENCE, Tokens
from kpe_spark.text.words import STAND_INS

# A NAME has a capital that it owes neither to its sentence nor to a headline.
CONTENT, NUMERAL, HASHTAG, NAME, RUNNING, NOMINAL = 1, 2, 4, 8, 16, 32
# A long number has no key of its own, so it can be part of no phrase.
KEYLESS = 64
_STAND_INS = len(STAND_INS)


class _Words(NamedTuple):
    ids: np.ndarray
    roles: np.ndarray
    tags: np.ndarray
    classes: np.ndarray


def marks_of(batch: Analysis, tails: np.ndarray) -> np.ndarray:
    """Each token's marks. It is RUNNING if it stands before its passage's tail of hashtags."""
    return _marks(
        batch.tokens, _Words(batch.ids, batch.roles, batch.tags, batch.text.classes), tails
    )


@kernel
def _marks(tokens: Tokens, words: _Words, tails: np.ndarray) -> np.ndarray:
    marks = np.empty(len(words.roles), np.uint8)
    for passage, tail in enumerate(tails):
        first, last = np.uint32(tokens.offsets[passage]), np.uint32(tokens.offsets[passage + 1])
        cased = False
        for token in range(first, last):
            small = words.classes[np.uint32(tokens.starts[token])] == LOWER
            cased |= small & (words.tags[token] != UNTAGGED)
        for token in range(first, last):
            capital = words.classes[np.uint32(tokens.starts[token])] == UPPER
            inside = tokens.flags[token] & OPENS_SENTENCE == 0
            named = (words.tags[token] == PROPER_NOUN) | (inside & (words.roles[token] >= MODIFIER))
            marks[token] = (
                CONTENT * (words.roles[token] >= OTHER_WORD)
                + NUMERAL * (tokens.kinds[token] == NUMBER)
                + HASHTAG * (tokens.flags[token] & IN_HASHTAG != 0)
                + NAME * (cased & capital & named)
                + NOMINAL * (words.roles[token] == NOUN)
                + KEYLESS * (words.ids[token] < _STAND_INS)
                + RUNNING * (token < tail)
            )
    return marks
