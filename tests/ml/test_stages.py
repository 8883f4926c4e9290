import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic.alias_generators import to_camel
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import CountVectorizer
from pyspark.sql import functions as F

import kpe_spark
from kpe_spark.cli import main
from kpe_spark.ml import KeyphraseExtractor, KeyphraseIDF, KeyphraseIDFModel
from kpe_spark.options import LoadOptions
from kpe_spark.udfs import keyphrases_arrow_udf, keyphrases_udf

TEXTS = [
    "Harbour seals follow the morning ferry past the old lighthouse.",
    "The morning ferry is late, and the night train waits.",
    "Sea fog hides the morning ferry from the harbour seals.",
]


@pytest.fixture(scope="module")
def frame(spark):
    rows = [(text, "Tide tables") for text in TEXTS]
    return spark.createDataFrame(rows, "text string, `head.line` string").coalesce(1).cache()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    records = [json.dumps({"text": text, "keywords": ["harbour seals"]}) for text in TEXTS]
    (folder / "posts.jsonl").write_text("\n".join(records))
    (folder / "terms.csv").write_text("Boats,ferry\nSeals\nFog\nLighthouses\n")
    kpe("train", folder / "posts.jsonl", "--method=crf", "--output", folder / "model")
    kpe("idf", folder / "posts.jsonl", "--output", folder / "idf")
    return folder


def kpe(*arguments):
    with pytest.raises(SystemExit, match="0"):
        main(list(map(str, arguments)))


def results(frame, name="keyphrases"):
    return [[tuple(it) for it in row[name]] for row in frame.collect()]


def test_params_follow_the_conventions():
    stage = KeyphraseExtractor(inputCol="text", top=3).setStopPhrases({"ferry"})
    assert all(stage.hasParam(to_camel(name)) for name in LoadOptions.model_fields)
    assert "top: The most phrases a document. (default: 10, current: 3)" in stage.explainParams()
    copied = stage.copy({stage.top: 5}).setMethod(Path("model"))
    assert (copied.uid, copied.getTop(), copied.getStopPhrases()) == (stage.uid, 5, ["ferry"])
    assert (stage.getTop(), stage.getMethod(), copied.getMethod()) == (3, "auto", "model")
    assert KeyphraseIDF().getMethod() == "tfidf"
    for wrong, message in [({"top": 0}, "top cannot be 0"), ({"input_col": "a"}, "inputCol, ")]:
        with pytest.raises(kpe_spark.KpeError, match=message):
            KeyphraseExtractor(**wrong)


def test_every_way_to_name_the_input_gives_what_python_gives(frame):
    stage = KeyphraseExtractor(method="textrank", top=4, subSpans=1)
    ways = {
        "record": {},
        "column": {stage.inputCol: "head.line"},
        "struct": {stage.inputCol: "paper"},
        "columns": {stage.inputCols: ["head.line", "text"]},
    }
    frame = frame.withColumn("paper", F.struct(F.col("text").alias("title")))
    for name, params in ways.items():
        frame = stage.transform(frame, params | {stage.outputCol: name})
    frame = frame.cache()

    def expected(documents, **options):
        return kpe_spark.load("textrank", sub_spans=1, **options).extract(documents, 4)

    assert results(frame, "record") == expected(TEXTS)
    assert results(frame, "column") == expected(["Tide tables"] * 3)
    assert results(frame, "struct") == expected([{"title": text} for text in TEXTS])
    records = [{"head.line": "Tide tables", "text": text} for text in TEXTS]
    assert results(frame, "columns") == expected(records, fields=["head.line", "text"])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"inputCol": "body"}, "no column body"),
        ({"inputCol": "text", "inputCols": ["text"]}, "not both"),
        ({"outputCol": "Text"}, "already"),
        ({"outputField": "term"}, "only a vocabulary"),
    ],
)
def test_a_mistake_is_met_before_any_job(frame, params, message):
    with pytest.raises(kpe_spark.KpeError, match=message):
        KeyphraseExtractor(**params).transform(frame)


@pytest.mark.parametrize("params", [{"inputCol": "likes"}, {"inputCols": ["text", "likes"]}])
def test_a_column_that_is_not_text_is_refused_on_the_driver(frame, params):
    with pytest.raises(kpe_spark.KpeError, match="the column likes holds int"):
        KeyphraseExtractor(**params).transform(frame.withColumn("likes", F.lit(3)))


def test_the_fitted_table_is_that_of_kpe_idf(frame, files):
    model = KeyphraseIDF(inputCol="text").fit(frame)
    assert isinstance(model, KeyphraseIDFModel)
    assert model.numDocs == 3
    found = results(model.copy().transform(frame))
    assert found == kpe_spark.load("tfidf", idf=files / "idf").extract(TEXTS)
    assert found != kpe_spark.load("tfidf").extract(TEXTS)


def test_a_saved_pipeline_needs_none_of_its_files(frame, files, tmp_path):
    own = shutil.copytree(files, tmp_path / "own")
    stages = [
        KeyphraseIDF(vocabulary=own / "terms.csv", stopPhrases=["fog"], minDocFreq=2),
        KeyphraseExtractor(method=own / "model", outputCol="keys", outputField="key"),
        CountVectorizer(inputCol="keys", outputCol="counts"),
    ]
    Pipeline(stages=stages).save(str(tmp_path / "pipeline"))
    shutil.rmtree(own)
    model = Pipeline.load(str(tmp_path / "pipeline")).fit(frame)
    model.save(str(tmp_path / "fitted"))
    loaded = PipelineModel.load(str(tmp_path / "fitted"))
    assert [it.uid for it in loaded.stages] == [it.uid for it in stages]
    assert loaded.stages[0].getMinDocFreq() == 2
    rows = loaded.transform(frame).collect()
    assert rows == model.transform(frame).collect()
    assert {it.term for it in rows[2].keyphrases} == {"Boats", "Seals"}
    by_python = kpe_spark.load(files / "model").extract(TEXTS)
    assert [row["keys"] for row in rows] == [[it.key for it in found] for found in by_python]
    with pytest.raises(kpe_spark.KpeError, match="there is no file"):
        loaded.stages[0].setVocabulary(own / "terms.csv").transform(frame)


def test_a_stage_is_never_half_replaced_or_half_loaded(spark, files, tmp_path):
    path, stage = tmp_path / "stage", KeyphraseExtractor(idf=files / "idf")
    stage.save(str(path))
    with pytest.raises(Exception, match="already exists"):
        stage.save(str(path))
    with pytest.raises(kpe_spark.KpeError, match="there is no file"):
        KeyphraseExtractor(vocabulary=tmp_path / "missing").write().overwrite().save(str(path))
    with pytest.raises(kpe_spark.KpeError, match="holds a kpe_spark.ml.stages.KeyphraseExtractor"):
        KeyphraseIDF.load(str(path))
    stage.write().overwrite().save(str(path))
    next(path.glob("data/part-*")).unlink()
    with pytest.raises(kpe_spark.KpeError, match="incomplete"):
        KeyphraseExtractor.load(str(path))
    metadata = next(path.glob("metadata/part-*"))
    metadata.write_text(metadata.read_text().replace('"stage":1', '"stage":2'))
    metadata.with_name(f".{metadata.name}.crc").unlink()
    with pytest.raises(kpe_spark.KpeError, match="later kpe-spark"):
        KeyphraseExtractor.load(str(path))


def test_structured_streaming(spark, tmp_path):
    (tmp_path / "in").mkdir()
    stream = spark.readStream.schema("text string").json(str(tmp_path / "in"))
    with pytest.raises(kpe_spark.KpeError, match="Fit on a batch"):
        KeyphraseIDF().fit(stream)
    options = {"method": "tfidf", "vocabulary": ["ferry", "harbour seal"]}
    udfs = {"arrow": keyphrases_arrow_udf(**options), "pandas": keyphrases_udf(**options)}
    tagged = KeyphraseExtractor(**options).transform(stream)
    tagged = tagged.withColumns({name: udf("text") for name, udf in udfs.items()})
    writer = tagged.writeStream.trigger(availableNow=True)
    for run, texts in enumerate([TEXTS[:2], TEXTS[2:]]):
        lines = "\n".join(json.dumps({"text": text}) for text in texts)
        (tmp_path / "in" / f"{run}.json").write_text(lines)
        query = writer.start(str(tmp_path / "out"), checkpointLocation=str(tmp_path / "state"))
        query.awaitTermination()
    written = spark.read.parquet(str(tmp_path / "out")).orderBy("text").cache()
    for name in ("keyphrases", *udfs):
        assert results(written, name) == kpe_spark.load(**options).extract(sorted(TEXTS))


ELSEWHERE = """
import json, sys
from pyspark.ml import PipelineModel
from pyspark.sql import SparkSession

builder = SparkSession.builder.config("spark.ui.enabled", "false")
builder = builder.config("spark.connect.grpc.binding.address", "127.0.0.1")
spark = getattr(builder, sys.argv[1])("local[1]").getOrCreate()
frame = spark.createDataFrame([(text,) for text in sys.argv[3:]], "text string")
model = PipelineModel.load(sys.argv[2])
model.stages[0].write().overwrite().save(sys.argv[2] + "-stage")
print(json.dumps([row.keyphrases for row in model.transform(frame).collect()]))
"""


@pytest.mark.parametrize("session", ["master", pytest.param("remote", marks=pytest.mark.slow)])
def test_a_model_loads_in_a_fresh_process(frame, tmp_path, session):
    model = Pipeline(stages=[KeyphraseIDF(vocabulary=["ferry", "seal"])]).fit(frame)
    model.save(str(tmp_path / "model"))
    command = [sys.executable, "-c", ELSEWHERE, session, tmp_path / "model", *TEXTS]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    expected = json.dumps(results(model.transform(frame)))
    assert done.stdout.splitlines()[-1] == expected
