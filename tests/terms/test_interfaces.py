import json
import pickle

import pytest
from typer.main import get_command

import kpe_spark
from kpe_spark.cli import app, main
from kpe_spark.pipelines.fingerprint import recipe
from kpe_spark.udfs import keyphrases_arrow_udf, keyphrases_udf, register

TEXT = "Harbour seals follow the morning ferry past the old lighthouse."


@pytest.fixture
def lists(tmp_path):
    (tmp_path / "terms.csv").write_text("Boats,ferry\nSeals\nLighthouses\n")
    (tmp_path / "stop.txt").write_text("lighthouse\n")
    return {"vocabulary": tmp_path / "terms.csv", "stop_phrases": tmp_path / "stop.txt"}


@pytest.fixture
def kpe(capsys):
    def kpe(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert stop.value.code == 0, err
        return out

    return kpe


def expected(method="tfidf", **options):
    return [it._asdict() for it in kpe_spark.load(method, **options).extract([TEXT])[0]]


def test_the_command(kpe, lists):
    options = "--vocabulary", lists["vocabulary"], "--stop-phrases", lists["stop_phrases"]
    found = json.loads(kpe("extract", "--text", TEXT, "--method", "tfidf", *options))["keyphrases"]
    assert {it["term"] for it in found} == {"Boats", "Seals"}
    assert found == expected(**lists)


def test_the_udfs_and_sql_follow_a_file_that_changes(spark, lists):
    frame = spark.createDataFrame([(TEXT,)], "text string")
    for terms in ("Boats,ferry\nLighthouses", "Seals"):
        lists["vocabulary"].write_text(terms)
        register(spark, "terms_of", "tfidf", **lists)
        udfs = [udf("tfidf", **lists)("text") for udf in (keyphrases_udf, keyphrases_arrow_udf)]
        for found in frame.selectExpr("text", "terms_of(text)").select("*", *udfs).first()[1:]:
            assert [it.asDict() for it in found] == expected(**lists)
            assert [it.term for it in found] == [terms[:5]]


def test_a_udf_with_two_columns_says_what_to_do(spark):
    for udf in (keyphrases_udf, keyphrases_arrow_udf):
        with pytest.raises(kpe_spark.KpeError, match=r"struct\(title, abstract\)"):
            udf()("title", "abstract")
    register(spark, "phrases_of")
    with pytest.raises(Exception, match="takes one column, not 2"):
        spark.sql("SELECT phrases_of('a', 'b')").collect()


def test_an_extractor_takes_its_lists_to_another_process(lists):
    pickled = pickle.dumps(kpe_spark.load("tfidf", **lists))
    assert [it._asdict() for it in pickle.loads(pickled).extract([TEXT])[0]] == expected(**lists)


def test_the_fingerprint_goes_by_content(lists):
    def recipe_of(**options):
        return recipe(kpe_spark.load(**options), 10)

    same = {"Boats": ["ferry"], "Seals": [], "Lighthouses": []}
    assert recipe_of(vocabulary=lists["vocabulary"]) == recipe_of(vocabulary=same)
    others = [{}, {"stop_phrases": same}, {"vocabulary": same | {"Boats": [], "Seals": ["ferry"]}}]
    assert all(recipe_of(**other) != recipe_of(vocabulary=same) for other in others)
    assert "vocabulary" not in str(recipe_of())


def test_nightly_has_extracts_options():
    commands = get_command(app).commands
    extract, nightly = (
        {it.name for it in commands[name].params} for name in ("extract", "nightly")
    )
    assert extract - nightly == {"text", "udf", "overwrite"}


@pytest.mark.parametrize("fields", ["title,abstract", "summary"])
def test_text_goes_in_a_models_first_field(kpe, tmp_path, fields):
    record = dict.fromkeys(fields.split(","), TEXT) | {"keywords": ["morning ferry"]}
    (tmp_path / "gold.jsonl").write_text(f"{json.dumps(record)}\n" * 3)
    model = tmp_path / "model"
    kpe("train", tmp_path / "gold.jsonl", "--method=crf", "--fields", fields, "--output", model)
    found = json.loads(kpe("extract", "--text", TEXT, "--method", model))["keyphrases"]
    assert found == expected(model)
    assert found[0]["field"] == fields.split(",")[0]
    named = json.loads(kpe("extract", "--text", TEXT, "--method=tfidf", "--fields", fields))
    assert named["keyphrases"] == expected(fields=fields)
