"""When two phrases are the same: lower case, NLTK's Porter stems, exact match."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from nltk.stem.porter import PorterStemmer

from kpe_spark.errors import KpeError

_TOKEN = re.compile(r"\w+|\S")
_POSSESSIVE = re.compile(r"'s\b")
_TYPOGRAPHY = str.maketrans("‐‑‒–−’‘", "-----''")
_EDGE_PUNCTUATION = " \t\r\n.,;:\"'“”"
# SemEval gives two wordings of one phrase as "price of anarchi+anarchi price".
_ALTERNATIVES = re.compile(r"[\w -]+ [\w-]+(\+[\w-]+ [\w -]+)+")
# Porter's algorithm leaves no word that it would change again with one of these endings.
_UNSTEMMED_ENDING = re.compile(r"(ing|ies|ation|[^aeiou]y|[cdgkmt]s)$")

_stem = lru_cache(maxsize=1 << 18)(PorterStemmer().stem)


def _tokens(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return _TOKEN.findall(_POSSESSIVE.sub("'", text.lower()))


def _phrase_tokens(phrase: str) -> list[str]:
    tokens = _tokens(phrase.strip(_EDGE_PUNCTUATION).removeprefix("#"))
    return tokens[:-1] if tokens[-1:] == ["'"] else tokens


@lru_cache(maxsize=1 << 16)
def stems(phrase: str) -> str:
    """What is compared: `Agent-based Models` gives `agent - base model`."""
    return " ".join(map(_stem, _phrase_tokens(phrase)))


def stemmed_text(texts: Iterable[str]) -> str:
    """Texts as one string in which ` stems ` can be looked for, but never across two of them."""
    return "\n".join(f" {' '.join(map(_stem, _tokens(text)))} " for text in texts)


class Gold:
    """One document's distinct gold phrases.

    `stemmed` says whether they are stems already, as SemEval's are: a second stemming would turn
    `databas` into `databa`. Left open, a phrase matches both as it stands and stemmed, unless a
    word such as `learning` shows that the document's gold is not stemmed.
    """

    def __init__(self, keywords: Iterable[str | None] | None, stemmed: bool | None = None) -> None:
        if isinstance(keywords, str):
            raise KpeError(f"a document's gold must be a list of phrases, but is {keywords!r}.")
        given = [it for it in (() if keywords is None else keywords) if it]
        if stemmed is None and any(map(_is_plainly_unstemmed, given)):
            stemmed = False
        self.phrases: list[str] = []
        self._index: dict[str, int] = {}
        for phrase in given:
            wordings = phrase.split("+") if _ALTERNATIVES.fullmatch(phrase) else [phrase]
            forms = {form for it in wordings for form in _forms(it, stemmed) if form}
            known = [self._index[form] for form in forms if form in self._index]
            for form in forms:
                self._index.setdefault(form, min(known, default=len(self.phrases)))
            if forms and not known:
                self.phrases.append(wordings[0])

    def __len__(self) -> int:
        return len(self.phrases)

    def __contains__(self, phrase: str) -> bool:
        return stems(phrase) in self._index

    def matches(self, predictions: Iterable[str]) -> list[int | None]:
        """For each distinct prediction, the index of the gold phrase that it is first to find."""
        found: list[int | None] = []
        for form in dict.fromkeys(map(stems, predictions)):
            index = self._index.get(form)
            found.append(None if index is None or index in found else index)
        return found

    def present_in(self, text: str) -> set[int]:
        """The indices of the phrases that stand in a `stemmed_text`."""
        return {index for form, index in self._index.items() if f" {form} " in text}


def _forms(phrase: str, stemmed: bool | None) -> list[str]:
    if stemmed is False:
        return [stems(phrase)]
    as_it_stands = " ".join(_phrase_tokens(phrase))
    return [as_it_stands] if stemmed else [as_it_stands, stems(phrase)]


def _is_plainly_unstemmed(phrase: str) -> bool:
    return any(_UNSTEMMED_ENDING.search(word) and _stem(word) != word for word in _tokens(phrase))
