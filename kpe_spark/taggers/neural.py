"""What the torch taggers share: their examples, their storage, and running their network."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from kpe_spark.columnar import strings
from kpe_spark.columnar.growing import GrowingArray, GrowingStrings, Numbering
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.idf.table import IdfTable
from kpe_spark.options import Options
from kpe_spark.rankers.ranking import Setup
from kpe_spark.taggers.encoder import Encoder, Sizes, Spelt, best_device, rows_of
from kpe_spark.taggers.fitting import Fitting, fit
from kpe_spark.taggers.inference import FoldedEncoder
from kpe_spark.taggers.tagger import Tagger, Tagging, check_tagged
from kpe_spark.taggers.tags import Sentences, right_tags
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.words import Words
from kpe_spark.training.corpus import Arrays, Corpus, Progress, stored

# Weight decay leaves weights so small that a processor takes a slow path for their products.
_NEGLIGIBLE = 1e-12


class NeuralTraining(Tagging, Fitting, Sizes):
    """A key that stands under `min_count` times shares the unknown word's row, and so trains it."""

    min_count: int = Field(2, ge=1)


class Network(nn.Module):
    """An encoder, and a tagger's own layers above it."""

    encoder: Encoder
    transitions: Tensor

    def emissions(self, states: Tensor, features: Tensor, lengths: np.ndarray) -> Tensor:
        raise NotImplementedError

    def loss(
        self, states: Tensor, features: Tensor, lengths: np.ndarray, tags: np.ndarray
    ) -> Tensor:
        """The mean over the sentences."""
        raise NotImplementedError


class Examples(NamedTuple):
    """`ids`, `features` and `tags` have a row a token. `ids` indexes `words`."""

    vocabulary: np.ndarray
    words: Spelt
    ids: np.ndarray
    features: np.ndarray
    tags: np.ndarray
    sentences: Sentences


class NeuralTagger(Tagger):
    """A subclass gives `Training`, `scheme`, `build` and `features`."""

    Training: ClassVar[type[NeuralTraining]]

    @classmethod
    def build(cls, settings: Any, words: int) -> Network:
        raise NotImplementedError

    @classmethod
    def features(
        cls, batch: Analysis, settings: Any, options: Options, idf: IdfTable
    ) -> np.ndarray:
        """A float32 row a token."""
        raise NotImplementedError

    def __init__(self, setup: Setup) -> None:
        self.settings = self.Training.parse(setup.settings)
        super().__init__(setup, self.settings)
        vocabulary = stored(setup.arrays, "vocabulary", np.uint64, None)
        self._vocabulary, self._device = Numbering.of(vocabulary), best_device()
        with torch.random.fork_rng(devices=[]):
            self.network = self.build(self.settings, len(vocabulary))
        for name, weights in self.network.state_dict().items():
            weights.copy_(torch.tensor(stored(setup.arrays, name, np.float32, *weights.shape)))
        self.transitions = self.network.transitions.detach().double().numpy()
        self.network.requires_grad_(False).eval().to(self._device)
        self._encoder = FoldedEncoder(self.network.encoder, self.spell)

    def spell(self, words: Words) -> Spelt:
        return Spelt(self._vocabulary.find(words.key_hashes) + 1, words.lower)

    @torch.inference_mode()
    def emissions(self, batch: Analysis, sentences: Sentences) -> np.ndarray:
        values = self.features(batch, self.settings, self._setup.options, self._setup.idf)
        features = torch.from_numpy(values).to(self._device)
        emissions = np.zeros((len(batch.ids), self.scheme.size))
        for group, states in self._encoder.encode(batch, sentences, features):
            tokens = group.tokens()
            scores = self.network.emissions(states, rows_of(features, tokens), group.lengths)
            emissions[tokens] = scores.cpu().numpy()
        return emissions

    @classmethod
    def train(cls, corpus: Corpus, settings: NeuralTraining, progress: Progress) -> Arrays:
        examples, device = cls._examples(corpus, settings), best_device()

        def loss_of(chosen: np.ndarray) -> Tensor:
            sentences = examples.sentences.take(chosen)
            tokens, lengths = sentences.tokens(), sentences.lengths
            features = torch.from_numpy(examples.features[tokens]).to(device)
            states = network.encoder(examples.words, examples.ids[tokens], features, lengths)
            return network.loss(states, features, lengths, examples.tags[tokens])

        with _seeded(settings.seed):
            network = cls.build(settings, len(examples.vocabulary)).to(device)
            fit(network, loss_of, examples.sentences.lengths, settings, progress)
        weights = network.cpu().state_dict().items()
        arrays = {name: it.hardshrink(_NEGLIGIBLE).numpy() for name, it in weights}
        return arrays | {"vocabulary": examples.vocabulary}

    @classmethod
    def _examples(cls, corpus: Corpus, settings: NeuralTraining) -> Examples:
        numbering, letters = Numbering(), GrowingStrings()
        keys, parts = GrowingArray(np.empty(0, np.uint64)), []
        for batch, gold in corpus:
            sentences = settings.sentences(batch)
            tokens = sentences.tokens()
            met = batch.ids[tokens]
            ids, new = numbering.add(batch.table.derive(_lower_case_hashes)[met])
            letters.append(strings.from_arrow(strings.to_arrow(batch.words.lower).take(met[new])))
            keys.append(batch.words.key_hashes[met[new]])
            features = cls.features(batch, settings, corpus.options, corpus.idf)
            tags = right_tags(gold, len(batch.ids), cls.scheme)
            parts.append((ids, features[tokens], tags[tokens], sentences.lengths))
        ids, features, tags, lengths = map(np.concatenate, zip(*parts, strict=True))
        check_tagged(tags)
        distinct, counts = np.unique(keys.values[ids], return_counts=True)
        vocabulary = distinct[counts >= settings.min_count]
        words = Spelt(Numbering.of(vocabulary).find(keys.values) + 1, letters.values)
        return Examples(vocabulary, words, ids, features, tags, Sentences.end_to_end(lengths))


def _lower_case_hashes(words: Words) -> np.ndarray:
    return hash_strings(words.lower)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Leaves the caller's random state as it was. Meanwhile, denormal numbers count as 0."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)
