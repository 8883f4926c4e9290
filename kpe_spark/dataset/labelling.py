"""A post's hashtag as its keyphrase, by the rules of Zhang et al. (2016).

The post has one hashtag, with words on both sides of it. The # goes, and the tag becomes words.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kpe_spark.columnar import strings
from kpe_spark.dataset.wording import analysed, own_words
from kpe_spark.fields import to_blocks
from kpe_spark.languages.codes import ENGLISH
from kpe_spark.languages.sorting import Sorter
from kpe_spark.routing import LANG
from kpe_spark.text.analysis import Analyser, Analysis
from kpe_spark.text.characters import classify
from kpe_spark.text.tokens import IN_HASHTAG, OPENS_HASHTAG, tokenise

NO_HASHTAG = "no hashtag"
SEVERAL = "more than one hashtag"
AT_START = "the hashtag opens the post"
AT_END = "the hashtag closes the post"
JOINED = "the hashtag is joined to another word"

# A post has either a text and keywords, or the reason why it is dropped.
LABELS = pa.schema({"text": pa.string(), "keywords": pa.list_(pa.string()), "dropped": pa.string()})

_SPACE = re.compile(r"[\s\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]+")
# Apps put a space after a hashtag, so "#rain !" is far commoner than "rain !".
_LOOSE_MARK = re.compile(r" (?=[.,;:!?…]+(?: |$)|['’]s\b)")


class _Post(NamedTuple):
    """`keyword` stands at code point `start` of `text`."""

    text: str
    keyword: str
    start: int


class Labeller:
    """Keep one for all batches: its word tables save time."""

    def __init__(self) -> None:
        self.english = Analyser()
        self.foreign = Analyser(analysis=partial(Analysis, english_hashtags=False))
        self.sorter = Sorter(None, detects=True)


def label_posts(
    texts: pa.Array, langs: pa.Array | None = None, labeller: Labeller | None = None
) -> pa.RecordBatch:
    """A row of `LABELS` for each post. Only an English post's tag is split by English words.

    Text and keyword are in lower case and evenly spaced, so that neither shows where the tag was.
    """
    labeller = labeller or Labeller()
    found = _labelled(texts, labeller.english)
    passed = np.flatnonzero([isinstance(it, _Post) for it in found])
    given = pa.record_batch({"text": texts, **({} if langs is None else {LANG: langs})})
    foreign = passed[~_are_english(given.take(passed), labeller.sorter)]
    for row, post in zip(foreign, _labelled(texts.take(foreign), labeller.foreign), strict=True):
        found[row] = post
    posts = [it for it in found if isinstance(it, _Post)]
    clear = iter(_stand_clear(posts))
    found = [it if isinstance(it, str) or next(clear) else JOINED for it in found]
    columns = [
        [None if isinstance(it, str) else it.text for it in found],
        [None if isinstance(it, str) else [it.keyword] for it in found],
        [it if isinstance(it, str) else None for it in found],
    ]
    return pa.record_batch(columns, schema=LABELS)


def _are_english(posts: pa.RecordBatch, sorter: Sorter) -> np.ndarray:
    """As `auto` decides it: by `lang`, or else by the text."""
    blocks = [np.zeros(0, bool)]
    for block in to_blocks(posts, ("text",)):
        blocks.append(np.zeros(len(block.records), bool))
        for part in sorter.parts(block, np.arange(len(block.records)), Counter()):
            blocks[-1][np.delete(part.rows, part.strays)] = part.batch.language == ENGLISH
    return np.concatenate(blocks)


def _labelled(texts: pa.Array, analyser: Analyser) -> list[_Post | str]:
    return [it for batch in analysed(texts, analyser) for it in _apply_rules(batch)]


def _apply_rules(batch: Analysis) -> Iterator[_Post | str]:
    """Each post with its label, or why it has none."""
    tokens, bounds = batch.tokens, batch.documents
    opens = tokens.flags & OPENS_HASHTAG != 0
    tags = np.flatnonzero(opens & (batch.text.data.take(tokens.starts - 1) != ord("$")))
    breaks = np.flatnonzero(np.append(opens | (tokens.flags & IN_HASHTAG == 0), True))
    tag_ends = breaks[np.searchsorted(breaks, tags, side="right")]
    first_tags = np.searchsorted(tags, bounds)
    words_before = np.concatenate([[0], np.cumsum(own_words(batch))])
    texts = strings.to_arrow(batch.passages.texts)
    for post, count in enumerate(np.diff(first_tags).tolist()):
        if count != 1:
            yield SEVERAL if count else NO_HASHTAG
            continue
        first, last = tags[first_tags[post]], tag_ends[first_tags[post]]
        if words_before[first] == words_before[bounds[post]]:
            yield AT_START
        elif words_before[last] == words_before[bounds[post + 1]]:
            yield AT_END
        else:
            edges = (batch.text.positions[it[first:last]] for it in (tokens.starts, tokens.ends))
            yield _without_tag(texts[post].as_py(), *edges)


def _without_tag(text: str, starts: np.ndarray, ends: np.ndarray) -> _Post:
    before = text[: starts[0]].rstrip("_").rstrip("#")
    after = text[ends[-1] :].lstrip("_")
    keyword = " ".join(text[start:end] for start, end in zip(starts, ends, strict=True)).lower()
    opening = _evened(before + keyword).lstrip()
    return _Post(opening + _evened(after).rstrip(), keyword, len(opening) - len(keyword))


def _evened(text: str) -> str:
    return _LOOSE_MARK.sub("", _SPACE.sub(" ", text.lower()))


def _stand_clear(posts: list[_Post]) -> Iterator[bool]:
    """Whether each keyword is still whole tokens, which that of "anti-#fraud" is not."""
    text = classify(strings.from_list([post.text for post in posts]))
    tokens = tokenise(text)
    starts, ends = text.positions[tokens.starts].tolist(), text.positions[tokens.ends].tolist()
    for post, first, last in zip(posts, tokens.offsets, tokens.offsets[1:], strict=False):
        yield (
            post.start in starts[first:last] and post.start + len(post.keyword) in ends[first:last]
        )
