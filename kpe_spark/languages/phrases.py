"""Roles and candidate phrases without a tagger: from function words, endings and capitals."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.languages import marks as mark
from kpe_spark.languages.words import UNDECIDED
from kpe_spark.text.characters import APOSTROPHE, LOWER, UPPER, Text
from kpe_spark.text.roles import MODIFIER, NOTHING, NOUN, VERB, hashtag_end
from kpe_spark.text.scanning import has_class, in_word
from kpe_spark.text.spans import Spans
from kpe_spark.text.tokens import IN_HASHTAG, OPENS_SENTENCE, PUNCTUATION, WORD, Tokens

_LONGEST_NAME, _LONGEST_HASHTAG = 4, 6


class Clues(NamedTuple):
    """A row a token. `segmented` holds a segmenter's roles."""

    tokens: Tokens
    marks: np.ndarray
    segmented: np.ndarray
    capitalises_nouns: bool
    longest_run: int


class Reading(NamedTuple):
    """A row a token."""

    roles: np.ndarray
    is_name: np.ndarray


@step
def _follows(tokens: Tokens, token: int) -> bool:
    """Whether there is such a token, and a phrase could run into it."""
    return token < len(tokens.flags) and not tokens.flags[token] & (OPENS_SENTENCE | IN_HASHTAG)


@step
def _is_content(clues: Clues, token: int) -> bool:
    return clues.tokens.kinds[token] == WORD and not clues.marks[token] & mark.FUNCTION_WORD


@step
def _is_capitalised(text: Text, tokens: Tokens, token: int) -> bool:
    return tokens.kinds[token] == WORD and text.classes[tokens.starts[token]] == UPPER


@step
def _is_inner_capital(text: Text, tokens: Tokens, token: int) -> bool:
    """After a colon, a quotation mark or a mention, a capital may only open a sentence."""
    if not (_follows(tokens, token) and _is_capitalised(text, tokens, token)):
        return False
    return tokens.kinds[token - 1] == WORD or text.data[tokens.starts[token - 1]] == ord(",")


@step
def _capitals_tell(text: Text, clues: Clues, first: int, end: int) -> bool:
    """They do not in a passage that has none, that shouts, or that is in title case."""
    small = inner = capitalised_function_words = 0
    for token in range(first, end):
        if clues.tokens.kinds[token] == WORD and not clues.tokens.flags[token] & IN_HASHTAG:
            is_content = _is_content(clues, token)
            is_inner = _is_inner_capital(text, clues.tokens, token)
            small += not _is_capitalised(text, clues.tokens, token)
            inner += is_inner and is_content
            capitalised_function_words += is_inner and not is_content
    return inner > 0 and capitalised_function_words <= small


@step
def _opens_name(text: Text, clues: Clues, token: int) -> bool:
    """Whether a name follows, at once or after a link."""
    following = token + 1
    if _follows(clues.tokens, following) and clues.marks[following] & mark.LINK:
        following += 1
        if _follows(clues.tokens, following) and clues.marks[following] & mark.BEFORE_NOUN:
            following += 1
    return _is_inner_capital(text, clues.tokens, following) and _is_content(clues, following)


@step
def _is_suffix(text: Text, tokens: Tokens, token: int) -> bool:
    """What is left of #İstanbul'da after the hashtag and the apostrophe."""
    if not _follows(tokens, token) or tokens.kinds[token - 1] != PUNCTUATION:
        return False
    start = tokens.starts[token]
    is_attached = in_word(text, tokens.starts[token - 1] - 1) and text.classes[start] == LOWER
    return is_attached and text.classes[start - 1] == APOSTROPHE


@step
def _common_role(clues: Clues, roles: np.ndarray, token: int) -> int:
    own, follows = clues.marks[token], _follows(clues.tokens, token)
    before = clues.marks[token - 1] if follows else 0
    if before & mark.BEFORE_NOUN:
        return NOUN
    if own & mark.VERB or before & mark.BEFORE_VERB:
        return VERB
    return VERB if own & mark.NOUN_OR_VERB and follows and roles[token - 1] == NOUN else NOUN


@step
def _is_attribute(text: Text, clues: Clues, roles: np.ndarray, token: int) -> bool:
    """In German, whether a word in small letters is the adjective of the next."""
    if not (clues.marks[token] & mark.ADJECTIVE and _follows(clues.tokens, token + 1)):
        return False
    after_noun = _follows(clues.tokens, token) and roles[token - 1] == NOUN
    is_verb = after_noun and _common_role(clues, roles, token) == VERB
    return _is_capitalised(text, clues.tokens, token + 1) and not is_verb


@step
def _role(text: Text, clues: Clues, reading: Reading, token: int, capitals_tell: bool) -> int:
    tokens = clues.tokens
    if not _is_content(clues, token):
        is_name = reading.is_name[token] and clues.marks[token] & mark.ALSO_NAME
        return NOUN if is_name else NOTHING
    if clues.segmented[token] != UNDECIDED:
        return clues.segmented[token]
    if tokens.flags[token] & IN_HASHTAG or reading.is_name[token]:
        return NOUN
    if _is_suffix(text, tokens, token):
        return NOTHING
    if capitals_tell and clues.capitalises_nouns:
        if has_class(text, tokens.starts[token], tokens.ends[token], UPPER):
            return NOUN
        return MODIFIER if _is_attribute(text, clues, reading.roles, token) else VERB
    return _common_role(clues, reading.roles, token)


@kernel
def read(text: Text, clues: Clues) -> Reading:
    tokens = clues.tokens
    reading = Reading(np.zeros(len(tokens.kinds), np.uint8), np.zeros(len(tokens.kinds), np.bool_))
    for passage in range(len(tokens.offsets) - 1):
        first, end = tokens.offsets[passage], tokens.offsets[passage + 1]
        capitals_tell = _capitals_tell(text, clues, first, end)
        for token in range(first, end):
            if capitals_tell and _is_capitalised(text, tokens, token):
                opens = _opens_name(text, clues, token) and not clues.marks[token] & mark.VERB
                reading.is_name[token] = opens or _is_inner_capital(text, tokens, token)
            reading.roles[token] = _role(text, clues, reading, token, capitals_tell)
    return reading


@step
def _goes_on(clues: Clues, reading: Reading, start: int, token: int) -> bool:
    """Whether `token` belongs to the run of words that begins at `start`."""
    tokens, roles, is_name, last = clues.tokens, reading.roles, reading.is_name, token - 1
    if not _follows(tokens, token) or roles[token] < MODIFIER:
        return False
    if clues.segmented[token] != UNDECIDED or clues.segmented[last] != UNDECIDED:
        return tokens.starts[token] == tokens.ends[last]
    if roles[token] == MODIFIER or roles[last] == MODIFIER:
        return roles[last] == MODIFIER
    if clues.marks[last] & mark.ENDS_PHRASE:
        return False
    if is_name[last] and not is_name[token]:  # l'Assemblée nationale
        return (
            last == start
            and _follows(tokens, last)
            and clues.marks[last - 1] & mark.BEFORE_NOUN != 0
        )
    if is_name[token] and not is_name[last]:  # huracán Sandy, but not presidente | Hugo Chávez
        return last == start and not (_follows(tokens, token + 1) and is_name[token + 1])
    return not clues.marks[last] & mark.DEFINITE or clues.marks[token] & mark.DEFINITE != 0


@step
def _is_linked(clues: Clues, reading: Reading, first: int, gap: int, start: int, end: int) -> bool:
    """Whether `first:gap` and `start:end` are one phrase, with the function words between them."""
    tokens, is_name = clues.tokens, reading.is_name
    if not 1 <= start - gap <= 2 or tokens.flags[first] & IN_HASHTAG:
        return False
    for token in range(first + 1, start + 1):
        if not _follows(tokens, token) or (token < gap and reading.roles[token] == NOTHING):
            return False
    words = gap - first + end - start
    if not clues.marks[gap] & mark.LINK or is_name[first] != is_name[end - 1]:
        return False
    if start - gap == 2:  # Universidad de los Andes
        return is_name[first] and clues.marks[gap + 1] & mark.BEFORE_NOUN != 0 and words <= 3
    return words <= 3 and is_name[gap - 1] == is_name[start]


@step
def _piece_end(clues: Clues, reading: Reading, start: int, run_end: int, is_whole: bool) -> int:
    """A run that is too long for a phrase is cut into pairs."""
    longest = max(clues.longest_run, _LONGEST_NAME * reading.is_name[start])
    return run_end if run_end - start <= (longest if is_whole else 3) else start + 2


@kernel
def find_phrases(clues: Clues, reading: Reading, documents: np.ndarray) -> Spans:
    roles, flags = reading.roles, clues.tokens.flags
    starts, ends = np.empty(len(roles), np.int32), np.empty(len(roles), np.int32)
    offsets = np.zeros(len(documents), np.int32)
    count = 0
    for document in range(len(documents) - 1):
        start = run_end = int(documents[document])
        while start < documents[document + 1]:
            is_hashtag, is_whole = flags[start] & IN_HASHTAG != 0, start >= run_end
            if is_hashtag:
                after = hashtag_end(flags, start)
            else:
                if is_whole:
                    run_end = start + 1
                    while roles[start] >= MODIFIER and _goes_on(clues, reading, start, run_end):
                        run_end += 1
                after = _piece_end(clues, reading, start, run_end, is_whole)
            end = after
            while start < end and roles[start] < MODIFIER:
                start += 1
            while start < end and roles[end - 1] != NOUN:
                end -= 1
            if 0 < end - start <= _LONGEST_HASHTAG:
                may_join = count > offsets[document]
                if may_join and _is_linked(
                    clues, reading, starts[count - 1], ends[count - 1], start, end
                ):
                    ends[count - 1] = end
                else:
                    starts[count], ends[count] = start, end
                    count += 1
            start = after
        offsets[document + 1] = count
    return Spans(starts[:count], ends[:count], offsets)
