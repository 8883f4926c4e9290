"""What each token can be in a phrase, from its tag and the stop words."""

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.text import parts_of_speech as pos
from kpe_spark.text.characters import APOSTROPHE, DIGIT, HYPHEN, LOWER, PUNCTUATION, UPPER, Text
from kpe_spark.text.scanning import has_class
from kpe_spark.text.tokens import IN_HASHTAG, OPENS_HASHTAG, OPENS_SENTENCE, WORD, Tokens
from kpe_spark.text.words import COPULA, NAME_LIKE, ONE_LETTER, POSSESSIVE, STOP, TAKES_LABEL

# In order, so that `role >= MODIFIER` means an adjective or a noun.
NOTHING, OWNER_MARK, OTHER_WORD, VERB, MODIFIER, NOUN = range(6)

# A word that the tagger takes for a sign or a foreign word is a name that it does not know.
_ROLE_NAMES = {
    **dict.fromkeys(["NOUN", "PROPN", "X", "SYM", "PUNCT"], NOUN),
    **dict.fromkeys(["ADJ", "PARTICIPLE"], MODIFIER),
    "VERB": VERB,
}
_ROLE_OF_TAG = np.array([_ROLE_NAMES.get(tag, OTHER_WORD) for tag in pos.TAGS], np.uint8)


def worth_tagging(tokens: Tokens, traits: np.ndarray) -> np.ndarray:
    """The tokens whose role depends on their tag: about half of all."""
    open_class = traits & (STOP | POSSESSIVE) != STOP
    return open_class & (tokens.kinds == WORD) & (tokens.flags & IN_HASHTAG == 0)


@step
def _in_capitals(text: Text, tokens: Tokens, token: int) -> bool:
    start, end = tokens.starts[token], tokens.ends[token]
    lettered = tokens.kinds[token] == WORD and end - start > 1 and text.classes[start] == UPPER
    return lettered and not has_class(text, start, end, LOWER)


@step
def _follows(tokens: Tokens, token: int) -> bool:
    """Whether there is such a token, with another before it in its sentence."""
    return token < len(tokens.flags) and not tokens.flags[token] & OPENS_SENTENCE


@step
def _is_name(text: Text, tokens: Tokens, token: int, tag: int) -> bool:
    if not _in_capitals(text, tokens, token):
        return tag == pos.PROPER_NOUN
    before, after = _follows(tokens, token), _follows(tokens, token + 1)
    return (before or after) and not (
        (before and _in_capitals(text, tokens, token - 1))
        or (after and _in_capitals(text, tokens, token + 1))
    )


@step
def _is_coined(text: Text, start: int, end: int, role: int) -> bool:
    """C# is a name wherever it stands, and so is IL6, though 3D may be an adjective."""
    signed = has_class(text, start, end, PUNCTUATION)
    return signed or (role < MODIFIER and has_class(text, start, end, DIGIT))


@step
def _ends_subject(
    text: Text, tokens: Tokens, traits: np.ndarray, roles: np.ndarray, token: int
) -> bool:
    """An adjective between a noun and "is" is a noun too, unless it is "available" or its like."""
    if not (_follows(tokens, token) and _follows(tokens, token + 1)):
        return False
    end = tokens.ends[token]
    able = text.data[end - 3] | 0x20 == ord("b") and text.data[end - 2] | 0x20 == ord("l")
    return traits[token + 1] & COPULA != 0 and roles[token - 1] == NOUN and not able


@step
def _is_lone_name(text: Text, tokens: Tokens, token: int) -> bool:
    """A capitalised word inside a sentence, between words that are not."""
    if not _follows(tokens, token) or text.classes[tokens.starts[token]] != UPPER:
        return False
    next_too = _follows(tokens, token + 1) and text.classes[tokens.starts[token + 1]] == UPPER
    after_small = text.classes[tokens.starts[token - 1]] == LOWER
    return after_small and not next_too and not _in_capitals(text, tokens, token)


@step
def _by_tag(text: Text, tokens: Tokens, token: int, tag: int) -> int:
    role, start, end = _ROLE_OF_TAG[tag], tokens.starts[token], tokens.ends[token]
    if role == NOUN or _is_coined(text, start, end, role):
        return NOUN
    if role == OTHER_WORD and has_class(text, start, end, HYPHEN):
        return MODIFIER
    return NOUN if role < MODIFIER and _is_lone_name(text, tokens, token) else role


@step
def _is_label(text: Text, tokens: Tokens, traits: np.ndarray, token: int) -> bool:
    """The A of "vitamin A", or the 2 of "type 2"."""
    if not (_follows(tokens, token) and traits[token - 1] == TAKES_LABEL):
        return False
    start = tokens.starts[token]
    return tokens.ends[token] - start == 1 and UPPER <= text.classes[start] <= DIGIT


@step
def _is_owner_mark(text: Text, tokens: Tokens, trait: int, tag: int, token: int) -> bool:
    start = tokens.starts[token]
    if tokens.kinds[token] == WORD:
        return trait & POSSESSIVE != 0 and tag == pos.PARTICLE
    return text.classes[start] == APOSTROPHE and text.data[start - 1] == ord("s")


@step
def _name_empty_hashtags(tokens: Tokens, roles: np.ndarray) -> None:
    """#MeToo is a name, though it has only stop words."""
    for start in range(len(roles)):
        if tokens.flags[start] & OPENS_HASHTAG:
            end, empty = hashtag_end(tokens.flags, start), True
            for token in range(start, end):
                empty &= roles[token] == NOTHING and tokens.kinds[token] == WORD
            for token in range(start, end if empty and end - start > 1 else start):
                roles[token] = NOUN


@step
def hashtag_end(flags: np.ndarray, start: int) -> int:
    end = start + 1
    while end < len(flags) and flags[end] & (IN_HASHTAG | OPENS_HASHTAG) == IN_HASHTAG:
        end += 1
    return end


@kernel
def assign_roles(text: Text, tokens: Tokens, traits: np.ndarray, tags: np.ndarray) -> np.ndarray:
    roles = np.zeros(len(tags), np.uint8)
    for token in range(len(tags)):
        trait, tag, start = traits[token], tags[token], tokens.starts[token]
        is_word = tokens.kinds[token] == WORD and not trait & STOP
        if tokens.flags[token] & IN_HASHTAG:
            roles[token] = NOUN if is_word and trait != ONE_LETTER else NOTHING
        elif _is_label(text, tokens, traits, token):
            roles[token - 1] = roles[token] = NOUN
        elif not is_word:
            if _is_owner_mark(text, tokens, trait, tag, token) and roles[token - 1] >= OTHER_WORD:
                roles[token - 1], roles[token] = NOUN, OWNER_MARK
        elif trait == NAME_LIKE:
            roles[token] = NOUN if _is_name(text, tokens, token, tag) else NOTHING
        elif trait == ONE_LETTER:
            smiley = text.data[start - 1] == ord(":") or text.data[start - 1] == ord(";")
            roles[token] = NOUN if text.classes[start] == UPPER and not smiley else NOTHING
        else:
            roles[token] = _by_tag(text, tokens, token, tag)
            if roles[token] == MODIFIER and _ends_subject(text, tokens, traits, roles, token):
                roles[token] = NOUN
    _name_empty_hashtags(tokens, roles)
    return roles
