"""The stages, one after another."""

import numpy as np

from kpe_spark.columnar.simd import aligned
from kpe_spark.rankers.posts.chances import chances
from kpe_spark.rankers.posts.counts import BUCKET_SIZE, BUCKETS, MOST_CODES, find_codes
from kpe_spark.rankers.posts.marks import HASHTAG, marks_of
from kpe_spark.rankers.posts.network import Network
from kpe_spark.rankers.posts.phrases import Guesses, choose
from kpe_spark.rankers.posts.runs import find_runs
from kpe_spark.rankers.ranking import Ranking, Setup
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.candidates import whole_noun_phrases
from kpe_spark.text.spans import distinct
from kpe_spark.training.corpus import stored


class Posts:
    def __init__(self, setup: Setup) -> None:
        arrays = setup.arrays
        self._slots = aligned(stored(arrays, "slots", np.uint32, BUCKETS, BUCKET_SIZE))
        self._topical = stored(arrays, "topical", np.float32, MOST_CODES)
        self._set_phrase = stored(arrays, "set_phrase", np.bool_, MOST_CODES)
        self._network = Network(arrays)

    def rank(self, batch: Analysis) -> Ranking:
        """The best phrase's score is close to the chance that it would be the post's hashtag."""
        runs = find_runs(batch)
        codes = find_codes(self._slots, runs.hashes)
        logits, marks = self._network.logits(batch, runs, codes), marks_of(batch, runs.tails)
        likely = chances(runs.spans, logits, self._set_phrase.take(codes), marks)
        guesses = Guesses(runs, likely, self._topical.take(codes))
        spans, scores = choose(guesses, whole_noun_phrases(batch), marks)
        phrases, groups = distinct(batch, spans)
        # An author's #GOP is no mere part of their #GOPDebate, so it counts as standing alone.
        phrases.counts[marks.take(phrases.spans.starts) & HASHTAG > 0] += 1
        return Ranking(phrases, np.bincount(groups.of, scores, len(phrases.counts)).astype(float))
