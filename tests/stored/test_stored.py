"""What an earlier kpe-spark wrote still opens, and what a later one writes is refused."""

import json
import shutil
from pathlib import Path

import msgspec
import pandas as pd
import pytest
from deltalake import DeltaTable
from pyspark.sql import functions as F

import kpe_spark
from kpe_spark import KpeError
from kpe_spark.formats.listing import list_files
from kpe_spark.ml import KeyphraseIDFModel
from kpe_spark.nightly import night
from kpe_spark.nightly.settings import NightlySettings
from kpe_spark.pipelines import extract
from kpe_spark.pipelines.settings import ExtractSettings
from kpe_spark.reading_time.frequencies import FrequencyList
from kpe_spark.reading_time.lexicon import read_lexicon

HERE = Path(__file__).parent
MODELS = sorted(it.parent.name for it in HERE.glob("*/model.json"))
LATER = 99
PAPER = {
    "title": "Incremental graph partitioning for distributed databases",
    "abstract": "Distributed databases place related records together.",
    "references": ["Streaming graph partitioning at scale"],
}


@pytest.fixture
def copy(tmp_path):
    return lambda name: shutil.copytree(HERE / name, tmp_path / name)


def tag_again(folder, output):
    extract.run(ExtractSettings(inputs=folder, output=output, method="textrank", top=1))
    return pd.read_json(output, lines=True).set_index("id")


def take_night(table, lines):
    archive = table.with_name("archive.jsonl")
    archive.write_text((HERE / "log.jsonl").read_text() + "".join(f"{it}\n" for it in lines))
    return night.run(NightlySettings(inputs=archive, output=table, method="textrank", top=3))


def set_version(file, name):
    codec = msgspec.json if file.suffix == ".json" else msgspec.msgpack
    stored = codec.decode(file.read_bytes())
    assert stored[name] == 1
    file.write_bytes(codec.encode(stored | {name: LATER}))


@pytest.mark.parametrize("name", MODELS)
def test_a_model_finds_what_it_was_taught(name):
    [found] = kpe_spark.load(HERE / name).extract([PAPER], top=2)
    assert "graph partitioning" in " ".join(it.key for it in found)


def test_an_idf_table_makes_its_own_words_common():
    extractor = kpe_spark.load("tfidf", idf=HERE / "idf-1")
    [found] = extractor.extract(["The water and the otters"])
    assert [it.phrase for it in found] == ["otters", "water"]


def test_a_spark_ml_stage_brings_its_table_and_its_stop_phrases(spark):
    stage = KeyphraseIDFModel.load(str(HERE / "stage-1"))
    posts = spark.range(1).select(F.lit("The water, the kelp and the otters").alias("text"))
    assert stage.numDocs == 6
    assert stage.transform(posts).first().keyphrases == ["otters", "water"]


def test_a_later_spark_ml_stage_is_refused(spark, copy):
    [metadata] = (folder := copy("stage-1")).glob("metadata/part-*")
    metadata.write_text(metadata.read_text().replace('"stage":1', f'"stage":{LATER}'))
    with pytest.raises(KpeError, match="stage-1 is from a later kpe-spark. Upgrade"):
        KeyphraseIDFModel.load(str(folder))


def test_a_lexicon_gives_its_reading_times():
    lexicon = read_lexicon(list_files([str(HERE / "lexicon-1")])).to_pandas().set_index("word")
    assert sorted(lexicon.index) == ["bridge", "ferry", "irrigation", "terminal", "the"]
    assert lexicon.reading_time["the"] == 0 < lexicon.reading_time["ferry"] < 1


def test_a_frequency_table_serves_as_a_frequency_list():
    listed = FrequencyList.read(list_files([str(HERE / "frequencies-1")]))
    counts = dict(zip(listed.words.to_pylist(), listed.counts.to_pylist(), strict=True))
    assert counts == {"the": 6_000_000, "ferry": 1200, "terminal": 2100, "bridge": 6500}


def test_an_output_is_tagged_again_and_can_be_replaced(copy, tmp_path):
    output = copy("extract-1")
    assert set(map(len, pd.read_parquet(output).keyphrases)) == {3}
    rows = tag_again(output, tmp_path / "again.jsonl")
    assert (len(rows), rows.keywords["post-3"]) == (6, ["heat pump"])
    assert set(map(len, rows.keyphrases)) == {1}
    settings = ExtractSettings(
        inputs=HERE / "log.jsonl", output=output, method="textrank", overwrite=True
    )
    assert extract.run(settings).written == len(pd.read_parquet(output)) == 3


def test_a_nightly_table_remembers_its_files_posts_and_deletions(copy):
    table = copy("nightly-1")
    stored = DeltaTable(table).to_pyarrow_dataset().to_table().sort_by("id").to_pylist()
    repeat = {name: stored[2][name] for name in ("id", "text", "created_at")}
    lines = [repeat, {"id": "post-4", "text": "Forgotten"}, {"text": "Sea glass on the beach"}]
    it = take_night(table, [json.dumps(line, default=str) for line in lines])
    assert (it.read, it.repeated, it.kept_out, it.written) == (3, 1, 1, 1)
    rows = DeltaTable(table).to_pyarrow_dataset().to_table().to_pylist()
    assert len(rows) == len(stored) + 1 == 9
    assert all(row["keyphrases"] for row in rows)


@pytest.mark.parametrize(
    ("file", "member", "use"),
    [
        ("crf-1/model.json", "format_version", kpe_spark.load),
        ("crf-1/model.json", "key_version", kpe_spark.load),
        ("idf-1/_idf.json", "format_version", lambda it: kpe_spark.load("tfidf", idf=it)),
        ("idf-1/_idf.json", "key_version", lambda it: kpe_spark.load("tfidf", idf=it)),
        ("extract-1/_summary.json", "version", lambda it: tag_again(it, f"{it}.jsonl")),
        ("frequencies-1/_summary.json", "version", lambda it: list_files([str(it)])),
        ("nightly-1/_kpe/states/*", "version", lambda it: take_night(it, [])),
    ],
)
def test_a_later_version_is_refused(copy, tmp_path, file, member, use):
    folder = copy(file.partition("/")[0])
    set_version(*tmp_path.glob(file), member)
    with pytest.raises(KpeError, match=f"{folder.name} is from a later kpe-spark. Upgrade"):
        use(folder)


def test_a_later_lexicon_is_refused_even_as_csv(tmp_path):
    lexicon = pd.read_parquet(HERE / "lexicon-1")
    lexicon.assign(lexicon_version=lexicon.lexicon_version * LATER).to_csv(tmp_path / "later.csv")
    with pytest.raises(KpeError, match="later.csv is from a later kpe-spark. Upgrade"):
        read_lexicon(list_files([str(tmp_path / "later.csv")]))
