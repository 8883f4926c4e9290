"""A corpus's words with their counts, and how many of them a list covers."""

from functools import partial

import pyarrow.compute as pc
from pyspark.sql import functions as F

from kpe_spark.pipelines.columns import text_columns
from kpe_spark.pipelines.documents import Documents
from kpe_spark.pipelines.relations import collected, totals
from kpe_spark.pipelines.rows import Rows, SparkRows
from kpe_spark.pipelines.settings import JobSettings
from kpe_spark.reading_time.words import COUNTS, count_words

TYPES, TOKENS = "types", "tokens"
IN_CORPUS = "in the corpus"


def word_counts(documents: Documents, settings: JobSettings) -> Rows:
    rows = documents.rows(text_columns(documents.schema.names, settings))
    return totals(rows.map(partial(count_words, settings.fields), COUNTS))


def coverage(words: Rows, group: str, column: str = "word") -> dict[str, int]:
    """For the summary: the corpus's types and tokens among the rows that have a `column`."""
    if isinstance(words, SparkRows):
        covered = words.frame.dropna(subset=column)
        [(types, tokens)] = covered.agg(F.count("occurrences"), F.sum("occurrences")).collect()
    else:
        counts = collected(words).filter(pc.field(column).is_valid())["occurrences"]
        types, tokens = pc.count(counts).as_py(), pc.sum(counts).as_py()
    return {f"{TYPES} {group}": types, f"{TOKENS} {group}": tokens or 0}
