"""The BiLSTM-CRF of Figure 2 in the references paper (cited in rankers/tfidf.py).

The defaults are those of its appendix.
"""

import numpy as np
import torch
from torch import Tensor, nn

from kpe_spark.rankers.ranking import Setup
from kpe_spark.taggers.crf_loss import crf_loss
from kpe_spark.taggers.encoder import Encoder
from kpe_spark.taggers.features import FEATURES, Context, FeatureNames, as_vectors, width
from kpe_spark.taggers.neural import Network, NeuralTagger, NeuralTraining, PerToken, Right
from kpe_spark.taggers.tags import BIO


class BiLstmCrf(NeuralTagger):
    """A BiLSTM-CRF on words, characters and features. A phrase's score is its probability."""

    class Training(NeuralTraining):
        features: FeatureNames = tuple(FEATURES)

    scheme = BIO

    @classmethod
    def build(cls, settings: Training, words: int) -> Network:
        return _Network(settings, words)

    @classmethod
    def features(cls, setup: Setup, settings: Training) -> PerToken:
        return lambda batch: as_vectors(
            Context(batch, setup.options, setup.idf), settings.features, len(batch.ids)
        )


class _Network(Network):
    """The features go into the LSTM, and join its states again after it."""

    def __init__(self, settings: BiLstmCrf.Training, words: int) -> None:
        super().__init__()
        features = width(settings.features)
        self.encoder = Encoder(settings, words, features)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(2 * settings.hidden + features, BIO.size)
        self.transitions = nn.Parameter(torch.zeros(BIO.size, BIO.size))

    def emissions(self, states: Tensor, features: Tensor, lengths: np.ndarray) -> Tensor:
        return self.output(self.dropout(torch.cat([states, features], dim=1)))

    def loss(self, states: Tensor, features: Tensor, lengths: np.ndarray, right: Right) -> Tensor:
        emissions = self.emissions(states, features, lengths)
        return crf_loss(emissions, self.transitions, lengths, right.tags) / len(lengths)
