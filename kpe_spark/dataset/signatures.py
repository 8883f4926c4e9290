"""Hashes that near-copies of a post have in common, so that they meet without comparing pairs.

Only a post's own words count, by their keys. Two posts share a signature if:

- each has at most two words that the other lacks, and they share four; or one, and they share three
- they have a run of words in common: five with three that are not stop words, or six with two
- they open with the same five words, two of which are not stop words
"""

import itertools
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kpe_spark.columnar.hashing import SEED
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.dataset.wording import analysed, own_words
from kpe_spark.text.analysis import Analyser
from kpe_spark.text.hashtag_costs import pair_hash
from kpe_spark.text.words import NAME_LIKE, STOP

# Copies have the same `wording`. Near-copies have one of their `signatures` in common.
SIGNED = pa.schema({"wording": pa.int64(), "signatures": pa.list_(pa.int64())})

# Lengths of runs, with how many of their words must be no stop words, lest they meet by chance.
_RUNS, _OPENING = ((5, 3), (6, 2)), (5, 2)
# In any fixed order of words, the first six that two such posts share are among each one's first
# eight. So every choice of six of those is a signature. Stop words come last in our order.
_CHOSEN, _CHANGED = 6, 2
_POOL = _CHOSEN + _CHANGED
_LAST = np.uint64(1 << 63)


class _Words(NamedTuple):
    """Post `p` has the words `hashes[offsets[p]:offsets[p + 1]]`. A stop word's top bit is set."""

    hashes: np.ndarray
    offsets: np.ndarray


def sign_posts(texts: pa.Array, analyser: Analyser | None = None) -> pa.RecordBatch:
    """A row of `SIGNED` for each post, raw or labelled. A post with no words has no signatures."""
    parts = [pa.RecordBatch.from_pylist([], SIGNED)]
    for batch in analysed(texts, analyser):
        own = np.flatnonzero(own_words(batch))
        stops = batch.traits.take(own) & (STOP | NAME_LIKE) != 0
        hashes = batch.key_hashes.take(own) & ~_LAST | stops * _LAST
        words = _Words(hashes, np.searchsorted(own, batch.documents))
        wordings, signatures, offsets = _sign(words, _CHOICES)
        lists = pa.ListArray.from_arrays(offsets, signatures.view(np.int64))
        parts.append(pa.record_batch([wordings.view(np.int64), lists], schema=SIGNED))
    return pa.concat_batches(parts)


def _choices() -> np.ndarray:
    """Row `n` has the choices from a pool of `n` words, as bit masks, and then zeros."""
    rows = [
        [
            sum(1 << word for word in chosen)
            for size in range(max(1, pool - _CHANGED), min(pool, _CHOSEN) + 1)
            if size == pool or size >= 2 + pool - size
            for chosen in itertools.combinations(range(pool), size)
        ]
        for pool in range(_POOL + 1)
    ]
    return np.array(list(itertools.zip_longest(*rows, fillvalue=0))).T.copy()


_CHOICES = _choices()


@step
def _hash_run(words: np.ndarray) -> tuple[np.uint64, int]:
    """The hash of words in order, and how many are not stop words."""
    state, telling = SEED, 0
    for i in range(len(words)):
        state = pair_hash(state, words[i])
        telling += words[i] < _LAST
    return state, telling


@step
def _hash_choice(pool: np.ndarray, mask: int) -> np.uint64:
    state = ~SEED
    for i in range(len(pool)):
        if mask >> i & 1:
            state = pair_hash(state, pool[i])
    return state


@kernel
def _sign(posts: _Words, choices: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    wordings = np.empty(len(posts.offsets) - 1, np.uint64)
    signatures = np.empty(
        len(_RUNS) * len(posts.hashes) + len(wordings) * choices.shape[1], np.uint64
    )
    offsets = np.zeros(len(posts.offsets), np.int32)
    count = 0
    for post in range(len(wordings)):
        words = posts.hashes[posts.offsets[post] : posts.offsets[post + 1]]
        wordings[post] = _hash_run(words)[0]
        for run in _RUNS:
            for start in range(len(words) - run[0] + 1):
                length, least = _OPENING if start == 0 and run[0] == _OPENING[0] else run
                signatures[count], telling = _hash_run(words[start : start + length])
                count += telling >= least
        pool = np.unique(words)[:_POOL]
        for mask in choices[len(pool)]:
            if mask:
                signatures[count] = _hash_choice(pool, mask)
                count += 1
        offsets[post + 1] = count
    return wordings, signatures[:count], offsets
