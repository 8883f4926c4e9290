"""The sentences that are tagged, the ways to tag a phrase, and the right tags."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.spans import Spans
from kpe_spark.text.tokens import OPENS_SENTENCE


class Scheme(NamedTuple):
    """The tag of a phrase's only, first, inner and last token. Every other token has OUTSIDE."""

    single: int
    begin: int
    middle: int
    end: int

    @property
    def size(self) -> int:
        return max(self) + 1


OUTSIDE = 0
FIVE_TAGS = Scheme(single=1, begin=2, middle=3, end=4)
BIO = Scheme(single=1, begin=1, middle=2, end=2)


class Sentences(NamedTuple):
    """Sentence `s` is the tokens `starts[s]:starts[s] + lengths[s]`."""

    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def end_to_end(cls, lengths: np.ndarray) -> "Sentences":
        return cls(lengths.cumsum() - lengths, lengths)

    def take(self, chosen: np.ndarray) -> "Sentences":
        return Sentences(self.starts[chosen], self.lengths[chosen])

    def tokens(self) -> np.ndarray:
        """The tokens of one sentence after another."""
        shifts = self.starts - self.end_to_end(self.lengths).starts
        return np.arange(self.lengths.sum()) + shifts.repeat(self.lengths)


def sentences_of(batch: Analysis, longest: int, fields: tuple[str, ...] | None) -> Sentences:
    """The sentences of `fields`, or of all. One of over `longest` tokens is cut into several."""
    opens = batch.tokens.flags & OPENS_SENTENCE > 0
    whole = np.flatnonzero(opens)
    lengths = np.diff(whole, append=len(opens))
    for start, length in zip(whole[lengths > longest], lengths[lengths > longest], strict=True):
        opens[start : start + length : longest] = True
    starts = np.flatnonzero(opens)
    sentences = Sentences(starts, np.diff(starts, append=len(opens)))
    return sentences.take(batch.within(fields)[starts]) if fields else sentences


def passages_of(batch: Analysis, sentences: Sentences, longest: int) -> Sentences:
    """Each passage's sentences joined, or as many of them at a time as fit in `longest` tokens."""
    firsts = _firsts(sentences.lengths, batch.passage_of[sentences.starts], longest)
    return Sentences(sentences.starts[firsts], np.add.reduceat(sentences.lengths, firsts))


@kernel
def _firsts(lengths: np.ndarray, passages: np.ndarray, longest: int) -> np.ndarray:
    opens, size = np.zeros(len(lengths), np.bool_), 0
    for at, length in enumerate(lengths):
        opens[at] = at == 0 or passages[at] != passages[at - 1] or size + length > longest
        size = length if opens[at] else size + length
    return np.flatnonzero(opens)


@step
def tag_at(scheme: Scheme, token: int, start: int, end: int) -> int:
    if token == start:
        return scheme.single if end - start == 1 else scheme.begin
    return scheme.end if token == end - 1 else scheme.middle


@kernel
def right_tags(gold: Spans, tokens: int, scheme: Scheme) -> np.ndarray:
    """Of spans that overlap, the longest is tagged, and then the first."""
    tags = np.full(tokens, OUTSIDE, np.uint8)
    lengths = gold.ends - gold.starts
    for length in range(lengths.max() if len(lengths) else 0, 0, -1):
        for start in gold.starts[lengths == length]:
            if not tags[start : start + length].any():
                for token in range(start, start + length):
                    tags[token] = tag_at(scheme, token, start, start + length)
    return tags
