"""A class for every byte of a batch, so that the tokeniser never decodes UTF-8."""

import functools
import unicodedata
from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.strings import Strings

# TAIL is the rest of a letter or digit: its further bytes and its combining marks.
LOWER, UPPER, DIGIT, TAIL = range(4)
HYPHEN, APOSTROPHE, DOT, TERMINAL, PUNCTUATION, PICTURE, SPACE, NEWLINE, END = range(4, 13)

_BY_CATEGORY = {
    **dict.fromkeys(["Ll", "Lm", "Lo"], LOWER),
    **dict.fromkeys(["Lu", "Lt"], UPPER),
    **dict.fromkeys(["Nd", "Nl", "No"], DIGIT),
    **dict.fromkeys(["Mn", "Mc"], TAIL),
    **dict.fromkeys(["Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po", "Sm", "Sc", "Sk"], PUNCTUATION),
    **dict.fromkeys(["Zs", "Cf"], SPACE),
}
_BY_CHARACTER = {
    "-\u2010\u2011\u2013": HYPHEN,
    "'\u2019\u02bc": APOSTROPHE,
    ".": DOT,
    "!?…。！？؟।•‣◦▪●|": TERMINAL,
    "\t": SPACE,
    "\n\r\v\f\x85\u2028\u2029": NEWLINE,
    "\xad\u200c\u200d": TAIL,
    "\u2139\ufe0e\ufe0f": PICTURE,
}
# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces: a run of them is a clause, not a word.
_UNSPACED = [(0xE00, 0xF00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3005, 0xA000), (0xF900, 0xFB00)]
_CLASSIFIED = 0x20000
_PADDING = 32  # Kernels read 16 bytes at a time, from a little past the last END.


class Text(NamedTuple):
    """Passages end to end: passage `p` begins at `starts[p]`, with an END byte on either side.

    `positions` gives each byte's place in its passage, in code points.
    """

    data: np.ndarray
    classes: np.ndarray
    positions: np.ndarray
    starts: np.ndarray


def classify(passages: Strings) -> Text:
    return _classify(passages, _class_table())


@functools.cache
def _class_table() -> np.ndarray:
    categories = map(unicodedata.category, map(chr, range(_CLASSIFIED)))
    table = np.array([_BY_CATEGORY.get(name, PICTURE) for name in categories], np.uint8)
    for start, end in _UNSPACED:
        table[start:end] = np.where(table[start:end] <= TAIL, PICTURE, table[start:end])
    for characters, character_class in _BY_CHARACTER.items():
        table[list(map(ord, characters))] = character_class
    return table


@step
def _decode(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """The code point at a non-ASCII byte and its width. Spark's strings may be invalid UTF-8."""
    lead = int(data[at])
    width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if not 0xC2 <= lead <= 0xF4 or at + width > end:
        return 0xFFFD, 1
    point = lead & (0x7F >> width)
    for i in range(at + 1, at + width):
        if data[i] & 0xC0 != 0x80:
            return 0xFFFD, 1
        point = point << 6 | data[i] & 0x3F
    return (point if point >= 1 << (5 * width - 4) or width == 2 else 0xFFFD), width


@kernel
def _classify(passages: Strings, table: np.ndarray) -> Text:
    source, offsets = passages
    size = len(source) + len(offsets) + _PADDING
    data = np.zeros(size, np.uint8)
    classes = np.full(size, END, np.uint8)
    positions = np.empty(size, np.int32)
    starts = np.empty(len(offsets), np.int32)
    at = 1
    for passage in range(len(offsets) - 1):
        starts[passage] = at
        read, end, position = int(offsets[passage]), int(offsets[passage + 1]), 0
        while read < end:
            byte = source[np.uint32(read)]
            if byte < 0x80:
                to = np.uint32(at)
                data[to], classes[to], positions[to] = byte, table[byte], position
                width = 1
            else:
                point, width = _decode(source, read, end)
                found = table[point] if point < _CLASSIFIED else PICTURE
                if found == TAIL and classes[at - 1] > TAIL:
                    found = PICTURE
                for i in range(width):
                    data[at + i] = source[read + i]
                    classes[at + i] = TAIL if i and found <= TAIL else found
                    positions[at + i] = position
            read, at, position = read + width, at + width, position + 1
        positions[at] = position
        at += 1
    starts[-1] = at
    return Text(data, classes, positions, starts)
