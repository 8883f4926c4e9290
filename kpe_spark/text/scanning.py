"""Where a word, link, mention or hashtag part that begins at a given byte ends.

Each function takes the byte's index and gives the index after the match, or the same index where
nothing matches. Looking ahead is safe because every passage is followed by an END byte.
"""

import numpy as np

from kpe_spark.columnar.jit import step
from kpe_spark.columnar.simd import first_between, load
from kpe_spark.columnar.strings import packed
from kpe_spark.text.characters import (
    APOSTROPHE,
    DIGIT,
    DOT,
    END,
    HYPHEN,
    LOWER,
    PICTURE,
    SPACE,
    TAIL,
    UPPER,
    Text,
)

_AT_ONCE = 16

_DOMAINS = packed("com org net edu gov info app dev")
_SCRIPT_ENDINGS = packed("js py")
_NAME_ENDINGS = packed("js py net ai io sc")
_TITLES = packed("dr ft gen gov lt mr mrs ms mt prof rep rev sen sgt st")
_ABBREVIATIONS = packed(
    "al approx ca cf eq eqs fig figs jr ref resp sp spp sr subsp var viz vol vs"
)
_STREET = packed("st dr")
_ARTICLE = packed("the")
_BEFORE_A_PLACE = packed("in to from across outside around")
_BEFORE_A_LETTER = packed("vitamin type class phase group plan model figure table section")
_CLITICS = packed("s re ll ve d m")
_ENTITIES = packed("amp lt gt quot apos nbsp")
_ORDINALS = packed("st nd rd th")
_WEB = packed("www")
_SCHEMES = packed("http https ftp doi mailto")
_SURNAME_PREFIXES = packed("mc")


@step
def in_word(text: Text, at: int) -> bool:
    return text.classes[np.uint32(at)] <= TAIL


@step
def is_letter(text: Text, at: int) -> bool:
    return text.classes[at] <= UPPER


@step
def _find_class(text: Text, at: int, limit: int, least: int, most: int) -> int:
    """The first byte of a class from `least` to `most`. The search may stop at or past `limit`."""
    while True:
        passed = first_between(load(text.classes, at, _AT_ONCE), least, most)
        at += passed
        if passed < _AT_ONCE or at >= limit:
            return at


@step
def run_end(text: Text, at: int) -> int:
    """The end of a run of letters and digits."""
    return _find_class(text, at, len(text.classes), TAIL + 1, END)


@step
def class_end(text: Text, at: int) -> int:
    """The end of a run of one class."""
    run_class = text.classes[at]
    while text.classes[at] == run_class:
        at += 1
    return at


@step
def character_end(text: Text, at: int) -> int:
    after = at + 1
    while text.classes[after] == TAIL or (
        text.classes[after] == text.classes[at] and text.data[after] & 0xC0 == 0x80
    ):
        after += 1
    return after


@step
def _is_one_of(text: Text, start: int, end: int, words: np.ndarray) -> bool:
    if end - start > 7:
        return False
    packed = 0
    for i in range(start, end):
        packed = packed << 8 | text.data[i] | 0x20
    found = False
    for i in range(len(words)):
        found |= words[i] == packed
    return found


@step
def has_class(text: Text, start: int, end: int, wanted: int) -> bool:
    return _find_class(text, start, end, wanted, wanted) < end


@step
def is_ordinal(text: Text, start: int, end: int) -> bool:
    return _is_one_of(text, class_end(text, start), end, _ORDINALS)


@step
def _clitic_end(text: Text, at: int) -> int:
    """'s, 're, 'll, 've, 'd or 'm."""
    if text.classes[at] != APOSTROPHE:
        return at
    start = character_end(text, at)
    end = run_end(text, start)
    return end if _is_one_of(text, start, end, _CLITICS) else at


@step
def attached_clitic_end(text: Text, at: int) -> int:
    return _clitic_end(text, at) if in_word(text, at - 1) else at


@step
def negation_start(text: Text, start: int, end: int) -> int:
    """Where the "n't" that ends a word begins, or `end`."""
    at = end - 2
    if text.classes[at] != APOSTROPHE or text.data[end - 1] | 0x20 != ord("t"):
        return end
    while text.classes[at] == APOSTROPHE:
        at -= 1
    return at if at > start and text.data[at] | 0x20 == ord("n") else end


@step
def _dot_joins(text: Text, start: int, dot: int, end: int) -> bool:
    """Whether a dot is inside a name or number, not a full stop that lacks its space."""
    if text.classes[dot - 1] == DIGIT and text.classes[dot + 1] == DIGIT:
        return True
    initials = dot - start == 1 and end - dot == 2
    degree = dot - start == 2 and end - dot == 2 and text.classes[start] == UPPER
    return initials or degree or _is_one_of(text, dot + 1, end, _NAME_ENDINGS)


@step
def _joins(text: Text, start: int, mark: int, after: int, end: int) -> bool:
    """Whether the character at `mark` makes one word of `start:mark` and `after:end`."""
    mark_class, byte = text.classes[mark], text.data[mark]
    if mark_class == HYPHEN or byte == ord("_"):
        return True
    if mark_class == APOSTROPHE:
        return _clitic_end(text, mark) == mark
    if mark_class == DOT:
        return _dot_joins(text, start, mark, end)
    if text.classes[mark - 1] == DIGIT and text.classes[after] == DIGIT:
        return byte == ord(",") or byte == ord(":") or byte == ord("/")
    if byte == ord("&") or byte == ord("/"):  # AT&T, TCP/IP
        return end - start <= 8 and not has_class(text, start, end, LOWER)
    return False


@step
def _closing_end(text: Text, start: int, last_run: int, end: int) -> int:
    """Take in the signs that close C++, C#, CD4+, U.S. and Dr."""
    byte = text.data[end]
    if byte == ord("+") and is_letter(text, last_run):
        if text.data[end + 1] == ord("+"):
            return run_end(text, end + 2)
        if text.classes[last_run] == UPPER and not in_word(text, end + 1):
            return end + 1
    elif byte == ord("#"):
        if end - last_run == 1 and is_letter(text, last_run) and not in_word(text, end + 1):
            return end + 1
    elif byte == ord(".") and text.classes[end + 1] != DOT and is_letter(text, last_run):
        initials = end - last_run == 1 and last_run > start and text.classes[last_run - 1] == DOT
        return end + 1 if initials or _is_abbreviation(text, start, end) else end
    return end


@step
def _previous_word(text: Text, start: int) -> int:
    """Where the word one space before `start` begins, or `start`."""
    at = start - 1 if text.classes[start - 1] == SPACE and in_word(text, start - 2) else start
    while at < start and in_word(text, at - 1):
        at -= 1
    return at


@step
def _is_abbreviation(text: Text, start: int, dot: int) -> bool:
    following = text.classes[dot + 2] if text.classes[dot + 1] == SPACE else SPACE
    if text.classes[start] != UPPER:
        return following != UPPER and _is_one_of(text, start, dot, _ABBREVIATIONS)
    previous = _previous_word(text, start)
    after_a_name = previous < start and text.classes[previous] == UPPER
    if dot - start == 1:  # E. coli and John F. Kennedy, but not Plan B. Then
        initial = after_a_name and not _is_one_of(text, previous, start - 1, _BEFORE_A_LETTER)
        return following == LOWER or (following == UPPER and initial)
    if not has_class(text, start, dot, LOWER):
        return False
    if _is_one_of(text, start, dot, _TITLES):
        return not (after_a_name and _is_one_of(text, start, dot, _STREET))
    return following != UPPER and _is_one_of(text, start, dot, _ABBREVIATIONS)


@step
def is_final_abbreviation(text: Text, start: int, end: int) -> bool:
    """The last dot of "in the U.S. Farmers" ends a sentence. That of "the U.S. Army" does not."""
    if text.classes[end - 1] != DOT or not has_class(text, start, end - 1, DOT):
        return False
    previous = _previous_word(text, start)
    if _is_one_of(text, previous, start - 1, _ARTICLE):
        start, previous = previous, _previous_word(text, previous)
    opens = text.classes[end] == SPACE and text.classes[end + 1] == UPPER
    return opens and _is_one_of(text, previous, start - 1, _BEFORE_A_PLACE)


@step
def word_end(text: Text, start: int) -> int:
    last_run, end = start, run_end(text, start + 1)
    while text.classes[end] < PICTURE:
        after = character_end(text, end)
        if not in_word(text, after):
            return _closing_end(text, start, last_run, end)
        further = run_end(text, after)
        if not _joins(text, last_run, end, after, further):
            return _closing_end(text, start, last_run, end)
        last_run, end = after, further
    return end


@step
def _address_end(text: Text, at: int) -> int:
    """Up to white space, less the punctuation of the sentence around the address."""
    start = at
    at = _find_class(text, at, len(text.classes), PICTURE, END)
    while at - 1 > start and not in_word(text, at - 1) and text.data[at - 1] != ord("/"):
        at -= 1
    return at


@step
def _dotted_end(text: Text, at: int, limit: int) -> int:
    """The end of runs joined by . - _ or +, as in a host or a mailbox."""
    at = run_end(text, at)
    while at < limit and in_word(text, at + 1):
        byte = text.data[at]
        if byte != ord(".") and byte != ord("-") and byte != ord("_") and byte != ord("+"):
            break
        at = run_end(text, at + 1)
    return at


@step
def _host_end(text: Text, at: int) -> int:
    """The end of "@host.domain", as in an e-mail address or a Mastodon mention."""
    if text.data[at] != ord("@") or not in_word(text, at + 1):
        return at
    end = _dotted_end(text, at + 1, at + 255)
    return end if has_class(text, at, end, DOT) else at


@step
def link_end(text: Text, start: int, first_run: int) -> int:
    """A URL, a bare domain or an e-mail address."""
    if text.data[first_run] == ord(":") and text.classes[first_run + 1] < SPACE:
        slashes = text.data[first_run + 1] == ord("/") and text.data[first_run + 2] == ord("/")
        scheme = _is_one_of(text, start, first_run, _SCHEMES)
        return _address_end(text, start) if slashes or scheme else start
    end = _dotted_end(text, first_run, start + 64)
    if _host_end(text, end) > end:
        return _host_end(text, end)
    domain = end
    while domain > start and in_word(text, domain - 1):
        domain -= 1
    if domain == start or text.classes[domain - 1] != DOT:
        return start
    if _is_one_of(text, start, first_run, _WEB):
        return _address_end(text, start)
    if text.classes[domain] != LOWER or _is_one_of(text, domain, end, _SCRIPT_ENDINGS):
        return start
    if text.data[end] == ord("/") and 2 <= end - domain <= 4:
        return _address_end(text, start)
    country = end - domain == 2 and domain - start > 1
    return end if country or _is_one_of(text, domain, end, _DOMAINS) else start


@step
def handle_end(text: Text, at: int) -> int:
    """The end of letters, digits and underscores."""
    while in_word(text, at) or text.data[at] == ord("_"):
        at += 1
    return at


@step
def mention_end(text: Text, start: int) -> int:
    """@name, @name@server.example or @name.server.example."""
    end = handle_end(text, start + 1)
    if end == start + 1:
        return start
    dotted = _dotted_end(text, end, start + 255)
    if _host_end(text, dotted) > dotted:
        return _host_end(text, dotted)
    return end if has_class(text, end, dotted, UPPER) else dotted


@step
def escape_end(text: Text, start: int) -> int:
    """Markup left in the text: an HTML entity or tag, a backslash escape or a TeX command."""
    byte = text.data[start]
    if byte == ord("\\"):
        if text.data[start + 1] == ord("u") and text.classes[start + 2] == DIGIT:
            return min(run_end(text, start + 1), start + 6)
        return run_end(text, start + 1) if is_letter(text, start + 1) else start
    if byte == ord("&"):
        numeric = text.data[start + 1] == ord("#")
        end = run_end(text, start + 1 + numeric)
        if text.data[end] == ord(";") and (numeric or _is_one_of(text, start + 1, end, _ENTITIES)):
            return end + 1
    elif byte == ord("<"):
        name = start + 1 + (text.data[start + 1] == ord("/"))
        end = run_end(text, name)
        end += text.data[end] == ord("/")
        if text.classes[name] == LOWER and text.data[end] == ord(">"):
            return end + 1
    return start


@step
def hashtag_end(text: Text, start: int) -> int:
    end = handle_end(text, start + 1)
    while text.classes[end] == HYPHEN and end > start + 1:  # #COVID-19
        after = character_end(text, end)
        if text.classes[after] != DIGIT:
            break
        end = handle_end(text, after)
    lettered = has_class(text, start, end, LOWER) or has_class(text, start, end, UPPER)
    return end if lettered else start


@step
def _stays_whole(text: Text, start: int, capital: int, after: int) -> bool:
    """Whether a capital after small letters goes on with their word, as in McCoy, IoT and PhD."""
    alone = not is_letter(text, after) or (
        text.classes[after] == UPPER and text.classes[after + 1] == LOWER
    )
    a_word = text.data[capital] == ord("A") or text.data[capital] == ord("I")
    short = capital - start <= 3
    return (alone and short and not a_word) or _is_one_of(text, start, capital, _SURNAME_PREFIXES)


@step
def hashtag_word_end(text: Text, start: int, end: int) -> int:
    """One word of a hashtag: NYC|Marathon|2016, but iPhone, NFTs, COVID19 and McDonalds."""
    previous, at = text.classes[start], character_end(text, start)
    while at < end and text.data[at] != ord("_"):
        current, after = text.classes[at], character_end(text, at)
        if current == UPPER and previous == LOWER:
            if at - start > 1 and not _stays_whole(text, start, at, after):
                break
        elif current == UPPER and text.classes[after] == LOWER:
            if text.data[after] != ord("s") or text.classes[after + 1] == LOWER:
                break
        elif current == DIGIT and previous == LOWER and class_end(text, at) - at == 4:
            break
        previous, at = current, after
    return at
