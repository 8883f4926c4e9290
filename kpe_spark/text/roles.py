"""What each token can be in a phrase, from its tag and the stop words."""

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.text import parts_of_speech as pos
from kpe_spark.text.characters import DIGIT, LOWER, PUNCTUATION, UPPER, Text
from kpe_spark.text.scanning import has_class
from kpe_spark.text.tokens import IN_HASHTAG, OPENS_SENTENCE, WORD, Tokens
from kpe_spark.text.words import COPULA, NAME_LIKE, ONE_LETTER, POSSESSIVE, STOP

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


@kernel
def assign_roles(text: Text, tokens: Tokens, traits: np.ndarray, tags: np.ndarray) -> np.ndarray:
    roles = np.zeros(len(tags), np.uint8)
    for token in range(len(tags)):
        trait, tag, start = traits[token], tags[token], tokens.starts[token]
        if tokens.kinds[token] != WORD or trait & (STOP | POSSESSIVE) == STOP:
            continue
        if tokens.flags[token] & IN_HASHTAG:
            roles[token] = NOUN if trait != ONE_LETTER else NOTHING
        elif trait & POSSESSIVE:
            roles[token] = OWNER_MARK if tag == pos.PARTICLE else NOTHING
        elif trait == NAME_LIKE:
            roles[token] = NOUN if _is_name(text, tokens, token, tag) else NOTHING
        elif trait == ONE_LETTER:
            roles[token] = NOUN if text.classes[start] == UPPER else NOTHING
        else:
            role = _ROLE_OF_TAG[tag]
            coined = role != NOUN and _is_coined(text, start, tokens.ends[token], role)
            roles[token] = NOUN if coined else role
            if role == MODIFIER and _ends_subject(text, tokens, traits, roles, token):
                roles[token] = NOUN
    return roles
