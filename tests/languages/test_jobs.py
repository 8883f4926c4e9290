import json

import pandas as pd
import pytest
from pyspark.sql import functions as F

from kpe_spark.cli import nightly_display
from kpe_spark.nightly import night
from kpe_spark.nightly.settings import NightlySettings
from kpe_spark.pipelines import extract, idf
from kpe_spark.pipelines.settings import ExtractSettings, IdfSettings
from kpe_spark.udfs import keyphrases_arrow_udf, keyphrases_udf

COUNTS = {
    "without phrases in ko, a language that we cannot handle": 3,
    "without phrases in sw, a language that we cannot handle": 1,
}


@pytest.fixture
def records(texts):
    given = [*((code, None) for code in "es ko en ko sw es".split()), ("en", "kor"), ("es", "en")]
    return [
        {"id": str(number), "text": texts[code], "lang": lang}
        for number, (code, lang) in enumerate(given)
    ]


@pytest.fixture
def archive(records, tmp_path):
    path = tmp_path / "archive" / "posts.jsonl"
    path.parent.mkdir()
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def keys(column):
    return [[it["key"] for it in found] for found in column]


@pytest.mark.parametrize(
    ("udf", "name"), [(None, "out"), ("arrow", "out"), ("arrow", "out.jsonl"), ("pandas", "out")]
)
def test_extract_counts_what_it_cannot_handle(auto, records, archive, tmp_path, udf, name, request):
    if udf:
        request.getfixturevalue("spark")
    output = tmp_path / name
    assert extract.run(ExtractSettings(inputs=archive, output=output, udf=udf)).counts == COUNTS
    rows = pd.read_parquet(output) if output.is_dir() else pd.read_json(output, lines=True)
    expected = auto.extract_arrow(records).to_pylist()
    assert keys(rows.sort_values("id")["keyphrases"]) == keys(expected)


@pytest.mark.parametrize("make_udf", [keyphrases_udf, keyphrases_arrow_udf])
def test_udfs(spark, auto, records, make_udf):
    frame = spark.createDataFrame(records, "id string, text string, lang string").coalesce(1)
    udf = make_udf()
    by_text, by_lang = zip(
        *frame.select(udf("text"), udf(F.struct("text", "lang"))).collect(), strict=True
    )
    assert keys(by_text) == keys(auto.extract_arrow([it["text"] for it in records]).to_pylist())
    assert keys(by_lang) == keys(auto.extract_arrow(records).to_pylist()) != keys(by_text)


def test_nightly_counts_each_row_on_the_night_that_tags_it(archive, tmp_path, capsys):
    given = {"inputs": archive.parent, "output": tmp_path / "table", "quiet_hours": 0}
    nightly_display.run_and_report(night.run, NightlySettings.parse(given))
    assert "counted    3 without phrases in ko" in capsys.readouterr().err
    assert night.run(NightlySettings.parse(given)).unhandled_languages == {}
    retagged = night.run(NightlySettings.parse(given | {"retag": True, "language": "es"}))
    assert retagged.unhandled_languages == {"ko": 3, "sw": 1}


def test_idf_counts_each_document_in_its_own_language(archive, tmp_path):
    idf.run(IdfSettings(inputs=archive, output=tmp_path / "table"))
    counts = pd.read_parquet(tmp_path / "table").set_index("key")["documents"]
    assert counts[["elección general", "eleccione", "morning ferry"]].tolist() == [2, 1, 1]
    assert "barabara" not in counts
