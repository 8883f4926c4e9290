"""The tokeniser, for posts and papers alike."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.text import scanning
from kpe_spark.text.characters import (
    APOSTROPHE,
    DIGIT,
    DOT,
    END,
    HYPHEN,
    LOWER,
    NEWLINE,
    PICTURE,
    SPACE,
    TERMINAL,
    UPPER,
    Text,
)

# Kinds. LINK covers e-mail addresses; SYMBOL covers emoji, markup and whatever else is no word.
WORD, PUNCTUATION, NUMBER, SYMBOL, LINK, MENTION = range(6)

# Flags. A word of a hashtag is a token of its own, and so is a cashtag less its "$".
OPENS_SENTENCE, IN_HASHTAG, OPENS_HASHTAG = 1, 2, 4

LONGEST_WORD = 120  # bytes
_WRAPPED_LINE = 50  # bytes


class Tokens(NamedTuple):
    """Token `t` is the bytes `starts[t]:ends[t]` of its `Text`.

    Passage `p` has tokens `offsets[p]:offsets[p + 1]`.
    """

    starts: np.ndarray
    ends: np.ndarray
    kinds: np.ndarray
    flags: np.ndarray
    offsets: np.ndarray


@step
def _put(tokens: Tokens, count: int, start: int, end: int, kind: int, flags: int) -> int:
    at = np.uint32(count)
    tokens.starts[at], tokens.ends[at], tokens.flags[at] = start, end, flags
    tokens.kinds[at] = SYMBOL if kind <= NUMBER and end - start > LONGEST_WORD else kind
    return count + 1


@step
def word_kind(text: Text, start: int, end: int) -> int:
    if text.classes[start] != DIGIT:
        return WORD
    # 1st, 23RD, 10pm and 80s are numbers; 5G and 3d-printing are words.
    if scanning.has_class(text, start, end, UPPER):
        return NUMBER if scanning.is_ordinal(text, start, end) else WORD
    letters = 0
    for at in range(start, end):
        letters += text.classes[at] == LOWER
    return WORD if letters > 3 else NUMBER


@step
def _scan_word(text: Text, start: int) -> tuple[int, int]:
    end = scanning.run_end(text, start + 1)
    if text.classes[end] < PICTURE:
        link = scanning.link_end(text, start, end)
        if link > start:
            return link, LINK
        end = scanning.negation_start(text, start, scanning.word_end(text, start))
    return end, word_kind(text, start, end)


@step
def _scan_sign(text: Text, start: int) -> tuple[int, int]:
    sign_class = text.classes[start]
    if sign_class == PICTURE:
        return scanning.class_end(text, start), SYMBOL
    if sign_class == APOSTROPHE and scanning.attached_clitic_end(text, start) > start:
        return scanning.attached_clitic_end(text, start), WORD
    if text.data[start] == ord("@") and scanning.mention_end(text, start) > start:
        return scanning.mention_end(text, start), MENTION
    if sign_class == DOT and text.classes[start - 1] >= SPACE and _is_dot_net(text, start):
        return start + 4, WORD
    if sign_class in (DOT, HYPHEN):
        return scanning.class_end(text, start), PUNCTUATION
    markup = scanning.escape_end(text, start)
    if markup > start:
        return markup, SYMBOL
    return scanning.character_end(text, start), PUNCTUATION


@step
def _is_dot_net(text: Text, at: int) -> bool:
    data = text.data
    spelt = data[at + 1] == ord("N") and data[at + 2] == ord("E") and data[at + 3] == ord("T")
    return spelt and not scanning.in_word(text, at + 4)


@step
def _tag_end(text: Text, start: int) -> int:
    """The end of a hashtag or cashtag, or `start`."""
    if text.data[start] == ord("#"):
        end = scanning.hashtag_end(text, start)
        return end if end - start <= LONGEST_WORD else start
    if text.data[start] == ord("$") and text.classes[start + 1] == UPPER:
        end = scanning.class_end(text, start + 1)
        if 3 <= end - start <= 6 and not scanning.in_word(text, end):
            return end
    return start


@step
def _put_tag(text: Text, tokens: Tokens, count: int, start: int, end: int, flags: int) -> int:
    flags |= IN_HASHTAG | OPENS_HASHTAG
    at = start + 1
    while at < end:
        if text.data[at] == ord("_"):
            at += 1
            continue
        after = scanning.hashtag_word_end(text, at, end)
        count = _put(tokens, count, at, after, word_kind(text, at, after), flags)
        at, flags = after, IN_HASHTAG
    return count


@step
def _ends_sentence(text: Text, start: int, end: int) -> bool:
    return text.classes[start] == TERMINAL or text.classes[end - 1] == DOT


@step
def _only_wraps(text: Text, line_start: int, start: int, end: int) -> bool:
    """Whether the line break `start:end` stands in running prose, not between items or lines."""
    crlf = end - start == 2 and text.data[start] == ord("\r") and text.data[end - 1] == ord("\n")
    if end - start > 1 and not crlf:
        return False
    while text.classes[end] == SPACE:
        end += 1
    if text.classes[end] != LOWER:
        return False
    if start - line_start >= _WRAPPED_LINE:
        return True
    # A short line is prose if it has three words and the next has a full stop. A list has neither.
    spaces = 0
    for at in range(line_start, start):
        spaces += text.classes[at] == SPACE
    while text.classes[end] < NEWLINE and text.classes[end] != DOT:
        end += 1
    return spaces >= 2 and text.classes[end] == DOT


@step
def _tokenise_passage(text: Text, at: int, tokens: Tokens, count: int) -> int:
    flags, line_start = OPENS_SENTENCE, at
    while True:
        found = text.classes[np.uint32(at)]
        if found == SPACE:
            at += 1
            continue
        if found <= DIGIT:
            end, kind = _scan_word(text, at)
            count = _put(tokens, count, at, end, kind, flags)
            flags = OPENS_SENTENCE if scanning.is_final_abbreviation(text, at, end) else 0
        elif found == END:
            return count
        elif found == NEWLINE:
            end = scanning.class_end(text, at)
            if not _only_wraps(text, line_start, at, end):
                flags = OPENS_SENTENCE
            line_start = end
        else:
            end = _tag_end(text, at)
            if end > at:
                count, flags = _put_tag(text, tokens, count, at, end, flags), 0
            else:
                end, kind = _scan_sign(text, at)
                count = _put(tokens, count, at, end, kind, flags)
                flags = OPENS_SENTENCE if _ends_sentence(text, at, end) else 0
        at = end


@kernel
def tokenise(text: Text) -> Tokens:
    most = len(text.data)
    tokens = Tokens(
        np.empty(most, np.int32),
        np.empty(most, np.int32),
        np.empty(most, np.uint8),
        np.empty(most, np.uint8),
        np.zeros(len(text.starts), np.int32),
    )
    count = 0
    for passage in range(len(text.starts) - 1):
        count = _tokenise_passage(text, text.starts[passage], tokens, count)
        tokens.offsets[passage + 1] = count
    starts, ends, kinds, flags, offsets = tokens
    return Tokens(starts[:count], ends[:count], kinds[:count], flags[:count], offsets)
