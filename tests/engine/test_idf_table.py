import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from kpe_spark import KpeError
from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings, look_up
from kpe_spark.idf.counter import DocumentCounter
from kpe_spark.idf.table import IdfTable


def drained(counter):
    return Counter(dict(zip(*counter.drain().to_pydict().values(), strict=True)))


def test_word_counts_match_scikit_learn_across_drains():
    chance = random.Random(0)
    texts = [" ".join(f"w{chance.randint(0, 300)}" for _ in range(20)) for _ in range(200)]
    counter, counts = DocumentCounter(phrases=False), Counter()
    for start in range(0, 200, 70):
        counter.add(pa.record_batch({"text": texts[start : start + 70]}))
        counts += drained(counter)
    oracle = CountVectorizer(binary=True)
    totals = oracle.fit_transform(texts).sum(axis=0).A1
    assert counts == dict(zip(oracle.get_feature_names_out(), totals, strict=True))
    assert counter.documents == 200


def test_a_phrase_counts_once_a_document_by_its_key():
    counter = DocumentCounter()
    texts = ["Wind farms, and a wind farm", "#WindFarm https://example.org", "Moore’s law"]
    counter.add(pa.record_batch({"text": texts}))
    counts = drained(counter)
    assert (counts["wind farm"], counts["farm"], counts["moore's law"]) == (2, 2, 1)
    assert not any("example" in key for key in counts)


@pytest.mark.parametrize("size", [0, 1, 2, 1000])
def test_look_up_is_a_search(size):
    values = np.random.default_rng(size).integers(1, 2**64, 2 * size + 2, np.uint64)
    known = np.sort(values[:size])
    rows = {value: row for row, value in enumerate(known)}
    assert look_up(known, values).tolist() == [rows.get(value, -1) for value in values]


def test_the_hash_that_stored_tables_hold_is_unchanged():
    state = 0xCBF29CE484222325
    for byte in "são paulo".encode():
        state = (state ^ byte) * 0x100000001B3 % 2**64
    for factor in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
        state = (state ^ state >> 33) * factor % 2**64
    assert hash_strings(strings.from_list(["são paulo"])).tolist() == [state ^ state >> 33]


def test_a_saved_table_opens_the_same(idf_table, tmp_path):
    IdfTable.read(str(idf_table({"river": 4, "dam": 2}, documents=9))).save(tmp_path / "packed")
    table = IdfTable.open(tmp_path / "packed")
    hashes = hash_strings(strings.from_list(["dam", "sea", "river"]))
    assert (table.documents_with(hashes).tolist(), table.info.documents) == ([2, 0, 4], 9)


def test_a_broken_table_is_named(idf_table, tmp_path):
    with pytest.raises(KpeError, match="not an IDF table"):
        IdfTable.read(str(tmp_path))
    with pytest.raises(KpeError, match="later kpe-spark"):
        IdfTable.read(str(idf_table({"river": 1}, documents=1, format_version=99)))
    part = idf_table({"river": 1}, documents=1) / "part.parquet"
    part.write_bytes(part.read_bytes()[:-20])
    with pytest.raises(KpeError, match="cannot be read"):
        IdfTable.read(str(part.parent))
