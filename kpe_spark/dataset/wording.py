"""Which tokens are a post's own words, as against what a retweet or a template changes."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.fields import to_passages
from kpe_spark.text.analysis import Analyser, Analysis
from kpe_spark.text.tokens import WORD

# Marks of a retweet or a credit, and what is left of a link that was cut short or masked.
_PLUMBING = "rt mt via cc ht htt http https url".split()


def analysed(texts: pa.Array, analyser: Analyser | None = None) -> Iterator[Analysis]:
    """The posts in order, some hundreds at a time. A null is an empty post."""
    analyser = analyser or Analyser()
    posts = pa.record_batch({"text": texts.cast(pa.large_string()).fill_null("")})
    return map(analyser.analyse, to_passages(posts, ("text",)))


def own_words(batch: Analysis) -> np.ndarray:
    """For each token: is it a word, and no link, mention, number, cashtag or retweet mark?"""
    plumbing = np.isin(batch.key_hashes, hash_strings(strings.from_list(_PLUMBING)))
    cashtags = batch.text.data.take(batch.tokens.starts - 1) == ord("$")
    return (batch.tokens.kinds == WORD) & ~plumbing & ~cashtags
