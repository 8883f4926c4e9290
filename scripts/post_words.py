"""The words that the posts model knows, and what it is told of each."""

from typing import NamedTuple

import numpy as np
import post_vectors
import torch
from post_corpus import TABLE, Posts
from post_examples import Examples
from post_network import Vocabulary
from tallies import Tally

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import NO_HASH, look_up
from kpe_spark.rankers.posts.network import caseless_attributes
from kpe_spark.text.words import describe_words

PRETRAINED = {"bert": post_vectors.piece_vectors, "wordfreq": post_vectors.frequencies}
_COMMON_WORDS = 50_000
# How often a word must stand in the posts to be known, and a word or affix to get its own vector.
_KNOWN, _LEARNT = 4, 30


class Words(NamedTuple):
    """`rows` gives each id of the word table its row of `vocabulary`, and `known` lists rows.

    `attributes` has the hash of each known word, and then of each affix.
    """

    rows: np.ndarray
    vocabulary: Vocabulary
    known: np.ndarray
    spellings: list[str]
    attributes: np.ndarray


def describe(examples: Examples, raw: Posts, sources: list[str]) -> Words:
    met = strings.to_list(TABLE.words().lower)
    common = post_vectors.common_words(_COMMON_WORDS) if "wordfreq" in sources else []
    numbers = {word: row for row, word in enumerate(dict.fromkeys([*common, *met]))}
    spellings, rows = list(numbers), np.array([numbers[word] for word in met])
    attributes = caseless_attributes(describe_words(strings.from_list(spellings)))

    posts, lengths = examples.posts, np.diff(examples.posts.tokens)
    text = rows[np.append(raw.ids, posts.ids[~examples.is_raw.repeat(lengths)])]
    is_known = np.bincount(text, minlength=len(spellings)) >= _KNOWN
    is_known[: len(common)] = True
    known = np.flatnonzero(is_known)
    known = known[np.unique(attributes[known, 0], return_index=True)[1]]
    listed = [spellings[row] for row in known]

    sizes = np.append(np.diff(raw.tokens), lengths[~examples.is_raw])
    company = post_vectors.company_vectors(
        text, np.arange(len(sizes)).repeat(sizes), len(spellings)
    )
    facts = [
        company[known],
        *(tell(listed) for name, tell in PRETRAINED.items() if name in sources),
    ]
    given = np.zeros((len(spellings), sum(it.shape[1] for it in facts) + 1), np.float32)
    given[known] = np.hstack([*facts, np.ones((len(known), 1))])

    shown = np.bincount(rows[posts.ids], examples.weights.repeat(lengths), len(spellings))
    has_own = is_known & (shown >= _LEARNT)
    tally = Tally(attributes[shown > 0, 1:].ravel())
    affixes = tally.hashes[(tally[tally.hashes] >= _LEARNT) & (tally.hashes != NO_HASH)]
    affix_rows = look_up(affixes, attributes[:, 1:].ravel()).reshape(len(spellings), -1) + 1
    vocabulary = Vocabulary(*map(torch.from_numpy, [given, has_own * has_own.cumsum(), affix_rows]))
    return Words(rows, vocabulary, known, listed, np.append(attributes[known, 0], affixes))
