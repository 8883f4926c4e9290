"""Which documents are plainly English, by a sum over the tokens that English needs anyway."""

import functools
from typing import NamedTuple

import numpy as np

from kpe_spark.columnar import strings
from kpe_spark.columnar.growing import Numbering
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.columnar.strings import Strings, copy_bytes
from kpe_spark.idf.table import bundled_table
from kpe_spark.languages.grammar import languages_of_words
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.characters import UPPER, Text
from kpe_spark.text.tokens import IN_HASHTAG, LONGEST_WORD, SYMBOL, WORD, Tokens
from kpe_spark.text.words import STOP, Words

# A long document shows its language in this many tokens.
_SAMPLE_TOKENS = 300
_SAMPLE_BYTES = 1500
# The IDF of a word that English texts often have.
_COMMON, _VERY_COMMON = 13.0, 8.0
# What a word says for English.
_ENGLISH_FUNCTION_WORD, _COMMON_WORD, _RARE_WORD, _FOREIGN_WORD = 2, 1, -1, -3
_ANY_LANGUAGE = "rt via amp http https htt lol ok haha hahaha xd vs"


class Samples(NamedTuple):
    """Document `d` is judged by the tokens `starts[d]:ends[d]`."""

    starts: np.ndarray
    ends: np.ndarray


def englishness(batch: Analysis) -> tuple[np.ndarray, Samples]:
    """A score for each document, which is above 0 for nearly all English ones."""
    passages = batch.passages
    samples = _samples(batch.tokens.offsets, passages.offsets, passages.items)
    evidence = batch.table.derive(_evidence)
    return _add_up(batch.text, batch.tokens, batch.ids, evidence, samples), samples


def sample_texts(batch: Analysis, samples: Samples, documents: np.ndarray) -> list[str]:
    """The words of some documents, less links, mentions and hashtags, which mislead a detector."""
    data, offsets = _words(batch.text, batch.tokens, samples, documents)
    whole, bounds = data.tobytes(), offsets.tolist()
    return [whole[a:b].decode(errors="ignore") for a, b in zip(bounds, bounds[1:], strict=False)]


def _evidence(words: Words) -> np.ndarray:
    idf, hashes = bundled_table().describe(words), hash_strings(words.lower)
    foreign, neutral = _word_lists()
    return _weigh(words.lower, words.traits, idf, foreign.find(hashes), neutral.find(hashes))


@kernel
def _weigh(
    lower: Strings, traits: np.ndarray, idf: np.ndarray, foreign: np.ndarray, neutral: np.ndarray
) -> np.ndarray:
    """`foreign` and `neutral` give each word's place on those lists, or -1."""
    evidence = np.zeros(len(idf), np.int8)
    for word, length in enumerate(strings.lengths(lower)):
        is_stop, is_foreign = traits[word] & STOP != 0, foreign[word] >= 0
        # "die" and "man" are English too. The English table has "de" and "la" only from names.
        is_shared = is_stop or (idf[word] < _VERY_COMMON and length > 2)
        if length == 1 or (is_foreign and is_shared) or neutral[word] >= 0:
            continue
        if is_stop:
            evidence[word] = _ENGLISH_FUNCTION_WORD
        elif is_foreign or lower.offsets[word + 1] - lower.offsets[word] > length:
            evidence[word] = _FOREIGN_WORD
        else:
            evidence[word] = _COMMON_WORD if idf[word] < _COMMON else _RARE_WORD
    return evidence


@functools.cache
def _word_lists() -> list[Numbering]:
    lists = list(languages_of_words()), _ANY_LANGUAGE.split()
    return [Numbering.of(hash_strings(strings.from_list(words))) for words in lists]


@kernel
def _samples(tokens: np.ndarray, passages: np.ndarray, items: np.ndarray) -> Samples:
    """A list that follows the text, such as of references, may well be in another language."""
    samples = Samples(tokens[passages[:-1]], tokens[passages[1:]])
    for document, start in enumerate(samples.starts):
        for passage in range(passages[document] + 1, passages[document + 1]):
            if items[passage] >= 0 > items[passage - 1] and tokens[passage] > start:
                samples.ends[document] = tokens[passage]
                break
        samples.ends[document] = min(samples.ends[document], start + _SAMPLE_TOKENS)
    return samples


@step
def _unspaced_letters(text: Text, tokens: Tokens, token: int) -> int:
    """How much of a symbol is Thai, kana, Han or the like, or an overlong word, by lead bytes."""
    letters = 0
    for at in range(tokens.starts[token], tokens.ends[token]):
        letters += 0xE0 <= text.data[at] <= 0xED and text.data[at] != 0xE2
    return letters


@kernel
def _add_up(
    text: Text, tokens: Tokens, ids: np.ndarray, evidence: np.ndarray, samples: Samples
) -> np.ndarray:
    scores = np.zeros(len(samples.starts), np.int32)
    for document in range(len(scores)):
        score = 0
        for token in range(np.uint32(samples.starts[document]), np.uint32(samples.ends[document])):
            if tokens.kinds[token] == SYMBOL:
                score -= 2 * _unspaced_letters(text, tokens, token)
            elif tokens.kinds[token] == WORD and not tokens.flags[token] & IN_HASHTAG:
                says = evidence[np.uint32(ids[token])]
                is_name = says == _RARE_WORD and text.classes[tokens.starts[token]] == UPPER
                score += 0 if is_name else says
        scores[document] = score
    return scores


@kernel
def _words(text: Text, tokens: Tokens, samples: Samples, documents: np.ndarray) -> Strings:
    most = min(len(documents) * (_SAMPLE_BYTES + LONGEST_WORD), len(text.data) + len(tokens.kinds))
    data, offsets = np.empty(most, np.uint8), np.zeros(len(documents) + 1, np.int32)
    at = 0
    for row, document in enumerate(documents):
        for token in range(samples.starts[document], samples.ends[document]):
            room, kind = offsets[row] + _SAMPLE_BYTES - at, tokens.kinds[token]
            is_word = kind == WORD or (
                kind == SYMBOL and _unspaced_letters(text, tokens, token) > 0
            )
            if is_word and room > 0 and not tokens.flags[token] & IN_HASHTAG:
                start = tokens.starts[token]
                at = copy_bytes(text.data, start, min(tokens.ends[token], start + room), data, at)
                data[at], at = ord(" "), at + 1
        offsets[row + 1] = at
    return Strings(data[:at], offsets)
