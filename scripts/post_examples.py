"""The posts model's examples: General-Twitter's, and raw posts with their hashtags as labels."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from corpora import read_records
from post_corpus import (
    LABELLED,
    Posts,
    analyse,
    letter_hashes,
    raw_sources,
    read_raw,
    without_marks,
)
from post_counts import RunCounts
from tallies import Tally, paired

from kpe_spark.text.tokens import IN_HASHTAG

_LABELLED_FOLDS = 20
# A user's archive is none of ours, so most raw posts take their counts from the other sources.
_FOREIGN = 0.8
# Posts that pass the paper's rules are put in the form of its data, and so is this share of others.
_AS_PUBLISHED = 0.4
# A post whose keyphrase is commoner than this is shown less often: campaigns teach little.
_COMMON = 20
_LEAST_TOKENS = 5


class Examples(NamedTuple):
    """`right` has a row a run, and the others one a post. A loose one fails the paper's rules."""

    posts: Posts
    right: np.ndarray
    is_raw: np.ndarray
    is_loose: np.ndarray
    folds: np.ndarray
    weights: np.ndarray


def gather(data: Path, sources: list[str]) -> tuple[Examples, RunCounts, Posts]:
    """The examples, the counts, and every raw post as it was written."""
    chance = np.random.default_rng(0)
    labelled = read_records(data / "posts" / LABELLED / "train.*") if LABELLED in sources else []
    texts, origins = read_raw(data, [source for source in raw_sources(data) if source in sources])
    raw = analyse(texts)
    others = chance.choice(np.unique(origins), len(origins))
    raw_folds = _LABELLED_FOLDS + np.where(chance.random(len(origins)) < _FOREIGN, origins, others)

    hashtags = raw.flags[raw.starts] & IN_HASHTAG > 0
    tags, tagged = raw.owners[hashtags], np.unique(raw.owners[hashtags])
    inside = tags[raw.ends[hashtags] < raw.tokens[tags + 1]]
    passes = np.isin(tagged, inside) & (np.bincount(tags)[tagged] == 1)
    published = passes | (chance.random(len(tagged)) < _AS_PUBLISHED)
    plain = np.empty(len(tagged), object)
    for form in (False, True):
        plain[published == form] = without_marks(
            [texts[i] for i in tagged[published == form]], form
        )
    posts = analyse([*(record["text"] for record in labelled), *plain])
    answers = np.append(
        paired(letter_hashes([it["keywords"][0] for it in labelled]), np.arange(len(labelled))),
        paired(raw.hashes[hashtags], len(labelled) + tagged.searchsorted(tags)),
    )
    right = Tally(answers)[paired(posts.hashes, posts.owners)] > 0
    is_raw = np.arange(len(posts.tails)) >= len(labelled)
    folds = np.append(chance.integers(0, _LABELLED_FOLDS, len(labelled)), raw_folds[tagged])

    rarity = (_COMMON / Tally(posts.hashes[right])[posts.hashes[right]]).clip(max=1) ** 0.7
    weights = np.zeros(len(folds))
    np.maximum.at(weights, posts.owners[right], rarity)
    weights[is_raw & (np.diff(posts.tokens) < _LEAST_TOKENS)] = 0

    in_labelled = ~is_raw[posts.owners]
    counts = RunCounts(posts, [right & in_labelled, in_labelled], raw, (folds, raw_folds))
    is_loose = np.append(np.zeros(len(labelled), bool), ~passes)
    return Examples(posts, right, is_raw, is_loose, folds, weights), counts, raw
