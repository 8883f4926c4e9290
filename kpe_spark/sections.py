"""The parts of a paper's body that can be read as fields, cut from its `sections`."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from kpe_spark.columnar import strings
from kpe_spark.text.characters import classify
from kpe_spark.text.tokens import OPENS_SENTENCE, tokenise

_INTRODUCTION = re.compile(r"introduction|background|motivation", re.IGNORECASE)
_CONCLUSION = re.compile(r"conclu(sion|ding)|summary|final remarks", re.IGNORECASE)
_PARAGRAPH = re.compile(r"[^\n]+")

Sections = list[dict[str, Any]]


class Excerpt(NamedTuple):
    section: int
    start: int
    text: str


def _whole(sections: Sections) -> Iterator[Excerpt]:
    for item, section in enumerate(sections):
        if section and section.get("text"):
            yield Excerpt(item, 0, section["text"])


def _headed(sections: Sections, heading: re.Pattern[str]) -> list[Excerpt]:
    return [
        excerpt
        for excerpt in _whole(sections)
        if heading.search(sections[excerpt.section].get("heading") or "")
    ]


def _paragraph_ends(sections: Sections, which: int) -> Iterator[Excerpt]:
    """The first (0) or last (-1) sentence of each paragraph. A line break ends a paragraph."""
    paragraphs = [
        Excerpt(section.section, found.start(), found.group())
        for section in _whole(sections)
        for found in _PARAGRAPH.finditer(section.text)
    ]
    text = classify(strings.from_list([paragraph.text for paragraph in paragraphs]))
    tokens = tokenise(text)
    for paragraph, first, end in zip(paragraphs, tokens.offsets, tokens.offsets[1:], strict=False):
        openers = tokens.starts[first:end][tokens.flags[first:end] & OPENS_SENTENCE > 0]
        cuts = [*text.positions[openers].tolist(), len(paragraph.text)]
        if len(cuts) > 1:
            start, stop = cuts[:-1][which], cuts[1:][which]
            yield Excerpt(paragraph.section, paragraph.start + start, paragraph.text[start:stop])


BODY_FIELDS: dict[str, Callable[[Sections], list[Excerpt]]] = {
    "introduction": lambda sections: _headed(sections, _INTRODUCTION)[:1],
    "conclusion": lambda sections: _headed(sections, _CONCLUSION)[-1:],
    "first_sentences": lambda sections: list(_paragraph_ends(sections, 0)),
    "last_sentences": lambda sections: list(_paragraph_ends(sections, -1)),
    "full_text": lambda sections: list(_whole(sections)),
}
