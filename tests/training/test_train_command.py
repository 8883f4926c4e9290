import json
from pathlib import Path

import pytest

import kpe_spark
from kpe_spark.model import Model
from kpe_spark.pipelines import train

PRESETS = Path(__file__).resolve().parents[2] / "conf" / "papers"
BAYES = ["train", "train.jsonl", "--method", "naive-bayes"]


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@pytest.mark.parametrize("method", ["naive-bayes", "crf", "bilstm-crf"])
def test_a_preset_trains_the_same_model_twice_and_extract_takes_it(kpe, unseen, method):
    epochs = [] if method == "naive-bayes" else ["--epochs", 2]
    command = ["train", "train.jsonl", "--config", PRESETS / f"{method}.toml", *epochs]
    for output in ("one", "two"):
        code, _, said = kpe(*command, "--fields", "TA", "--seed", 3, "--output", output)
        assert code == 0, said
    assert contents("one") == contents("two")
    assert contents("one").keys() == {"model.json", "weights.safetensors", "README.md"}
    assert "60 records" in Path("one/README.md").read_text()
    assert Model.read(Path("one")).info.options["fields"] == ["TA"]

    _, lines, _ = kpe("extract", "test.jsonl", "--method", "one")
    found = [[it["phrase"] for it in json.loads(line)["keyphrases"]] for line in lines.splitlines()]
    assert found == [[it.phrase for it in row] for row in kpe_spark.load("one").extract(unseen)]
    if method == "bilstm-crf":
        assert "Epoch 2 of 2" in said
        kpe(*command, "--fields", "TA", "--seed", 4, "--output", "other")
        assert contents("other")["weights.safetensors"] != contents("one")["weights.safetensors"]


@pytest.mark.parametrize("method", ["tfidf", "textrank"])
def test_an_untrained_preset_is_its_plain_method(kpe, analysed, plain, unseen, method):
    _, lines, _ = kpe("extract", "test.jsonl", "--config", PRESETS / f"{method}.toml", "--top", 99)
    expected = getattr(plain, method)(plain.tokens_of(analysed(unseen)))
    for line, scores in zip(lines.splitlines(), expected, strict=True):
        found = {tuple(it["key"].split()): it["score"] for it in json.loads(line)["keyphrases"]}
        assert found == pytest.approx(scores, abs=1e-5)


def test_reading_on_spark_gives_the_same_model(kpe, spark):
    kpe(*BAYES, "--output", "here")
    kpe(*BAYES, "--output", "there", "--master", "local[2]")
    assert contents("here") == contents("there")


def test_another_language_is_refused_before_training(kpe):
    Path("spanish.toml").write_text('language = "es"')
    code, _, said = kpe(*BAYES, "--config", "spanish.toml", "--output", "model")
    assert (code, "English only" in said, Path("model").exists()) == (1, True, False)


def test_a_given_idf_table_goes_into_the_model(kpe):
    kpe("idf", "test.jsonl", "--output", "idf")
    kpe(*BAYES, "--idf", "idf", "--output", "model")
    info = Model.read(Path("model")).info
    assert (info.idf.documents, info.options) == (20, {})


def test_every_record_is_accounted_for(kpe):
    Path("more.jsonl").write_text('{"title": "No keywords"}\n{broken\n')
    _, _, said = kpe(*BAYES, "more.jsonl", "--output", "model")
    assert "60 learned from, 1 without keywords" in said
    assert "set aside  1" in said


def test_overwrite_replaces_only_a_model_and_only_with_a_whole_one(kpe):
    kpe(*BAYES, "--output", "model")
    before = contents("model")
    assert "--overwrite" in kpe(*BAYES, "--output", "model")[2]
    Path("bad.jsonl").write_text('{"title": "A harbour", "keywords": ["absent"]}\n')
    assert kpe("train", "bad.jsonl", "--method", "crf", "--output", "model", "--overwrite")[0] == 1
    assert contents("model") == before
    assert kpe(*BAYES, "--fields", "title", "--output", "model", "--overwrite")[0] == 0
    assert contents("model") != before
    Path("model/notes.txt").write_text("mine")
    assert "leaves it alone" in kpe(*BAYES, "--output", "model", "--overwrite")[2]
    assert Path("model/notes.txt").exists()
    assert not list(Path().glob(".kpe-*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train.jsonl", "name the method"),
        ("train.jsonl --method textrank", "textrank has nothing to train"),
        ("train.jsonl --method svm", "The methods that train are: naive-bayes, crf"),
        ("train.jsonl --method naive-bayes --epochs 3", "no setting 'epochs'"),
        ("train.jsonl --method crf --epochs 0", "epochs cannot be 0"),
        ("train.jsonl --method crf --features F1,F10", "the features are: F1"),
        ("train.jsonl --method crf --fields keywords", "right answers"),
        ("train.jsonl --method crf --fields TAI", "no introduction column"),
        ("train.jsonl --method crf --config untagged.toml", "tagged_fields"),
        ("train.jsonl --method bilstm-crf --config untagged.toml", "tagged_fields"),
        ("bare.jsonl --method crf", "--column keywords=NAME"),
        ("empty.jsonl --method crf", "no record has keywords"),
        ("absent.jsonl --method bilstm-crf", "no keyword stands in its record's text"),
        ("verb.jsonl --method naive-bayes", "no keyword is among the candidate"),
    ],
)
def test_a_mistake_gets_one_clear_message(kpe, arguments, message):
    for name, gold in {"empty": [], "absent": ["seal"], "verb": ["we swam"], "bare": None}.items():
        record = {"text": "We swam in the harbour."} | ({} if gold is None else {"keywords": gold})
        Path(f"{name}.jsonl").write_text(json.dumps(record) + "\n")
    Path("untagged.toml").write_text('tagged_fields = "cited_by"')
    code, _, said = kpe("train", *arguments.split(), "--output", "model")
    assert code == 1
    assert message in said.partition("error: ")[2]
    assert not Path("model").exists()


def test_too_large_an_input_is_refused(kpe, monkeypatch):
    monkeypatch.setattr(train, "MOST_BYTES", 1000)
    assert "Give a sample" in kpe(*BAYES, "--output", "model")[2]
