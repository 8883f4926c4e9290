"""A linear-chain CRF with five tags. python-crfsuite trains it, and kernels run it.

Lafferty, McCallum and Pereira, "Conditional Random Fields", ICML 2001.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import Field

from kpe_spark.columnar.growing import GrowingArray, Numbering
from kpe_spark.columnar.hashing import SEED, add_byte, finish
from kpe_spark.columnar.jit import kernel
from kpe_spark.rankers.ranking import Setup
from kpe_spark.taggers.features import FEATURES, Context, FeatureNames, binned
from kpe_spark.taggers.tagger import Tagger, Tagging, check_tagged
from kpe_spark.taggers.tags import FIVE_TAGS, Sentences, right_tags
from kpe_spark.text.analysis import Analysis
from kpe_spark.training.corpus import Arrays, Corpus, Progress, stored

# An attribute joins a column's values at these places, from the first to the last, about a token.
WORD_WINDOWS = [(-2, -2), (-1, -1), (0, 0), (1, 1), (2, 2), (-1, 0), (0, 1)]
FEATURE_WINDOWS = [(0, 0), (-1, 0), (0, 1)]
_BEYOND = np.uint64(2**32)
_NEVER = -1000.0


class Crf(Tagger):
    """A CRF on words and their features. A phrase's score is its probability."""

    class Training(Tagging):
        features: FeatureNames = tuple(FEATURES)
        epochs: int = Field(100, ge=1, le=100_000)
        l2: float = Field(0.5, ge=0, allow_inf_nan=False)
        min_count: int = Field(2, ge=1)

    scheme = FIVE_TAGS

    def __init__(self, setup: Setup) -> None:
        self._settings = self.Training.parse(setup.settings)
        super().__init__(setup, self._settings)
        hashes, tags = stored(setup.arrays, "attributes", np.uint64, None), self.scheme.size
        self._rows = Numbering.of(hashes)
        self._weights = stored(setup.arrays, "weights", np.float32, len(hashes), tags)
        self._floor = stored(setup.arrays, "floor", np.float64, tags)
        self.transitions = stored(setup.arrays, "transitions", np.float64, tags, tags)

    def emissions(self, batch: Analysis, sentences: Sentences) -> np.ndarray:
        context = Context(batch, self._setup.options, self._setup.idf)
        emissions, tokens = np.tile(self._floor, (len(batch.ids), 1)), sentences.tokens()
        for hashes in attributes(batch, context, self._settings.features, sentences):
            _add_rows(emissions, tokens, self._weights, self._rows.find(hashes))
        return emissions

    @classmethod
    def train(cls, corpus: Corpus, settings: Training, progress: Progress) -> Arrays:
        with TemporaryDirectory(prefix="kpe-") as folder:
            file = Path(folder, "model.crfsuite")
            return to_arrays(file, run_crfsuite(corpus, settings, progress, file))


def attributes(
    batch: Analysis, context: Context, features: tuple[str, ...], sentences: Sentences
) -> Iterator[np.ndarray]:
    """For each kind of attribute, a hash for each token of the sentences."""
    columns = [(batch.key_hashes, WORD_WINDOWS), (np.zeros_like(batch.key_hashes), [(0, 0)])]
    columns += [(binned(context, name), FEATURE_WINDOWS) for name in features]
    for number, (values, windows) in enumerate(columns):
        for first, last in windows:
            yield _hash_windows(values, sentences, number, first, last)


def run_crfsuite(
    corpus: Corpus, settings: Crf.Training, progress: Progress, file: Path
) -> np.ndarray:
    """Write crfsuite's model, and give the hashes of the attributes, which it knows by number."""
    import pycrfsuite

    class Trainer(pycrfsuite.Trainer):
        def message(self, message: str) -> None:
            if self.logparser.feed(message) == "iteration":
                progress.tasks(self.logparser.last_iteration["num"], settings.epochs)

    numbering, hashes = Numbering(), GrowingArray(np.empty(0, np.uint64))
    parts = []
    for batch, gold in corpus:
        sentences, context = settings.sentences(batch), Context(batch, corpus.options, corpus.idf)
        found = np.stack(list(attributes(batch, context, settings.features, sentences)), axis=1)
        numbers, new = numbering.add(found.ravel())
        hashes.append(found.ravel()[new])
        tags = right_tags(gold, len(batch.ids), Crf.scheme)[sentences.tokens()]
        parts.append((numbers.reshape(found.shape), tags, sentences.lengths))
    numbers, tags, lengths = map(np.concatenate, zip(*parts, strict=True))
    check_tagged(tags)

    counts = np.bincount(numbers.ravel())
    kept, names = np.flatnonzero(counts >= settings.min_count), np.full(len(counts), None)
    names[kept] = [b"%d" % number for number in kept.tolist()]
    parameters = {"c2": settings.l2, "max_iterations": settings.epochs}
    trainer = Trainer("lbfgs", parameters | {"feature.possible_transitions": True})
    for start, length in zip(*Sentences.end_to_end(lengths), strict=True):
        rows = numbers[start : start + length]
        items = [list(filter(None, row)) for row in names[rows].tolist()]
        trainer.append(items, list(map(str, tags[start : start + length].tolist())))
    progress.step("Training")
    trainer.train(str(file))
    return hashes.values


def to_arrays(file: Path, hashes: np.ndarray) -> Arrays:
    import pycrfsuite

    with pycrfsuite.Tagger().open(str(file)) as tagger:
        model: Any = tagger.info()
    size = Crf.scheme.size
    weights, transitions = np.zeros((len(hashes), size), np.float32), np.zeros((size, size))
    for table, values in ((weights, model.state_features), (transitions, model.transitions)):
        for (row, tag), weight in values.items():
            table[int(row), int(tag)] = weight
    # crfsuite never gives a tag that it was not shown, as when no keyword has three words.
    floor = np.array([0.0 if str(tag) in model.labels else _NEVER for tag in range(size)])
    used = weights.any(axis=1)
    arrays = {"attributes": hashes[used], "weights": weights[used]}
    return arrays | {"floor": floor, "transitions": transitions}


@kernel
def _hash_windows(
    values: np.ndarray, sentences: Sentences, column: int, first: int, last: int
) -> np.ndarray:
    """Stored models hold these hashes."""
    hashes = np.empty(sentences.lengths.sum(), np.uint64)
    kind, count = add_byte(add_byte(add_byte(SEED, column), first + 8), last + 8), 0
    for sentence, start in enumerate(sentences.starts):
        end = start + sentences.lengths[sentence]
        for token in range(start, end):
            state = kind
            for at in range(token + first, token + last + 1):
                state = finish(state ^ (values[np.uint64(at)] if start <= at < end else _BEYOND))
            hashes[count] = state
            count += 1
    return hashes


@kernel
def _add_rows(
    emissions: np.ndarray, tokens: np.ndarray, weights: np.ndarray, rows: np.ndarray
) -> None:
    for i, row in enumerate(rows):
        if row >= 0:
            for tag in range(weights.shape[1]):
                emissions[np.uint64(tokens[i]), tag] += weights[np.uint32(row), tag]
