"""The five taggers for posts, of sections 3 and 5.2 in the reading-time paper.

Yingyi Zhang and Chengzhi Zhang, "Enhancing Keyphrase Extraction from Microblogs using Human Reading
Time", JASIST, 2021. The defaults learn quickly on a CPU; the paper's settings are in conf/posts.
"""

from typing import Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from kpe_spark.formats.options import Pairs
from kpe_spark.options import Location
from kpe_spark.rankers.ranking import Setup
from kpe_spark.reading_time.lexicon import open_lexicon
from kpe_spark.taggers.encoder import Encoder, rows_of
from kpe_spark.taggers.neural import (
    Network,
    NeuralTagger,
    NeuralTraining,
    PerToken,
    Right,
    no_columns,
)
from kpe_spark.taggers.tags import FIVE_TAGS, Sentences, passages_of
from kpe_spark.taggers.times import ReadingTimes, time_arrays
from kpe_spark.text.analysis import Analysis
from kpe_spark.training.corpus import Arrays, Corpus, Progress

TIME_CLASSES = 11
_LEAST_SHARE = 1e-6


class PostTraining(NeuralTraining):
    epochs: int = Field(5, ge=1, le=100_000)
    batch_size: int = Field(64, ge=1)
    learning_rate: float = Field(0.005, gt=0, allow_inf_nan=False)
    weight_decay: float = Field(0.0, ge=0, allow_inf_nan=False)
    word_size: int = Field(64, ge=1, le=2048)
    dropout: float = Field(0.3, ge=0, lt=1)
    word_loss: Literal["cross-entropy", "squared"] = "cross-entropy"

    def sentences(self, batch: Analysis) -> Sentences:
        """A post is one sequence, whatever its full stops and line breaks."""
        return passages_of(batch, super().sentences(batch), self.longest_sentence)


class AttentionTraining(PostTraining):
    attention_size: int = Field(32, ge=1, le=2048)


class TimedTraining(PostTraining):
    """With `expand`, a word outside the lexicon is timed by its neighbours, not by the mean."""

    lexicon: Location = Field(min_length=1)
    lexicon_column: Pairs = {}
    expand: bool = True
    characters: Location | None = Field(None, min_length=1)

    @classmethod
    def _describe(cls, fault: Any) -> str:
        if (fault["type"], fault["loc"]) != ("missing", ("lexicon",)):
            return super()._describe(fault)
        return (
            "this method learns from reading times, and no lexicon is given.\n"
            "Make one with kpe lexicon, and name it: --lexicon PATH"
        )


class HumanAttentionTraining(AttentionTraining, TimedTraining):
    """The attention's loss weighs `attention_weight`, and the tags' the rest."""

    attention_weight: float = Field(0.3, ge=0, lt=1)


class BiLstm(NeuralTagger):
    """A BiLSTM on words and characters. A phrase's score is its probability."""

    Training: ClassVar[type[PostTraining]] = PostTraining
    scheme = FIVE_TAGS
    trusts_its_path = True
    reads_idf = False
    time_is_feature: ClassVar[bool] = False

    @classmethod
    def build(cls, settings: PostTraining, words: int) -> Network:
        return PostNetwork(settings, words, TIME_CLASSES * cls.time_is_feature)

    @classmethod
    def gather(cls, corpus: Corpus, settings: PostTraining, progress: Progress) -> Arrays:
        if not isinstance(settings, TimedTraining):
            return {}
        progress.step("Reading the lexicon")
        lexicon = open_lexicon(settings.lexicon, corpus.locate, settings.lexicon_column)
        vectors = settings.vector_file(corpus.locate)
        return time_arrays(lexicon, settings.expand, vectors, settings.characters)

    @classmethod
    def features(cls, setup: Setup, settings: Any) -> PerToken:
        if not cls.time_is_feature:
            return no_columns
        times = ReadingTimes(setup.arrays, settings.expand)
        return lambda batch: one_hot(times.of_tokens(batch))

    @classmethod
    def targets(cls, setup: Setup, settings: PostTraining) -> PerToken:
        if not isinstance(settings, HumanAttentionTraining):
            return no_columns
        times = ReadingTimes(setup.arrays, settings.expand)
        return lambda batch: times.of_tokens(batch)[:, None]


class AttBiLstm(BiLstm):
    """A BiLSTM with an attention over the post. A phrase's score is its probability."""

    Training: ClassVar[type[PostTraining]] = AttentionTraining
    network: "PostNetwork"

    def attention(self, batch: Analysis) -> np.ndarray:
        """Each token's share of its post's attention."""
        shares = self.run(
            lambda states, _, lengths: self.network.attend(states, lengths),
            batch,
            self.settings.sentences(batch),
            columns=1,
        )
        return shares[:, 0]


class HaBiLstm(AttBiLstm):
    """A BiLSTM whose attention learned from human reading time. A score is a probability."""

    Training = HumanAttentionTraining


class FBiLstm(BiLstm):
    """A BiLSTM with human reading time as a feature. A phrase's score is its probability."""

    Training = TimedTraining
    time_is_feature = True


class HaFBiLstm(HaBiLstm):
    """A BiLSTM with human reading time as its attention's target and as a feature."""

    time_is_feature = True


class PostNetwork(Network):
    """A softmax at each token, over its states and, if the settings have one, its attention."""

    def __init__(self, settings: PostTraining, words: int, features: int) -> None:
        super().__init__()
        self._settings, states = settings, 2 * settings.hidden
        self.encoder = Encoder(settings, words, features, settings.dropout)
        nn.init.normal_(self.encoder.words.weight, std=0.1)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(states, FIVE_TAGS.size)
        self.transitions = torch.zeros(FIVE_TAGS.size, FIVE_TAGS.size)
        if isinstance(settings, AttentionTraining):
            size = settings.attention_size
            self.attention = nn.Sequential(nn.Linear(states, size), nn.Tanh(), nn.Linear(size, 1))
            # Equation 2 joins the attention to the states, which is one more column of `output`.
            self.of_attention = nn.Linear(1, FIVE_TAGS.size, bias=False)

    def attend(self, states: Tensor, lengths: np.ndarray) -> Tensor:
        """Equations 3 to 5, with a sigmoid that keeps each post's sum above 0."""
        return shares(self.attention(states).sigmoid(), lengths)

    def emissions(self, states: Tensor, features: Tensor, lengths: np.ndarray) -> Tensor:
        return self._outputs(states, lengths)[0]

    def loss(self, states: Tensor, features: Tensor, lengths: np.ndarray, right: Right) -> Tensor:
        """Equations 6 to 8."""
        settings, (scores, attention) = self._settings, self._outputs(states, lengths)
        tags = rows_of(torch.eye(FIVE_TAGS.size, device=scores.device), right.tags)
        if settings.word_loss == "squared":
            loss = (scores.softmax(dim=1) - tags).square().sum()
        else:
            loss = nn.functional.cross_entropy(scores, tags, reduction="sum")
        if isinstance(settings, HumanAttentionTraining):
            off_target = (attention - shares(right.targets, lengths)).square().sum()
            loss = loss.lerp(off_target, settings.attention_weight)
        return loss / len(lengths)

    def _outputs(self, states: Tensor, lengths: np.ndarray) -> tuple[Tensor, Any]:
        scores = self.output(self.dropout(states))
        if not isinstance(self._settings, AttentionTraining):
            return scores, None
        attention = self.attend(states, lengths)
        return scores + self.of_attention(attention), attention


def shares(values: Tensor, lengths: np.ndarray) -> Tensor:
    """A column of values of 0 or more, each over its post's sum. Zeros share alike."""
    values, posts = values + _LEAST_SHARE, np.arange(len(lengths)).repeat(lengths)
    sums = values.new_zeros(len(lengths), 1)
    sums = sums.index_add(0, torch.from_numpy(posts).to(values.device), values)
    return values / rows_of(sums, posts)


def one_hot(times: np.ndarray) -> np.ndarray:
    """Of each time, rounded to a tenth."""
    classes = np.floor(times * np.float32(TIME_CLASSES - 1) + np.float32(0.5))
    return (classes[:, None] == np.arange(TIME_CLASSES)).astype(np.float32)
