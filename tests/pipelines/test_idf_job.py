import json

import pandas as pd

from kpe_spark.pipelines import idf
from kpe_spark.pipelines.settings import IdfSettings


def counts(tmp_path, **settings):
    for name, text in {"a": "Harbour seals meet harbour seals\nSea glass", "b": "A seal"}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    idf.run(IdfSettings(inputs=f"{tmp_path}/*.txt", output=tmp_path / "table", **settings))
    info = json.loads((tmp_path / "table/_idf.json").read_text())
    return pd.read_parquet(tmp_path / "table").set_index("key")["documents"].to_dict(), info


def test_a_key_counts_once_a_document(engine, tmp_path):
    table, info = counts(tmp_path, **engine)
    assert (table["seal"], table["harbour"], table["sea glass"]) == (2, 1, 1)
    assert (info["documents"], info["phrases"]) == (3, True)


def test_pruning_is_recorded(engine, tmp_path):
    table, info = counts(tmp_path, min_documents=2, **engine)
    assert (table, info["min_documents"]) == ({"seal": 2}, 2)


def test_words_only(tmp_path):
    table, info = counts(tmp_path, words_only=True)
    assert "sea glass" not in table
    assert (table["glass"], info["phrases"]) == (1, False)
