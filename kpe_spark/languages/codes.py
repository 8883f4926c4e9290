"""Which language a code or name stands for, and whether we can handle it."""

import functools
import importlib.util
import re

from kpe_spark.errors import KpeError
from kpe_spark.formats.languages import language_code
from kpe_spark.languages.grammar import grammars

ENGLISH = "en"

# Near enough to share function words and stems.
_READ_AS = {"ms": "id", "nb": "no", "nn": "no", "yue": "zh"}
# ISO's codes for no one language, and Twitter's for a post of only links, mentions or emoji.
_NO_LANGUAGE = re.compile("und|mul|mis|zxx|art|q[a-t][a-z]")
# Tables mean "missing" by these, though ISO gives each to a small language: NA is Nauruan.
_MISSING = frozenset("na nan nil nul non unk any all mix".split())
_SEGMENTERS = {"zh": ("rjieba",), "ja": ("sudachipy", "sudachidict_small")}
_INSTALL = "pip install 'kpe-spark[cjk]'"


@functools.lru_cache(maxsize=1024)
def named_language(written: str | None) -> str | None:
    """The code under which we know a language, or None if `written` names no language."""
    code = language_code(written)
    if code is None or code == ENGLISH or code in grammars():
        return code
    if not re.fullmatch("[a-z]{2,3}", code) or _NO_LANGUAGE.fullmatch(code) or code in _MISSING:
        return None
    import langcodes  # slow to import, and needed only for the rarer languages

    if not langcodes.tag_is_valid(code):
        return None
    code = langcodes.standardize_tag(code, macro=True).partition("-")[0]
    return _READ_AS.get(code, code)


@functools.cache
def is_handled(code: str) -> bool:
    if code == ENGLISH:
        return True
    return code in grammars() and all(map(importlib.util.find_spec, _SEGMENTERS.get(code, ())))


def describe_unhandled(code: str) -> str:
    """What follows the number of documents in a summary."""
    why = f"which needs {_INSTALL}" if code in _SEGMENTERS else "a language that we cannot handle"
    return f"without phrases in {code}, {why}"


def check_language(written: str) -> str:
    """The code of a language that the user asked for."""
    code = named_language(written)
    if code and is_handled(code):
        return code
    if code in _SEGMENTERS:
        raise KpeError(f"{grammars()[code].name} needs a segmenter. To get it: {_INSTALL}")
    known = ", ".join(sorted([ENGLISH, *grammars()]))
    raise KpeError(f"language cannot be {written!r}. The languages are: {known}.")
