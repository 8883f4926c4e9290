"""What the torch taggers share: their examples, their storage, and running their network."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pyarrow as pa
import torch
from pydantic import Field
from torch import Tensor, nn

from kpe_spark.columnar import strings
from kpe_spark.columnar.growing import GrowingArray, GrowingStrings, Numbering
from kpe_spark.errors import KpeError
from kpe_spark.formats.locations import Locate
from kpe_spark.options import Location
from kpe_spark.rankers.ranking import Setup
from kpe_spark.reading_time.vectors import VectorFile, as_matrix
from kpe_spark.taggers.encoder import (
    Encoder,
    Sizes,
    Spelt,
    best_device,
    lower_case_hashes,
    plain_ids,
    restored,
    rows_of,
)
from kpe_spark.taggers.fitting import Fitting, fit
from kpe_spark.taggers.inference import FoldedEncoder
from kpe_spark.taggers.tagger import Tagger, Tagging, check_tagged
from kpe_spark.taggers.tags import Sentences, right_tags
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.words import Words
from kpe_spark.training.corpus import Arrays, Corpus, Progress, stored

# Weight decay leaves weights so small that a processor takes a slow path for their products.
_NEGLIGIBLE = 1e-12

PerToken = Callable[[Analysis], np.ndarray]  # gives a float32 row a token
Head = Callable[[Tensor, Tensor, np.ndarray], Tensor]  # of states, features and lengths


class NeuralTraining(Tagging, Fitting, Sizes):
    """A key that stands under `min_count` times shares the unknown word's row, and so trains it."""

    min_count: int = Field(2, ge=1)
    vectors: Location | None = Field(None, min_length=1)

    def vector_file(self, locate: Locate) -> VectorFile | None:
        return VectorFile.named(self.vectors, locate) if self.vectors else None

    def fitted_to_files(self, locate: Locate) -> Self:
        """The word embedding is at least as wide as the vectors that it starts from."""
        file = self.vector_file(locate)
        size = max(self.word_size, file.dimensions if file else 0)
        return self.parse(self.model_dump() | {"word_size": size})


class Right(NamedTuple):
    """What some tokens should get: their tags, and any further `targets`."""

    tags: np.ndarray
    targets: Tensor


class Network(nn.Module):
    """An encoder, and a tagger's own layers above it."""

    encoder: Encoder
    transitions: Tensor

    def emissions(self, states: Tensor, features: Tensor, lengths: np.ndarray) -> Tensor:
        raise NotImplementedError

    def loss(self, states: Tensor, features: Tensor, lengths: np.ndarray, right: Right) -> Tensor:
        """The mean over the sentences."""
        raise NotImplementedError


class Examples(NamedTuple):
    """`ids`, `features`, `targets` and `tags` have a row a token. `ids` indexes `words`."""

    vocabulary: np.ndarray
    words: Spelt
    ids: np.ndarray
    features: np.ndarray
    targets: np.ndarray
    tags: np.ndarray
    sentences: Sentences


class NeuralTagger(Tagger):
    """A subclass gives `Training`, `scheme`, `build` and `features`."""

    Training: ClassVar[type[NeuralTraining]]

    @classmethod
    def build(cls, settings: Any, words: int) -> Network:
        raise NotImplementedError

    @classmethod
    def gather(cls, corpus: Corpus, settings: Any, progress: Progress) -> Arrays:
        """Arrays from outside the corpus, for `features` and `targets` to find in their setup."""
        return {}

    @classmethod
    def features(cls, setup: Setup, settings: Any) -> PerToken:
        raise NotImplementedError

    @classmethod
    def targets(cls, setup: Setup, settings: Any) -> PerToken:
        """What the loss needs beside the tags."""
        return no_columns

    def __init__(self, setup: Setup) -> None:
        self.settings = self.Training.parse(setup.settings)
        super().__init__(setup, self.settings)
        vocabulary = stored(setup.arrays, "vocabulary", np.uint64, None)
        self._vocabulary, self._device = Numbering.of(vocabulary), best_device()
        self.network = restored(lambda: self.build(self.settings, len(vocabulary)), setup.arrays)
        self.transitions = self.network.transitions.double().numpy()
        self.features_of = self.features(setup, self.settings)
        self._encoder = FoldedEncoder(self.network.to(self._device).encoder, self.spell)

    def spell(self, words: Words) -> Spelt:
        return Spelt(self._vocabulary.find(words.key_hashes) + 1, words.lower)

    def emissions(self, batch: Analysis, sentences: Sentences) -> np.ndarray:
        return self.run(self.network.emissions, batch, sentences, self.scheme.size)

    @torch.inference_mode()
    @torch.backends.cudnn.flags(enabled=True, allow_tf32=False)  # which has three digits
    def run(self, head: Head, batch: Analysis, sentences: Sentences, columns: int) -> np.ndarray:
        """What `head` makes of each token's states, and zeros outside the sentences."""
        features = torch.from_numpy(self.features_of(batch)).to(self._device)
        rows = np.zeros((len(batch.ids), columns))
        for group, states in self._encoder.encode(batch, sentences, features):
            tokens = group.tokens()
            rows[tokens] = head(states, rows_of(features, tokens), group.lengths).cpu().numpy()
        return rows

    @classmethod
    def train(cls, corpus: Corpus, settings: NeuralTraining, progress: Progress) -> Arrays:
        gathered, device = cls.gather(corpus, settings, progress), best_device()
        setup = Setup(corpus.options, corpus.idf, settings.model_dump(), gathered)
        examples = cls._examples(corpus, setup, settings)

        def loss_of(chosen: np.ndarray) -> Tensor:
            sentences = examples.sentences.take(chosen)
            tokens, lengths = sentences.tokens(), sentences.lengths
            features, targets = (
                torch.from_numpy(it[tokens]).to(device)
                for it in (examples.features, examples.targets)
            )
            states = network.encoder(examples.words, examples.ids[tokens], features, lengths)
            return network.loss(states, features, lengths, Right(examples.tags[tokens], targets))

        with _seeded(settings.seed):
            network = cls.build(settings, len(examples.vocabulary))
            if vectors := settings.vector_file(corpus.locate):
                _start_from(vectors, examples.words, network.encoder.words.weight)
            fit(network.to(device), loss_of, examples.sentences.lengths, settings, progress)
        weights = network.cpu().state_dict().items()
        arrays = {name: it.hardshrink(_NEGLIGIBLE).numpy() for name, it in weights}
        needed_to_tag = gathered if examples.features.size else {}
        return arrays | needed_to_tag | {"vocabulary": examples.vocabulary}

    @classmethod
    def _examples(cls, corpus: Corpus, setup: Setup, settings: NeuralTraining) -> Examples:
        features_of, targets_of = cls.features(setup, settings), cls.targets(setup, settings)
        numbering, letters = Numbering(), GrowingStrings()
        keys, parts = GrowingArray(np.empty(0, np.uint64)), []
        for batch, gold in corpus:
            sentences = settings.sentences(batch)
            tokens = sentences.tokens()
            met = plain_ids(batch.tokens, batch.ids)[tokens]
            ids, new = numbering.add(batch.table.derive(lower_case_hashes)[met])
            letters.append(strings.take(batch.words.lower, met[new]))
            keys.append(batch.words.key_hashes[met[new]])
            tags = right_tags(gold, len(batch.ids), cls.scheme)
            columns = (it[tokens] for it in (features_of(batch), targets_of(batch), tags))
            parts.append((ids, *columns, sentences.lengths))
        ids, features, targets, tags, lengths = map(np.concatenate, zip(*parts, strict=True))
        check_tagged(tags)
        distinct, counts = np.unique(keys.values[ids], return_counts=True)
        vocabulary = distinct[counts >= settings.min_count]
        words = Spelt(Numbering.of(vocabulary).find(keys.values) + 1, letters.values)
        sentences = Sentences.end_to_end(lengths)
        return Examples(vocabulary, words, ids, features, targets, tags, sentences)


def no_columns(batch: Analysis) -> np.ndarray:
    return np.empty((len(batch.ids), 0), np.float32)


@torch.no_grad()
def _start_from(file: VectorFile, words: Spelt, embedding: Tensor) -> None:
    """A row's first columns become the mean vector of the spellings that share it."""
    spellings = pa.table({"word": strings.to_arrow(words.letters), "row": words.rows})
    found = file.joined(spellings.filter(words.rows > 0))
    if not len(found):
        raise KpeError(f"no word of the input's vocabulary has a vector in {file.file.location}.")
    rows, places, counts = np.unique(found["row"], return_inverse=True, return_counts=True)
    means = np.zeros((len(rows), file.dimensions), np.float32)
    np.add.at(means, places, as_matrix(found["vector"]) / counts[places, None])
    embedding[rows.tolist(), : file.dimensions] = torch.from_numpy(means)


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
