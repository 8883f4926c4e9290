"""Train the bundled posts model.

python scripts/train_posts.py DATA [--without vidhya] [--output FOLDER]
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from descent import minimise
from post_corpus import LABELLED, letter_hashes, raw_sources
from post_counts import features, levels, stored_counts
from post_examples import Examples, gather
from post_network import Batch, Network
from post_words import PRETRAINED, Words, describe

from kpe_spark.model import Model, ModelInfo
from kpe_spark.models import BUNDLED
from kpe_spark.rankers.posts.network import circumstances
from kpe_spark.taggers.tags import Sentences
from kpe_spark.text.spans import Spans

BATCH_POSTS, RATE, WEIGHT_DECAY = 128, 7e-3, 0.15
RAW_POSTS_BY_EPOCH = [80_000] * 11 + [30_000]
LOOSE_WEIGHT = 1 / 3


class Training(NamedTuple):
    """Each run, known word and stored code has a row of `features`."""

    examples: Examples
    words: Words
    features: np.ndarray
    of_runs: np.ndarray
    of_words: np.ndarray
    of_codes: np.ndarray
    arrays: dict[str, np.ndarray]


def prepare(data: Path, sources: list[str]) -> Training:
    examples, counts, raw = gather(data, sources)
    posts, words = examples.posts, describe(examples, raw, sources)
    of_runs = levels(counts.of(posts.hashes, examples.folds[posts.owners]))
    of_words = levels(counts.of(letter_hashes(words.spellings)))
    of_codes, arrays = stored_counts(counts)
    distinct = np.unique(np.concatenate([of_runs, of_codes]))
    rows = map(distinct.searchsorted, (of_runs, of_words, of_codes))
    return Training(examples, words, features(distinct), *rows, arrays)


def batches(examples: Examples) -> list[np.ndarray]:
    chance, (_, _, is_raw, is_loose, _, weights) = np.random.default_rng(0), examples
    order = []
    weights = np.where(is_loose, LOOSE_WEIGHT * weights, weights)
    for size in RAW_POSTS_BY_EPOCH:
        rates = np.where(is_raw, weights * size / weights[is_raw].sum(), weights**0.5)
        order += list(chance.permutation(np.flatnonzero(chance.random(len(rates)) < rates)))
    return np.array_split(order, len(order) // BATCH_POSTS)


def as_batch(training: Training, chosen: np.ndarray) -> tuple[Batch, torch.Tensor]:
    """Some posts, and which of their runs are right."""
    posts, right, _, is_loose, _, _ = training.examples
    lengths, sizes = (it[chosen + 1] - it[chosen] for it in (posts.tokens, posts.runs))
    tokens = Sentences(posts.tokens[chosen], lengths).tokens()
    runs = Sentences(posts.runs[chosen], sizes).tokens()
    offsets, owners = np.append(0, lengths.cumsum()), np.arange(len(chosen)).repeat(sizes)
    shifts = (offsets[:-1] - posts.tokens[chosen])[owners]
    starts, lasts = posts.starts[runs] + shifts, posts.ends[runs] - 1 + shifts
    words, counts = training.words.rows[posts.ids[tokens]], training.of_runs[runs]
    word_counts = np.zeros(len(tokens), np.int64)
    word_counts[starts[starts == lasts]] = counts[starts == lasts]
    word_counts *= training.words.vocabulary.given[words, -1].numpy() > 0
    rows = circumstances(
        posts.uses[tokens], offsets, offsets[1:], Spans(starts, lasts + 1, sizes), counts
    )
    of_tokens = words, rows, word_counts, is_loose[chosen].repeat(lengths)
    columns = (torch.from_numpy(it).long() for it in (*of_tokens, owners, starts, lasts, counts))
    return Batch(offsets, *columns), torch.from_numpy(right[runs])


def fit(training: Training) -> Model:
    def loss_of(chosen: np.ndarray) -> torch.Tensor:
        """Any of a post's right runs will do."""
        batch, right = as_batch(training, chosen)
        odds, totals = network(batch).double().exp(), torch.zeros(len(chosen), dtype=torch.double)
        every, wanted = (totals.index_add(0, batch.owners, it) for it in (odds, odds * right))
        return (every / wanted).log().mean()

    torch.manual_seed(0)
    network = Network(training.words.vocabulary, torch.from_numpy(training.features))
    minimise(network, loss_of, batches(training.examples), RATE, WEIGHT_DECAY)
    rows = map(torch.from_numpy, (training.words.known, training.of_words, training.of_codes))
    arrays = training.arrays | network.arrays(*rows) | {"attributes": training.words.attributes}
    return Model(ModelInfo(method="posts"), arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", action="append", default=[], metavar="SOURCE")
    parser.add_argument("--output", type=Path, default=BUNDLED / "posts")
    arguments = parser.parse_args()
    sources = [LABELLED, *raw_sources(arguments.data), *PRETRAINED]
    if unknown := set(arguments.without) - set(sources):
        parser.error(f"there is no source {min(unknown)}. The sources are: {', '.join(sources)}.")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    used = [source for source in sources if source not in arguments.without]
    fit(prepare(arguments.data, used)).write(arguments.output)


if __name__ == "__main__":
    main()
