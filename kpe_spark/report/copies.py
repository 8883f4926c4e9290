"""A signature that a post shares with its retweets and near-copies."""

import numpy as np

from kpe_spark.columnar.hashing import NO_HASH, SEED, add_byte, add_bytes, finish
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.strings import Strings

_LETTER, _VARIES, _SLASH, _DOT, _OTHER = 1, 2, 4, 8, 16
_LOWER_CASE = 0x20
_R, _T, _W, _FULL_STOP = b"rtw."


def _classes() -> np.ndarray:
    """By byte. White space and the bytes beyond ASCII are 0, and end a word."""
    classes = np.zeros(256, np.uint8)
    classes[0x21:0x7F] = _OTHER
    classes[[byte for byte in range(128) if chr(byte).isalpha()]] = _LETTER
    classes[list(b"0123456789@#")] = _VARIES
    classes[ord("/")], classes[_FULL_STOP] = _SLASH, _DOT
    return classes


_CLASSES = _classes()


@step
def _is_noise(data: np.ndarray, start: int, end: int, met: int) -> bool:
    """Whether a word, which has the classes `met`, is a number, mention, hashtag, link or `RT`."""
    if met & _VARIES or (met & _SLASH and met & _DOT):
        return True
    if end - start == 2:
        return data[start] | _LOWER_CASE == _R and data[start + 1] | _LOWER_CASE == _T
    return (
        end - start > 4
        and data[start + 3] == _FULL_STOP
        and data[start + 1] == data[start + 2] == _W
    )


@step
def _is_symbol(first: int, second: int) -> bool:
    """By a character's first two bytes: punctuation, emoji and their variation selectors."""
    return (
        first == 0xC2
        or first == 0xE2
        or (first == 0xF0 and second == 0x9F)
        or (first == 0xEF and second == 0xB8)
    )


@kernel
def signatures(texts: Strings) -> np.ndarray:
    """A hash of each text's letters outside its noise, or `NO_HASH` if none are left."""
    data, found = texts.data, np.empty(len(texts.offsets) - 1, np.uint64)
    for text in range(len(found)):
        state, at, end = SEED, texts.offsets[text], texts.offsets[text + 1]
        while at < end:
            start, byte = at, data[at]
            if byte >= 0x80:
                at = min(end, at + 2 + (byte >= 0xE0) + (byte >= 0xF0))
                if not _is_symbol(byte, data[min(start + 1, end - 1)]):
                    state = add_bytes(state, data, start, at)
                continue
            with_word, met = state, 0
            while at < end:
                kind = _CLASSES[data[at]]
                if not kind:
                    break
                if kind == _LETTER:
                    with_word = add_byte(with_word, data[at] | _LOWER_CASE)
                met |= kind
                at += 1
            if at == start:
                at += 1
            elif not _is_noise(data, start, at, met):
                state = with_word
        found[text] = NO_HASH if state == SEED else finish(state)
    return found
