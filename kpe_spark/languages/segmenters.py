"""Words and their roles in Chinese and Japanese, from the libraries of the `cjk` extra.

A segmenter takes a clause, and gives its parts in order, which together are the clause.
"""

import functools
import pkgutil
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from kpe_spark.text.characters import Text
from kpe_spark.text.roles import MODIFIER, NOTHING, NOUN, VERB

Parts = Iterator[tuple[str, int]]

# The letters that the tokeniser leaves alone: kana and Han.
_LETTER = (
    "\u3005-\u3007\u3041-\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff"
)
_LETTERS = re.compile(f"[{_LETTER}]+")
# Sudachi refuses a text of 48 kB.
_CLAUSE = re.compile(f"[{_LETTER}0-9A-Za-z]{{1,2000}}")

_AFTER_CHINESE_NOUNS = frozenset(["", *"的是和与與及在对對中等"])


def segment(text: Text, segmenter: str) -> np.ndarray:
    """A row for each word of kana or Han: its first byte, its end and its role."""
    split = pkgutil.resolve_name(segmenter)
    whole = text.data.tobytes().decode(errors="surrogateescape")
    rows, read, at = [], 0, 0
    for clause in _CLAUSE.finditer(whole):
        if clause[0].isascii():
            continue
        at += len(whole[read : clause.start()].encode(errors="surrogateescape"))
        read = clause.end()
        for part, role in split(clause[0]):
            for letters in _LETTERS.finditer(part):
                start = at + len(part[: letters.start()].encode())
                rows.append((start, start + 3 * len(letters[0]), role))
            at += len(part.encode())
    return np.array(rows, np.int32).reshape(-1, 3)


def chinese(clause: str) -> Parts:
    import rjieba

    words = rjieba.tag(clause)
    role = NOTHING
    for (word, tag), (following, _) in zip(words, [*words[1:], ("", "")], strict=True):
        if tag[0] == "n" or tag in ("vn", "an", "j", "l", "eng") or (tag == "x" and len(word) > 1):
            role = NOUN
        elif tag == "v":
            # jieba gives a word one tag wherever it stands, as to the 学习 of 深度学习.
            ends_a_noun = role >= MODIFIER and len(word) > 1 and following in _AFTER_CHINESE_NOUNS
            role = NOUN if ends_a_noun else VERB
        else:
            role = MODIFIER if tag in ("a", "b") and len(word) > 1 else NOTHING
        yield word, role


def japanese(clause: str) -> Parts:
    words = [
        (it.raw_surface(), it.part_of_speech()) for it in _sudachi().tokenizer().tokenize(clause)
    ]
    role, was_number = NOTHING, False
    for index, (word, (kind, subkind, use, *_)) in enumerate(words):
        following = words[index + 1][1] if index + 1 < len(words) else ("", "")
        if kind == "名詞":
            is_counter = was_number and use.startswith("助数詞")
            is_adverb = use == "副詞可能" and role < MODIFIER
            is_verb = use.startswith("サ変") and following[:2] == ("動詞", "非自立可能")
            is_noun = not (subkind == "数詞" or is_counter or is_adverb)
            role = VERB if is_verb and role < MODIFIER else NOUN if is_noun else NOTHING
        elif kind == "接尾辞" and role >= MODIFIER and use != "副詞可能":
            role = NOUN if subkind == "名詞的" else MODIFIER
        else:
            role = MODIFIER if kind in ("接頭辞", "形状詞") and subkind != "助動詞語幹" else NOTHING
        was_number = subkind == "数詞"
        yield word, role


@functools.cache
def _sudachi() -> Any:
    import sudachipy

    return sudachipy.Dictionary(dict="small")
