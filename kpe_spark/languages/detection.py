"""A text's language, by CLD2. On a short text, its answer is checked against the words."""

import math
import re
from collections import Counter
from itertools import chain, repeat

import pycld2

from kpe_spark.languages.codes import ENGLISH, named_language
from kpe_spark.languages.grammar import grammars, languages_of_words, word_frequencies
from kpe_spark.text.stop_words import STOP_WORDS

_FEWEST_WORDS, _FEWEST_UNSPACED_LETTERS = 3, 5
# CLD2 is to be trusted on a text of this many words, and seldom names a rare language rightly
# on one of fewer than that many.
_LONG_TEXT, _FEWEST_FOR_RARE = 40, 6
_UNKNOWN_WORD = 2e-8
# In powers of ten: how much likelier than English a language must make the words.
_MARGIN = 3.0
_KNOWN_SHARE, _KNOWN_SHARE_TO_OVERRULE = 0.6, 0.85

_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u9fff\uac00-\ud7a3]")
_NOT_LATIN = re.compile("[\u0370-\u1dff\u2c00-\ud7ff]")
# Control characters and non-characters, which CLD2 refuses.
_REFUSED = re.compile("[\x00-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff\U0001fffe-\U0010ffff]")
_APOSTROPHE = re.compile("['\u2019]")


def detect(text: str) -> str | None:
    """The language's code, or None if the text is very short or leaves it in doubt."""
    text = _REFUSED.sub(" ", text)
    words = _APOSTROPHE.sub(" ", text.lower()).split()
    is_latin = text.isascii() or 3 * len(_NOT_LATIN.findall(text)) < len(text)
    if len(words) < _FEWEST_WORDS and len(_UNSPACED.findall(text)) < _FEWEST_UNSPACED_LETTERS:
        return None
    sure = _ask(text, best_effort=False)
    if sure and len(words) >= _LONG_TEXT:
        return sure
    if is_latin:
        return _checked(sure, text, words)
    # Whatever this is, it is not English, and an unsure answer is better than that one.
    sure = sure or _ask(text, best_effort=True)
    return (sure and not _has_list(sure) and _checked(sure, text, words)) or sure


def _ask(text: str, best_effort: bool) -> str | None:
    is_reliable, _, found = pycld2.detect(text, isPlainText=True, bestEffort=best_effort)
    return named_language(found[0][1]) if is_reliable else None


def _checked(sure: str | None, text: str, words: list[str]) -> str | None:
    """CLD2 takes Spanish about Santiago for Galician, and much English slang for Scots."""
    owners = languages_of_words()
    votes = Counter(chain.from_iterable(owners.get(word, ()) for word in set(words) - STOP_WORDS))
    most = max(votes.values(), default=0)
    if sure and (votes[sure] >= max(most, 3) or (sure == ENGLISH and most < 2)):
        return sure
    guess = sure or _ask(text, best_effort=True)
    candidates = {code for code, count in votes.items() if count == most > 1}
    is_rare = sure is not None and not _has_list(sure)
    if guess and _has_list(guess):
        candidates.add(guess)
    if candidates - {ENGLISH}:
        best = max(sorted(candidates), key=lambda code: _likelihood(code, words))
        known = sum(word in word_frequencies(best) for word in words) / len(words)
        needed = _KNOWN_SHARE_TO_OVERRULE if is_rare else 0 if best == sure else _KNOWN_SHARE
        if known >= needed and _likelihood(best, words) > _likelihood(ENGLISH, words) + _MARGIN:
            return best
    if is_rare and len(set(words)) >= _FEWEST_FOR_RARE:
        english = sum(word in word_frequencies(ENGLISH) for word in words) / len(words)
        return sure if english < _KNOWN_SHARE_TO_OVERRULE - 0.1 else None
    return ENGLISH if sure == ENGLISH else None


def _has_list(code: str) -> bool:
    return code == ENGLISH or code in grammars()


def _likelihood(code: str, words: list[str]) -> float:
    return sum(map(math.log10, map(word_frequencies(code).get, words, repeat(_UNKNOWN_WORD))))
