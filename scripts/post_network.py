"""The posts model's network in torch, and its weights in the integers that the ranker reads."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from kpe_spark.rankers.posts import network as fixed
from kpe_spark.rankers.posts.network import FAR, NEAR, PAIRS, RUN_WIDTH, WIDTH, neighbours
from kpe_spark.rankers.posts.runs import LONGEST_RUN

DROPOUT, WORD_DROPOUT = 0.1, 0.4


class Vocabulary(NamedTuple):
    """A row a word. The last column of `given` is 1 for a known word, and the others have only 0.

    Rows of embeddings count from 1: 0 stands for none.
    """

    given: Tensor
    own_rows: Tensor
    affix_rows: Tensor


class Batch(NamedTuple):
    """Post `p` has tokens `posts[p]:posts[p + 1]`. `counts` indexes the rows of `features`."""

    posts: np.ndarray
    # A row a token
    words: Tensor
    circumstances: Tensor
    word_counts: Tensor
    loose: Tensor
    # A row a run
    owners: Tensor
    starts: Tensor
    lasts: Tensor
    counts: Tensor


class Network(nn.Module):
    def __init__(self, vocabulary: Vocabulary, features: Tensor) -> None:
        super().__init__()
        self.vocabulary, self.features = vocabulary, features
        self.given = nn.Linear(vocabulary.given.shape[1], WIDTH, bias=False)
        self.own = nn.Embedding(int(vocabulary.own_rows.max()) + 1, WIDTH, 0)
        self.affixes = nn.EmbeddingBag(
            int(vocabulary.affix_rows.max()) + 1, WIDTH, mode="sum", padding_idx=0
        )
        self.word_counts = nn.Linear(features.shape[1], WIDTH, bias=False)
        self.uses = nn.Embedding(PAIRS, WIDTH)
        self.pairs = nn.Linear(features.shape[1], WIDTH, bias=False)
        self.near, self.far = nn.Linear(3 * WIDTH, WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.shares = nn.Linear(3 * WIDTH, 3 * RUN_WIDTH)
        # Loose labels have habits of their own. These weights learn them, and are not shipped.
        self.loose_words = nn.Parameter(torch.zeros(WIDTH))
        self.loose_lengths = nn.Embedding(LONGEST_RUN, RUN_WIDTH)
        self.loose_counts = nn.Linear(features.shape[1], RUN_WIDTH, bias=False)
        self.counts = nn.Sequential(
            nn.Linear(features.shape[1], WIDTH), nn.ReLU(), nn.Linear(WIDTH, RUN_WIDTH)
        )
        self.lengths = nn.Embedding(LONGEST_RUN, RUN_WIDTH)
        self.output = nn.Linear(RUN_WIDTH, 1, bias=False)
        tables = self.own, self.affixes, self.uses, self.lengths
        for table in (*tables, self.loose_lengths, self.loose_counts):
            table.weight.data *= 0.02

    def spellings(self, words: Tensor) -> Tensor:
        """What a word adds for being that word, beside what its affixes add."""
        rows = self.vocabulary.own_rows[words]
        if self.training:
            rows = rows * (torch.rand(len(rows)) > WORD_DROPOUT)
        given = self._thinned(self.vocabulary.given[words], WORD_DROPOUT)
        return self.given(given) + self.own(rows)

    def _tokens(self, batch: Batch) -> Tensor:
        words, places = batch.words.unique(return_inverse=True)
        spelt = self.spellings(words) + self.affixes(self.vocabulary.affix_rows[words])
        return (
            embedding(places, spelt)
            + self.word_counts(self.features[batch.word_counts])
            + self.uses(batch.circumstances[:, :2]).sum(dim=1)
            + self.pairs(self.features[batch.circumstances[:, 2] - PAIRS])
            + batch.loose[:, None] * self.loose_words
        )

    def forward(self, batch: Batch) -> Tensor:
        """A logit a run."""
        vectors = self._thinned(self._tokens(batch))
        sizes = torch.tensor(np.diff(batch.posts)).long()
        near = self._thinned(self.near(_around(vectors, batch.posts, NEAR)).relu())
        means = torch.segment_reduce(near, "mean", lengths=sizes).repeat_interleave(sizes, dim=0)
        far = self._thinned(self.far(torch.hstack([_around(near, batch.posts, FAR), means])).relu())
        opening, closing, inside = self.shares(torch.hstack([vectors, near, far])).chunk(3, dim=1)
        sums = inside.cumsum(dim=0)
        hidden = embedding(batch.starts, opening + inside - sums)
        hidden = hidden + embedding(batch.lasts, closing + sums)
        codes, places = batch.counts.unique(return_inverse=True)
        loose, counts = batch.loose[batch.starts], self.counts(self.features[codes])
        lengths = torch.cat([self.lengths.weight, self.lengths.weight + self.loose_lengths.weight])
        counts = torch.cat([counts, counts + self.loose_counts(self.features[codes])])
        hidden = hidden + embedding(batch.lasts - batch.starts + LONGEST_RUN * loose, lengths)
        hidden = hidden + embedding(places + len(codes) * loose, counts)
        return self.output(hidden.relu())[:, 0]

    def _thinned(self, values: Tensor, share: float = DROPOUT) -> Tensor:
        """Dropout, with masks that repeat within a batch: drawing them is most of its cost."""
        if not self.training:
            return values
        masks = (torch.rand(61, values.shape[1]) > share) / (1 - share)
        return values * masks[torch.arange(len(values)) % len(masks)]

    @torch.no_grad()
    def arrays(self, words: Tensor, word_counts: Tensor, counts: Tensor) -> dict[str, np.ndarray]:
        """`vectors` has a row for each of `words`, and then one an affix."""
        spelt = self.spellings(words) + self.word_counts(self.features[word_counts])
        vectors = torch.cat([spelt, self.affixes.weight[1:]])
        pairs, counted = self.pairs(self.features[counts]), self.counts(self.features[counts])
        step = fixed.ONE / fixed.VECTOR_STEP
        arrays = {
            "vectors": _integers(vectors, step, np.int8),
            "circumstances": _integers(torch.cat([self.uses.weight, pairs]), step, np.int8),
            "counts": _integers(counted, fixed.ONE, np.int16),
            "lengths": _integers(self.lengths.weight, fixed.ONE, np.int16),
            "output": _integers(self.output.weight[0], 1 << fixed.WEIGHT_SHIFT, np.int16),
        }
        for name, layer in {"near": self.near, "far": self.far, "shares": self.shares}.items():
            arrays[f"{name}.weight"] = _integers(layer.weight.T, 1 << fixed.WEIGHT_SHIFT, np.int16)
            arrays[f"{name}.bias"] = _integers(
                layer.bias + 0.5 / fixed.ONE, fixed.LOGIT_ONE, np.int32
            )
        return arrays


def _around(states: Tensor, posts: np.ndarray, reach: int) -> Tensor:
    rows = torch.from_numpy(neighbours(posts, posts[1:], reach))
    return embedding(rows, nn.functional.pad(states, (0, 0, 1, 0))).flatten(1)


def _integers(values: Tensor, one: float, kind: type) -> np.ndarray:
    limit = np.iinfo(kind).max
    return np.ascontiguousarray((values.numpy() * one).round().clip(-limit, limit), kind)
