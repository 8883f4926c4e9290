"""What every tagger does around its own scores for the tags."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from kpe_spark.errors import KpeError
from kpe_spark.fields import field_names
from kpe_spark.options import Names
from kpe_spark.rankers.ranking import Ranking, Setup
from kpe_spark.taggers.chain import Chain
from kpe_spark.taggers.decoding import decode
from kpe_spark.taggers.tags import Scheme, Sentences, sentences_of
from kpe_spark.text.analysis import Analysis
from kpe_spark.training.corpus import Training


class Tagging(Training):
    at_least: int = Field(1, ge=0, le=1000)
    tagged_fields: Names | None = None
    longest_sentence: int = Field(256, ge=2, le=4096)

    def sentences(self, batch: Analysis) -> Sentences:
        fields = field_names(self.tagged_fields) if self.tagged_fields else None
        return sentences_of(batch, self.longest_sentence, fields)


class Tagger:
    """A subclass gives the `scheme`, `transitions` and `emissions`."""

    scheme: ClassVar[Scheme]
    trusts_its_path: ClassVar[bool] = False
    transitions: np.ndarray

    def __init__(self, setup: Setup, settings: Tagging) -> None:
        self._setup, self._tagging = setup, settings

    def emissions(self, batch: Analysis, sentences: Sentences) -> np.ndarray:
        """A row for each of the batch's tokens, and a column a tag."""
        raise NotImplementedError

    def chain(self, batch: Analysis) -> Chain:
        sentences = self._tagging.sentences(batch)
        return Chain(self.emissions(batch, sentences), self.transitions, sentences)

    def rank(self, batch: Analysis) -> Ranking:
        at_least = self._tagging.at_least
        return decode(batch, self.chain(batch), self.scheme, at_least, self.trusts_its_path)


def check_tagged(tags: np.ndarray) -> None:
    if not tags.any():
        raise KpeError("no keyword stands in the tagged_fields, so there is nothing to learn from.")
