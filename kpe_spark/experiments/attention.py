"""Where a tagger's attention puts each test post's keyphrase (the reading-time paper's 5.3.4)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kpe_spark.evaluation import Gold
from kpe_spark.idf.table import bundled_table
from kpe_spark.methods import method_class
from kpe_spark.model import Model
from kpe_spark.options import Options
from kpe_spark.rankers.ranking import Setup
from kpe_spark.training.corpus import Labelled, labelled


class Attended(NamedTuple):
    """For each record: whether its best phrase is a keyword, and its keyphrase's rank.

    The rank is that of the keyphrase's mean attention among the record's tokens, from 1. It is 0
    if no keyword stands in the text.
    """

    right: list[bool]
    ranks: list[int]


def attended(
    model: Model, options: Options, found: pa.ListArray, test: pa.Table
) -> Attended | None:
    """None for a method that has no attention."""
    method = method_class(model.info.method)
    if not hasattr(method, "attention"):
        return None
    tagger = method(Setup(options, bundled_table(), model.info.settings, model.arrays))
    right = [
        bool(phrases) and phrases[0]["phrase"] in Gold(keywords)
        for phrases, keywords in zip(found.to_pylist(), test["keywords"].to_pylist(), strict=True)
    ]
    parts = labelled(test, options)
    return Attended(right, [at for it in parts for at in _ranks(it, tagger.attention(it.batch))])


def _ranks(part: Labelled, attention: np.ndarray) -> Iterator[int]:
    tokens, gold = part.batch.documents, part.gold
    for document, first in enumerate(gold.offsets[:-1]):
        if first == gold.offsets[document + 1]:
            yield 0
        else:
            mean = attention[gold.starts[first] : gold.ends[first]].mean()
            yield 1 + int((attention[tokens[document] : tokens[document + 1]] > mean).sum())
