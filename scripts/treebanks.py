"""The tagged corpora, as sentences of words with the tags that each word may have.

The corpora's schemes differ, so a word can have several tags: any one of them counts as right.
"""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from kpe_spark.columnar import strings
from kpe_spark.text import parts_of_speech as pos
from kpe_spark.text.characters import classify
from kpe_spark.text.tokens import NUMBER, OPENS_SENTENCE, tokenise
from kpe_spark.text.words import LONGEST_NUMBER, STAND_INS, Words, describe_words

NOUNS = frozenset(["NOUN", "PROPN"])


class Word(NamedTuple):
    form: str
    tags: frozenset[str]
    space_after: bool = True


Sentence = list[Word]

_ARK = {
    "N": "NOUN", "^": "PROPN", "S": "NOUN", "Z": "PROPN", "O": "PRON DET", "A": "ADJ PARTICIPLE",
    "V": "VERB AUX PARTICIPLE", "R": "ADV PART", "!": "INTJ", "D": "DET PRON", "&": "CCONJ",
    "P": "ADP SCONJ PART", "T": "ADP ADV", "X": "PRON DET", "$": "NUM ADJ", ",": "PUNCT SYM",
    "L": "PRON AUX VERB", "M": "PROPN", "Y": "PRON", "@": "PROPN X", "U": "PROPN X",
    "E": "SYM PUNCT", "~": "X PUNCT SYM", "G": "X SYM PUNCT INTJ", "#": "NOUN PROPN X",
}  # fmt: skip
_CRAFT = {
    "IN": "ADP SCONJ", "TO": "PART ADP", "MD": "AUX", "PRP$": "PRON", "WP$": "PRON",
    "WDT": "PRON DET", "DT": "DET PRON", "RB": "ADV PART", "SYM": "SYM PUNCT",
    "FW": "X NOUN PROPN", "LS": "X NUM NOUN", "NN": "NOUN PROPN",
}  # fmt: skip
_AUXILIARIES = re.compile("is|are|was|were|be|been|being|has|have|had|having|do|does|did")
_BEFORE_A_MODIFIER = {"DT", "JJ", "PRP$", "POS", "CD"}


def loss_over_allowed(scores: torch.Tensor, allowed: torch.Tensor) -> torch.Tensor:
    """Cross-entropy, where any of a word's allowed tags is right."""
    return (scores.logsumexp(1) - scores.masked_fill(~allowed, -1e4).logsumexp(1)).mean()


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


def _blocks(path: Path) -> Iterator[list[list[str]]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for block in lines.read().strip().split("\n\n"):
            yield [line.split("\t") for line in block.split("\n") if "\t" in line]


def _conllu(path: Path) -> Iterator[list[list[str]]]:
    return ([row for row in block if row[0].isdigit()] for block in _blocks(path))


def read_ewt(folder: Path, split: str) -> list[Sentence]:
    def word(row: list[str]) -> Word:
        modifies = row[3] == "VERB" and row[7] in ("amod", "compound") and int(row[6]) > int(row[0])
        return Word(row[1], _tags("PARTICIPLE" if modifies else row[3]), "After=No" not in row[9])

    path = folder / "ud-ewt" / f"en_ewt-ud-{split}.conllu.gz"
    return [list(map(word, rows)) for rows in _conllu(path)]


def read_ark(folder: Path, split: str) -> list[Sentence]:
    names = {"train": ["oct27.train", "daily547.conll"]}.get(split, [f"oct27.{split}"])
    return [
        [Word(form.lstrip("#") or form, _tags(_ARK[tag])) for form, tag in rows]
        for name in names
        for rows in _blocks(folder / "ark-twitter" / name)
    ]


def read_craft(folder: Path, split: str) -> list[Sentence]:
    """CRAFT has no splits: its last tenth is the test, and the twentieth before that the dev."""
    sentences = list(_conllu(folder / "craft" / "craft-pos.conllu.gz"))
    start, end = {"train": (0, 85), "dev": (85, 90), "test": (90, 100)}[split]
    return [
        [Word(row[1], _craft_tags(rows, i), "After=No" not in row[9]) for i, row in enumerate(rows)]
        for rows in sentences[len(sentences) * start // 100 : len(sentences) * end // 100]
    ]


def _craft_tags(rows: list[list[str]], i: int) -> frozenset[str]:
    _, form, _, universal, penn = rows[i][:5]
    if penn == "NN" and form[1:].islower():
        return _tags("NOUN")
    if penn in _CRAFT or universal != "VERB":
        return _tags(_CRAFT.get(penn, universal))
    if _AUXILIARIES.fullmatch(form.lower()):
        return _tags("AUX VERB")
    if penn not in ("VBN", "VBG") or i + 1 == len(rows) or rows[i + 1][4][:2] not in ("NN", "JJ"):
        return _tags("VERB")
    before = rows[i - 1][4] if i else "IN"
    if before in _BEFORE_A_MODIFIER or (penn == "VBN" and before in ("IN", "HYPH")):
        return _tags("PARTICIPLE")
    return _tags("VERB PARTICIPLE")


def join_hyphens(sentence: Sentence) -> Sentence:
    """Make one word of "peer - to - peer", as the tokeniser does and the treebanks do not."""
    joined: Sentence = []
    for i, word in enumerate(sentence):
        if not (
            len(joined) > 1
            and joined[-1].form == "-"
            and not (joined[-1].space_after or joined[-2].space_after)
            and joined[-2].form[-1].isalnum()
            and word.form[0].isalnum()
        ):
            joined.append(word)
            continue
        _, head = joined.pop(), joined.pop()
        following = sentence[i + 1].tags if i + 1 < len(sentence) else frozenset()
        if word.tags & NOUNS or (word.tags == {"NUM"} and head.tags & NOUNS):
            tags = NOUNS | ({"ADJ"} if following & NOUNS else set())
        elif following & (NOUNS | {"ADJ"}) and word.tags != {"NUM"}:
            tags = _tags("ADJ")
        else:
            tags = _tags("NOUN ADJ VERB") if word.tags & {"ADP", "ADV"} else word.tags
        joined.append(Word(f"{head.form}-{word.form}", tags, word.space_after))
    return joined


class Examples(NamedTuple):
    """Tokens as indexes into `words`, with a row of `allowed` tags each."""

    words: Words
    ids: np.ndarray
    flags: np.ndarray
    allowed: np.ndarray


def as_examples(sentences: list[Sentence]) -> Examples:
    forms = sorted({word.form for sentence in sentences for word in sentence})
    tokens = tokenise(classify(strings.from_list(forms)))
    written, index = list(STAND_INS), {}
    for form, first, end in zip(forms, tokens.offsets, tokens.offsets[1:], strict=False):
        kind = tokens.kinds[first] if end == first + 1 else 0
        if kind > NUMBER or (kind == NUMBER and len(form) > LONGEST_NUMBER):
            index[form] = kind
        else:
            index[form] = len(written)
            written.append(form)
    words = [word for sentence in sentences for word in sentence]
    rows = {tags: [tag in tags for tag in pos.TAGS] for tags in {word.tags for word in words}}
    flags = [0 if i else OPENS_SENTENCE for sentence in sentences for i in range(len(sentence))]
    return Examples(
        describe_words(strings.from_list(written)),
        np.array([index[word.form] for word in words], np.int32),
        np.array(flags, np.uint8),
        np.array([rows[word.tags] for word in words]),
    )


def accuracy(tagger: pos.Tagger, sentences: list[Sentence]) -> float:
    """On the corpus's own words. PARTICIPLE counts as the VERB that the corpora call it."""
    words, ids, flags, allowed = as_examples(sentences)
    tags = tagger.tag(tagger.describe(words), ids, flags, np.ones(len(ids), bool))
    verbs = [pos.VERB, pos.PARTICIPLE]
    allowed[:, verbs] = allowed[:, verbs].any(axis=1, keepdims=True)
    return allowed[np.arange(len(tags)), tags].mean()


READERS = {"ewt": read_ewt, "ark": read_ark, "craft": read_craft}
