"""Candidate phrases: (adjective)*(noun)+, and hashtags, which are names whatever their words."""

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.roles import MODIFIER, NOUN, OWNER_MARK, hashtag_end
from kpe_spark.text.spans import Phrases, Spans, distinct
from kpe_spark.text.tokens import IN_HASHTAG, OPENS_SENTENCE

# A longer run of nouns is a list of tags or a table's row, and is cut into pieces.
LONGEST_PHRASE = 6
_LONGEST_HASHTAG = 12
_BREAK = OPENS_SENTENCE | IN_HASHTAG


def noun_phrases(
    batch: Analysis, sub_spans: int = 0, phrase_fields: tuple[str, ...] | None = None
) -> Phrases:
    """The candidates, with their parts of up to `sub_spans` words.

    Outside `phrase_fields`, if it is given, only single nouns are candidates.
    """
    spans = whole_noun_phrases(batch)
    if sub_spans or phrase_fields:
        joining = batch.within(phrase_fields or batch.passages.field_names)
        spans = _with_parts(spans, batch.roles, joining, sub_spans)
    return distinct(batch, spans)[0]


def whole_noun_phrases(batch: Analysis) -> Spans:
    return batch.own_candidates() or _find(batch.roles, batch.tokens.flags, batch.documents)


@step
def _continues(roles: np.ndarray, flags: np.ndarray, token: int, role: int) -> bool:
    return token < len(roles) and roles[token] == role and not flags[token] & _BREAK


@step
def _noun_run(roles: np.ndarray, flags: np.ndarray, start: int) -> tuple[int, int]:
    """Where the nouns begin and end, after the adjectives at `start`."""
    nouns = start
    if roles[start] == MODIFIER:
        nouns += 1
        while _continues(roles, flags, nouns, MODIFIER):
            nouns += 1
        if not _continues(roles, flags, nouns, NOUN):
            return nouns, nouns
    end = nouns + 1
    while end - nouns < LONGEST_PHRASE:
        if _continues(roles, flags, end, NOUN):
            end += 1
        elif _continues(roles, flags, end, OWNER_MARK) and _continues(roles, flags, end + 1, NOUN):
            end += 2
        else:
            break
    return nouns, end


@kernel
def _find(roles: np.ndarray, flags: np.ndarray, documents: np.ndarray) -> Spans:
    starts, ends = np.empty(len(roles), np.int32), np.empty(len(roles), np.int32)
    offsets = np.zeros(len(documents), np.int32)
    count = 0
    for document in range(len(documents) - 1):
        start = int(documents[document])
        while start < documents[document + 1]:
            end, usable = start + 1, False
            if flags[start] & IN_HASHTAG:
                end = hashtag_end(flags, start)
                for token in range(start, end):
                    usable |= roles[token] == NOUN and end - start <= _LONGEST_HASHTAG
            elif roles[start] >= MODIFIER:
                nouns, end = _noun_run(roles, flags, start)
                start, usable = max(start, min(nouns, end - LONGEST_PHRASE)), end > nouns
            if usable:
                starts[count], ends[count] = start, end
                count += 1
            start = end
        offsets[document + 1] = count
    return Spans(starts[:count], ends[:count], offsets)


@kernel
def _with_parts(whole: Spans, roles: np.ndarray, joining: np.ndarray, longest: int) -> Spans:
    most = len(roles) * (longest + 2)
    starts, ends = np.empty(most, np.int32), np.empty(most, np.int32)
    offsets = np.zeros(len(whole.offsets), np.int32)
    count = 0
    for document in range(len(offsets) - 1):
        for span in range(whole.offsets[document], whole.offsets[document + 1]):
            first, last = whole.starts[span], whole.ends[span]
            for start in range(first, last):
                for end in range(start + 1, last + 1):
                    entire = joining[first] and start == first and end == last
                    short = end - start <= (longest if joining[first] else 1)
                    if entire or (short and roles[start] >= MODIFIER and roles[end - 1] == NOUN):
                        starts[count], ends[count] = start, end
                        count += 1
        offsets[document + 1] = count
    return Spans(starts[:count], ends[:count], offsets)
