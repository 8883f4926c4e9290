"""From the runs' logits to the chance of each that it is its post's keyphrase."""

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.rankers.posts.marks import CONTENT, HASHTAG, KEYLESS, NAME, NOMINAL, NUMERAL, RUNNING
from kpe_spark.rankers.posts.network import LOGIT_ONE
from kpe_spark.text.spans import Spans

# The network sees neither `#` nor capitals, since they would give its labels away.
_FOR_HASHTAG, _FOR_NAME = int(1.5 * LOGIT_ONE), int(0.75 * LOGIT_ONE)
# Authors make hashtags of "so excited" and "never gets old", which readers would seldom pick.
_UNTRIM_WORTH = 0.4
_NEVER = -1e12

_STEP = LOGIT_ONE / 256
_ODDS = np.append(np.exp(-np.arange(16 * 256) / 256), 0)


@step
def is_trim(marks: np.ndarray, start: int, end: int) -> bool:
    """Whether a run opens with a content word, and closes with a noun or a number."""
    opening, closing = marks[np.uint32(start)], marks[np.uint32(end - 1)]
    return (opening & CONTENT != 0) & (closing & (NOMINAL | NUMERAL) != 0)


@kernel
def chances(
    runs: Spans, logits: np.ndarray, set_phrases: np.ndarray, marks: np.ndarray
) -> np.ndarray:
    """Those of a post's plain words add up to 1 at most.

    A hashtag in the running text vies with them all, but takes nothing from them: it would leave
    too little to tell them apart.
    A run with no content word has none, unless it is a hashtag or mostly stands as one.
    """
    starts, ends, documents = runs
    # Content words so far. One KEYLESS token outweighs all of a run's.
    contents = np.zeros(len(marks) + 1, np.int64)
    for token, mark in enumerate(marks):
        contents[token + 1] = contents[token] + (mark & CONTENT) - (mark & KEYLESS)
    odds = np.empty(len(starts))
    for document in range(len(documents) - 1):
        first, last = np.uint32(documents[document]), np.uint32(documents[document + 1])
        best, total = _NEVER, 0.0
        for run in range(first, last):
            start, end = np.uint32(starts[run]), np.uint32(ends[run])
            mark = marks[start] & marks[np.uint32(end - 1)]
            plain = mark & HASHTAG == 0
            logit = logits[run] + _FOR_NAME * (mark & NAME != 0)
            worded = contents[end] - contents[start] + ((end - start > 1) & set_phrases[run]) > 0
            odds[run] = logit if plain & worded else 2 * _NEVER
            best = max(best, odds[run])
        for run in range(first, last):
            odds[run] = _ODDS[np.uint32(min((best - odds[run]) / _STEP, len(_ODDS) - 1))]
            total += odds[run]
        share = 1 / max(total, 1.0)
        for run in range(first, last):
            odds[run] *= share * (1.0 if is_trim(marks, starts[run], ends[run]) else _UNTRIM_WORTH)
            if marks[np.uint32(starts[run])] & (HASHTAG | RUNNING) == HASHTAG | RUNNING:
                behind = (best - logits[run] - _FOR_HASHTAG) / LOGIT_ONE
                odds[run] = 1 / (1 + total * np.exp(behind))
    return odds
