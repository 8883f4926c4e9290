"""Build the bundled IDF table.

python scripts/build_general_idf.py DATA [--without wordfreq]
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import wordfreq
from corpora import read_papers, read_raw_posts

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.idf.counter import DocumentCounter
from kpe_spark.idf.table import BUNDLED_FILE, IdfTable, TableInfo
from kpe_spark.record import RECORD_SCHEMA
from kpe_spark.text.keys import keys_of

MIN_DOCUMENTS = 3
# wordfreq has no documents. It stands in for this many, of this many words drawn independently.
GENERAL_DOCUMENTS, GENERAL_LENGTH = 300_000, 100


def count(records: list[dict]) -> tuple[pa.Table, int]:
    counter = DocumentCounter(sub_spans=3)
    counter.add(pa.RecordBatch.from_pylist(records, RECORD_SCHEMA))
    return pa.table(counter.drain()), counter.documents


def expected_counts() -> tuple[pa.Table, int]:
    frequencies = wordfreq.get_frequency_dict("en")
    shares = -np.expm1(-GENERAL_LENGTH * np.array(list(frequencies.values())))
    keys = keys_of(list(frequencies))
    counts = (GENERAL_DOCUMENTS * shares).round().astype(np.int64)
    return pa.table({"key": keys, "documents": counts}), GENERAL_DOCUMENTS


SOURCES = {
    "acm-cr": lambda data: count(read_papers(data, "acm-cr", "train")),
    "posts": lambda data: count(read_raw_posts(data)),
    "wordfreq": lambda _: expected_counts(),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", action="append", default=[], choices=SOURCES)
    arguments = parser.parse_args()
    used = [read for name, read in SOURCES.items() if name not in arguments.without]
    tables, documents = zip(*(read(arguments.data) for read in used), strict=True)
    totals = pa.concat_tables(tables).group_by("key").aggregate([("documents", "sum")])
    hashes = hash_strings(strings.from_arrow(totals["key"].combine_chunks()))
    counts = totals["documents_sum"].to_numpy()
    kept = counts >= MIN_DOCUMENTS
    info = TableInfo(documents=sum(documents), min_documents=MIN_DOCUMENTS)
    IdfTable.from_counts(hashes[kept], counts[kept], info).save(BUNDLED_FILE)
    print(f"{kept.sum():,} keys from {info.documents:,} documents")


if __name__ == "__main__":
    main()
