"""What we know of each language. Adding one means one file in `grammars`, named by its code."""

import functools
import re
import tomllib
import unicodedata
from pathlib import Path

import msgspec

_FOLDER = Path(__file__).with_name("grammars")
_ACCENT = re.compile("[\u0300-\u036f]")


class Grammar(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Lists of words are strings, with white space between the words."""

    name: str

    # Function words. These four lists together never begin or end a phrase.
    stop_words: str
    links: str = ""  # may stand inside a phrase: Banco de España
    before_nouns: str = ""
    before_verbs: str = ""
    also_names: str = ""  # function words that are names when capitalised: São Paulo

    # Spelling and word order
    drops_accents: bool = False  # posts often leave them off
    folds: dict[str, str] = {}  # letters that writers use interchangeably
    capitalises_nouns: bool = False
    suffix_ends_phrase: bool = False
    longest_run: int = 3  # of words that are not names

    # Function words that are written as part of another word
    elisions: str = ""  # l'économie
    has_apostrophe_suffixes: bool = False  # İstanbul'da
    particles: str = ""
    article: str = ""
    segmenter: str = ""  # for a script without spaces

    # Verbs and adverbs. The first three are patterns for whole words.
    verbs: str = ""
    rare_verbs: str = ""  # for words so rare that their other forms may be missing from the list
    adjectives: str = ""
    # "PROOFS: ENDINGS". A word with one of the endings is a verb if its root is also in use with
    # the proofs. An ending with "?" is one that nouns have too.
    conjugations: tuple[str, ...] = ()
    verb_prefixes: dict[str, str] = {}  # the same for a word's beginning: a prefix and its proof

    # Keys. "ENDING>BASE,BASE" gives the dictionary forms to try. Without any, keys go by stems.
    inflections: str = ""
    keeps_unknown: bool = False  # whether a word stays as it is when none of them is known
    bare_root_proofs: str = ""  # endings of the words whose dictionary form has none
    shortest_key: int = 3

    def function_words(self) -> list[str]:
        return f"{self.stop_words} {self.links} {self.before_nouns} {self.before_verbs}".split()


@functools.cache
def grammars() -> dict[str, Grammar]:
    return {
        file.stem: msgspec.convert(tomllib.loads(file.read_text("utf-8")), Grammar)
        for file in sorted(_FOLDER.glob("*.toml"))
    }


@functools.cache
def languages_of_words() -> dict[str, list[str]]:
    """Each function word, with or without its accents, and whose it is."""
    owners: dict[str, list[str]] = {}
    for code, grammar in grammars().items():
        listed = " ".join(grammar.function_words())
        for word in {*listed.split(), *without_accents(listed).split()}:
            if len(word) > 1:
                owners.setdefault(word, []).append(code)
    return owners


@functools.cache
def word_frequencies(code: str) -> dict[str, float]:
    """wordfreq's words down to one in a million, commonest first."""
    import wordfreq  # slow to import, and English input seldom needs it

    return wordfreq.get_frequency_dict(code.replace("no", "nb"), "small")


def without_accents(text: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", text))
