"""Every word's reading time, worked out from the same arrays in training and in tagging."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.columnar import strings
from kpe_spark.columnar.growing import Numbering
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.reading_time.lexicon import measured_words
from kpe_spark.reading_time.neighbours import Anchors
from kpe_spark.reading_time.regularising import min_max
from kpe_spark.reading_time.vectors import VectorFile, as_matrix
from kpe_spark.taggers.encoder import lower_case_hashes, plain_ids
from kpe_spark.taggers.lookalikes import Lookalikes
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.words import Words
from kpe_spark.training.corpus import Arrays, stored

_WORDS, _VALUES, _MEAN = "times.words", "times.values", "times.mean"
_LETTERED = r"^[^<]*\pL"  # which a stand-in such as <link> is not


class ReadingTimes:
    """A listed word has its own time. Another has its lookalikes', or else the mean."""

    def __init__(self, arrays: Arrays, expand: bool) -> None:
        hashes = stored(arrays, _WORDS, np.uint64, None)
        self._listed = Numbering.of(hashes)
        values = stored(arrays, _VALUES, np.float32, len(hashes))
        self._values = np.append(values, stored(arrays, _MEAN, np.float32, 1))
        self._lookalikes = Lookalikes(arrays) if expand else None

    def of_tokens(self, batch: Analysis) -> np.ndarray:
        return batch.table.derive(self._of_words)[plain_ids(batch.tokens, batch.ids)]

    def _of_words(self, words: Words) -> np.ndarray:
        rows = self._listed.find(lower_case_hashes(words))
        times = self._values[rows]
        if self._lookalikes:
            lower = strings.to_arrow(words.lower)
            lettered = pc.match_substring_regex(lower, _LETTERED).to_numpy(zero_copy_only=False)
            new = lettered & (rows < 0)
            distinct = lower.filter(new).dictionary_encode()
            times[new] = self._lookalikes.estimate(distinct.dictionary)[distinct.indices]
        return times


def time_arrays(
    lexicon: pa.Table, expand: bool, vectors: VectorFile | None, characters: str | None
) -> Arrays:
    """What `ReadingTimes` needs to give any word the time that `kpe expand` would.

    Every word of `vectors` is timed now, so that the model need not carry the vectors.
    """
    lexicon = _from_0_to_1(lexicon)
    measured = measured_words(lexicon)
    arrays = Lookalikes.among(measured, characters).arrays if expand else {}
    listed = [(_hashes(lexicon["word"].combine_chunks()), lexicon["reading_time"].to_numpy())]
    if expand and vectors:
        listed.append(_times_by_vector(measured, vectors))
    hashes, times = map(np.concatenate, zip(*listed, strict=True))
    distinct, firsts = np.unique(hashes, return_index=True)
    mean = measured["reading_time"].to_numpy().mean(keepdims=True)
    values = {_VALUES: times[firsts].astype(np.float32), _MEAN: mean.astype(np.float32)}
    return arrays | values | {_WORDS: distinct}


def _from_0_to_1(lexicon: pa.Table) -> pa.Table:
    """A user's own table may be in milliseconds."""
    times = lexicon["reading_time"].to_numpy()
    if times.min() >= 0 and times.max() <= 1:
        return lexicon
    column = lexicon.schema.get_field_index("reading_time")
    return lexicon.set_column(column, "reading_time", pa.array(min_max(times)))


def _times_by_vector(measured: pa.Table, vectors: VectorFile) -> tuple[np.ndarray, np.ndarray]:
    """Hashes and times. Of the lines that share a word, the one that counts comes first."""
    anchors = Anchors.of(vectors.joined(measured), str(vectors.file.location))
    parts = [
        (_hashes(it["word"]), anchors.estimate(as_matrix(it["vector"])), it["rank"].to_numpy())
        for it in map(pa.RecordBatch.drop_null, vectors.read())
        if len(it)
    ]
    hashes, times, ranks = map(np.concatenate, zip(*parts, strict=True))
    order = ranks.argsort()
    return hashes[order], times[order]


def _hashes(words: pa.Array) -> np.ndarray:
    return hash_strings(strings.from_arrow(words))
