"""What a word is, for corpora, word lists and lexicons alike: its spelling in lower case."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from kpe_spark.columnar import strings
from kpe_spark.fields import field_names, to_passages
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.keys import lower_case
from kpe_spark.text.tokens import WORD
from kpe_spark.text.words import MOST_WORDS, WordTable

WORD_HEADINGS = ("word", "words", "token", "wordform", "word_form", "ia_label")
COUNTS = pa.schema({"word": pa.string(), "occurrences": pa.int64()})


def lowered(words: pa.Array) -> pa.Array:
    return strings.to_arrow(lower_case(strings.from_arrow(words)))


def count_words(
    fields: Sequence[str] | None, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Partial counts: a word has a row for each way that it is written, and may come again."""
    table, counts = WordTable(), np.zeros(0, np.int64)
    for batch in batches:
        for passages in to_passages(batch, field_names(fields)):
            analysis = Analysis(passages, table)
            added = np.bincount(analysis.ids[analysis.tokens.kinds == WORD], minlength=len(table))
            added[: len(counts)] += counts
            counts = added
            if len(table) > MOST_WORDS:
                yield _met(table, counts)
                table, counts = WordTable(), counts[:0]
    yield _met(table, counts)


def _met(table: WordTable, counts: np.ndarray) -> pa.RecordBatch:
    ids = np.flatnonzero(counts)
    words = strings.to_arrow(table.words().lower).take(ids)
    return pa.record_batch([words, counts[ids]], schema=COUNTS)
