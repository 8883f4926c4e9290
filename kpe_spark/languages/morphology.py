"""What a word of one language is, from its grammar, its Snowball stemmer and wordfreq's list."""

import functools
import re
import unicodedata
from collections.abc import Iterator

import langcodes
import Stemmer
from wordfreq.preprocess import preprocess_text

from kpe_spark.languages import marks
from kpe_spark.languages.grammar import grammars, without_accents, word_frequencies
from kpe_spark.text.keys import PLAIN_SIGNS
from kpe_spark.text.stop_words import STOP_WORDS

# Posts in any language have these.
_BORROWED = """
    rt via vía vs ft amp http https htt www lol omg haha hahaha ok
    the and of for from that this with you your n't
"""
_DRAWL = re.compile(r"([^\W\d])\1\1|^\w[._]\w$")  # siiii, u.u
_APOSTROPHE = re.compile("['\u2019\u02bc]")
_ARABIC_LETTER = re.compile(".[\u0640\u064b-\u065f\u0670]*")

# A form that is this much rarer than a word is taken for another word: Carlos is not "carlo".
_RARER_BASE = 12
_RARE = 1e-5
_LONGEST_INFLECTION = 4
# How common the forms that prove a verb must be, beside the word itself.
_PROOF, _NOUN_LIKE_PROOF, _WEAK_PROOF = 0.03, 0.8, 0.2


class Morphology:
    """Every method but `fold` and `cut` takes a folded word."""

    def __init__(self, code: str) -> None:
        self.code, self.grammar = code, grammars()[code]
        grammar = self.grammar
        self._language = langcodes.Language.get(code)
        self._folds = PLAIN_SIGNS | str.maketrans(grammar.folds)
        self._frequencies = word_frequencies(code)
        if grammar.folds:
            rarest_first = reversed(self._frequencies.items())
            self._frequencies = {word.translate(self._folds): it for word, it in rarest_first}
        self._stemmer = None if grammar.segmenter else Stemmer.Stemmer(code, 0)
        self._listed = self._function_words()
        self._verbs, self._adjectives = re.compile(grammar.verbs), re.compile(grammar.adjectives)
        self._rare_verbs = re.compile(grammar.rare_verbs)
        self._elisions = frozenset(grammar.elisions.split())
        self._particles = sorted(grammar.particles.split(), key=len, reverse=True)
        self._conjugations: dict[str, list[tuple[list[str], bool]]] = {}
        for proofs, endings in (it.split(":") for it in grammar.conjugations):
            for ending in endings.split():
                rules = self._conjugations.setdefault(ending.rstrip("?"), [])
                rules.append((proofs.split(), ending.endswith("?")))
        pairs = (it.split(">") for it in grammar.inflections.split())
        self._inflections = {ending: bases.split(",") for ending, bases in pairs}
        self._endings = tuple(self._inflections)

    def fold(self, written: str) -> str:
        """Lower case by the language's own rules, and without Arabic's optional vowels."""
        if written.isascii() and self.code != "tr":
            return written.lower()
        plain = unicodedata.normalize("NFKC", written)
        return preprocess_text(plain, self._language).translate(self._folds).strip() or written

    def frequency(self, word: str) -> float:
        """The word's share of running text, or 0 if it is under one in a million."""
        return self._frequencies.get(word, 0.0)

    def is_function_word(self, word: str) -> bool:
        is_letter = len(word) == 1 and not self.grammar.segmenter
        return word in self._listed or is_letter or word[0] == "'"

    def stems(self, words: list[str]) -> list[str]:
        return self._stemmer.stemWords(words) if self._stemmer else words

    def marks(self, word: str) -> int:
        if self.is_function_word(word):
            return self._listed.get(word, marks.FUNCTION_WORD)
        is_rare = self.frequency(word) < _RARE
        is_verb = self._verbs.fullmatch(word) or (is_rare and self._rare_verbs.fullmatch(word))
        found = marks.VERB if is_verb or (is_rare and _DRAWL.search(word)) else self._as_verb(word)
        if self.grammar.suffix_ends_phrase and self.key(word) != word:
            found |= marks.ENDS_PHRASE
        if self._adjectives.fullmatch(word):
            found |= marks.ADJECTIVE
        if self.grammar.article and word.startswith(self.grammar.article):
            found |= marks.DEFINITE
        return found

    def key(self, word: str) -> str:
        """A form that people write, shared by the word's inflections."""
        if not (self.is_function_word(word) or self.grammar.segmenter):
            word = self._without_article(word)
            if self.grammar.suffix_ends_phrase:  # suffixes pile up
                word = self._by_inflections(word)
            word = self._by_inflections(word) if self._inflections else self._by_stem(word)
        return word[:-1] + "ς" if word.endswith("σ") else word

    def cut(self, written: str) -> int:
        """After how many characters an attached function word ends or begins, or 0."""
        if self._particles and not written.isascii():
            letters = _ARABIC_LETTER.findall(written)
            return len("".join(letters[: self._particle_length(self.fold(written))]))
        apostrophe = _APOSTROPHE.search(written)
        if apostrophe and self.grammar.has_apostrophe_suffixes:
            return apostrophe.start()
        if apostrophe and self.fold(written[: apostrophe.end()]) in self._elisions:
            return apostrophe.end() % len(written)
        return 0

    def _function_words(self) -> dict[str, int]:
        grammar = self.grammar
        loose_elisions = grammar.elisions.replace("'", "")
        is_latin = grammar.stop_words.split()[0] < "\u0370"
        english = "" if is_latin else " ".join(it for it in STOP_WORDS if len(it) > 1)
        listed: dict[str, int] = {}
        for words, mark in [
            (f"{grammar.stop_words} {grammar.particles} {loose_elisions} {_BORROWED} {english}", 0),
            (grammar.links, marks.LINK),
            (grammar.before_nouns, marks.BEFORE_NOUN),
            (grammar.before_verbs, marks.BEFORE_VERB),
            (grammar.also_names, marks.ALSO_NAME),
        ]:
            for word in map(self.fold, words.split()):
                listed[word] = listed.get(word, marks.FUNCTION_WORD) | mark
        if grammar.drops_accents:
            return dict.fromkeys(map(without_accents, listed), marks.FUNCTION_WORD) | listed
        return listed

    def _as_verb(self, word: str) -> int:
        own, found = self.frequency(word), 0
        for root, ending in _splits(word, 2):
            for proofs, is_noun_like in self._conjugations.get(ending, ()):
                proof = sum(self.frequency(root + it) for it in proofs if it != ending)
                if proof > own * (_NOUN_LIKE_PROOF if is_noun_like else _PROOF):
                    return marks.VERB
                if proof > own * _WEAK_PROOF:
                    found = marks.NOUN_OR_VERB
        for prefix, other in self.grammar.verb_prefixes.items():
            if word.startswith(prefix) and len(word) - len(prefix) >= 3 + (not other):
                as_noun = self.frequency(self.grammar.article + word) if other else 0
                if self.frequency(other + word[len(prefix) :]) > max(own * _PROOF, as_noun):
                    return marks.VERB
        return found

    def _is_base(self, base: str, word: str) -> bool:
        is_known = self.frequency(base) * _RARER_BASE > self.frequency(word)
        return is_known and not self.is_function_word(base)

    def _without_article(self, word: str) -> str:
        bare = word.removeprefix(self.grammar.article)
        is_new = not self.frequency(word) and len(bare) > 3
        return bare if is_new or (len(bare) > 2 and self._is_base(bare, word)) else word

    def _by_inflections(self, word: str) -> str:
        if not word.endswith(self._endings):
            return word
        bases = [
            root + base
            for root, ending in _splits(word, 2)
            for base in self._inflections.get(ending, ())
            if len(root + base) >= self.grammar.shortest_key and (base or self._stands_bare(root))
        ]
        if known := [base for base in bases if self._is_base(base, word)]:
            return max(known, key=self.frequency)
        return word if self.grammar.keeps_unknown or self.frequency(word) or not bases else bases[0]

    def _stands_bare(self, root: str) -> bool:
        proofs = self.grammar.bare_root_proofs.split()
        return not proofs or any(self.frequency(root + ending) for ending in proofs)

    def _by_stem(self, word: str) -> str:
        (stem,) = self.stems([word])
        form = self._forms.get(stem, word[: len(stem)])
        # A stemmer also takes off what makes a new word, as in europäische and Europa.
        is_near = 0 <= len(word) - len(form) <= _LONGEST_INFLECTION and form[:2] == word[:2]
        return form if is_near and len(form) > self.grammar.shortest_key else word

    @functools.cached_property
    def _forms(self) -> dict[str, str]:
        """For each stem, the shortest of its common forms."""
        words = [word for word in self._frequencies if word not in self._listed]
        commonest: dict[str, str] = {}
        forms: dict[str, str] = {}
        for word, stem in zip(words, self.stems(words), strict=True):
            first = commonest.setdefault(stem, word)
            if len(word) < len(forms.setdefault(stem, word)) and self._is_base(word, first):
                forms[stem] = word
        return forms

    def _particle_length(self, word: str) -> int:
        """A particle is told from a first letter by how much commoner the rest of the word is."""
        if word in self._listed:
            return 0
        own, article = self.frequency(word), self.grammar.article
        if doubled := re.match("[وف]?لل(?=...)", word):  # "to the", which drops the article's alif
            return doubled.end()
        for particle in self._particles:
            rest = word.removeprefix(particle)
            if rest == word or len(rest) < 2:
                continue
            is_definite = rest.startswith(article) and len(rest) > 4
            if is_definite and self.frequency(rest) >= own:
                return len(particle)
            is_word = len(rest) > 2 or rest in self._listed
            if is_word and self.frequency(rest) > own * (2 if particle == "و" else 6):
                return len(particle)
            if particle[0] == "و" and rest in self._listed:
                return len(particle)
        return 0


def _splits(word: str, shortest_root: int) -> Iterator[tuple[str, str]]:
    """Each root and ending, from the longest ending that a grammar has down to none."""
    return (
        (word[:at], word[at:]) for at in range(max(shortest_root, len(word) - 8), len(word) + 1)
    )


morphology = functools.cache(Morphology)
