import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyspark
import pytest

import kpe_spark
from kpe_spark.cli import main
from kpe_spark.pipelines.settings import ExtractSettings

ROOT = Path(__file__).resolve().parents[2]
TEXT = "Harbour seals follow the morning ferry past the old lighthouse."


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("posts.jsonl").write_text(json.dumps({"id": "1", "text": TEXT}) + "\nbroken\n")
    Path("notes.csv").write_text("id,user,body_html\n1,Noor,Sea glass\n")
    Path("broken.jsonl").write_text("{broken\n")
    Path("empty.txt").touch()
    Path("typo.toml").write_text("windw = 3")
    Path("invalid.toml").write_text("top =")


@pytest.fixture
def kpe(capsys):
    def kpe(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        return stop.value.code, *capsys.readouterr()

    return kpe


def shell(*command, **environment):
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def phrases(record):
    return [keyphrase["phrase"] for keyphrase in record["keyphrases"]]


def expected(method="auto", top=10, **options):
    return [it.phrase for it in kpe_spark.load(method, **options).extract([TEXT], top)[0]]


def test_one_text(kpe):
    code, out, err = kpe("extract", "--text", TEXT, "--top", "2")
    assert (code, phrases(json.loads(out)), err) == (0, expected(top=2), "")


def test_records_go_to_stdout_and_the_summary_to_stderr(kpe):
    code, out, err = kpe("extract", "posts.jsonl")
    assert (code, phrases(json.loads(out))) == (0, expected())
    for fact in ["1 record from 1 file", "1 row to", "line 2: broken JSON", "without Spark"]:
        assert fact in err


def test_the_command_line_wins_over_the_settings_file(kpe):
    Path("job.toml").write_text(
        'inputs = ["notes.csv"]\noutput = "out.jsonl"\noverwrite = true\ntop = 1\n'
        'method = "textrank"\nwindow = 3'
    )
    Path("out.jsonl").touch()
    assert kpe("extract", "posts.jsonl", "--config", "job.toml", "--top", "2")[0] == 0
    assert phrases(json.loads(Path("out.jsonl").read_text())) == expected("textrank", 2, window=3)


def test_the_sample_settings_are_valid():
    assert ExtractSettings.load(ROOT / "conf/extract.toml", {}).inputs


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("extract missing.jsonl", "missing.jsonl does not exist"),
        ("extract --top 3", "nothing to read"),
        ("extract notes.csv", "--column text=body_html"),
        ("extract posts.jsonl --column text=body", "--column names body"),
        ("extract posts.jsonl --column text", "FIELD=NAME"),
        ("extract posts.jsonl --fields abstract", "no abstract column"),
        ("extract posts.jsonl --keep user", "--keep names user"),
        ("extract posts.jsonl --method pagerank", "textrank"),
        ("extract posts.jsonl --top 0", "top cannot be 0"),
        ("extract posts.jsonl --udf scalar", "'arrow' or 'pandas'"),
        ("extract posts.jsonl --format docx", "The formats are"),
        ("extract posts.jsonl --encoding klingon", "encoding cannot be"),
        ("extract posts.jsonl --idf missing", "missing"),
        ("extract posts.jsonl --text tides", "not both"),
        ("extract posts.jsonl --config missing.toml", "cannot read the settings file"),
        ("extract posts.jsonl --config typo.toml", "no setting 'windw'"),
        ("extract posts.jsonl --config invalid.toml", "not valid TOML"),
        ("extract posts.jsonl --output notes.csv/out", "notes.csv"),
        ("extract broken.jsonl --output out", "no usable record"),
        ("extract empty.txt", "no usable record"),
        ("idf posts.jsonl", "'output' is needed"),
        ("idf posts.jsonl --output table.csv", "Parquet folder"),
    ],
)
def test_a_mistake_gives_one_message(kpe, arguments, message):
    before = set(Path().iterdir())
    code, out, err = kpe(*arguments.split())
    assert (code, out, err[:7]) == (1, "", "error: ")
    assert message in err
    assert set(Path().iterdir()) == before


def test_help_imports_nothing_heavy():
    imports = shell(sys.executable, "-X", "importtime", "-m", "kpe_spark", "extract", "--help")
    assert "--overwrite" in imports.stdout
    assert not {"pyspark", "pyarrow", "numba"} & set(imports.stderr.split())


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("posts.jsonl", 0, "without Spark"),
        ("posts.jsonl --master local", 1, "Spark needs Java 17"),
        ("notes.csv --master local", 1, "no text column"),
    ],
)
def test_without_java(arguments, code, message, tmp_path):
    command = [sys.executable, "-m", "kpe_spark", "extract", *arguments.split()]
    done = shell(*command, JAVA_HOME=str(tmp_path))
    assert (done.returncode, "Traceback" in done.stderr) == (code, False)
    assert message in done.stderr


def test_spark_is_quiet_and_finds_our_python(monkeypatch):
    monkeypatch.delenv("PYSPARK_PYTHON")
    done = shell(sys.executable, "-m", "kpe_spark", "extract", "posts.jsonl", "--master", "local")
    assert phrases(json.loads(done.stdout)) == expected()
    assert done.stderr.startswith("read ")
    assert done.stderr.endswith("to start Spark\n")


def test_the_jobs_on_a_cluster_of_two_executors():
    home = Path(pyspark.__file__).parent
    submit = [home / "bin/spark-submit", "--master", "local-cluster[2,1,1024]"]
    submit += ["--properties-file", ROOT / "conf/spark-laptop.conf"]
    for job, *arguments in [
        ["idf.py", "--output", "table"],
        ["extract.py", "--output", "out", "--method", "tfidf", "--idf", "table"],
    ]:
        done = shell(*submit, ROOT / "jobs" / job, "posts.jsonl", *arguments, SPARK_HOME=str(home))
        assert done.returncode == 0, done.stdout + done.stderr
    assert phrases(pd.read_parquet("out").iloc[0]) == expected("tfidf", idf="table")
    assert json.loads(Path("out/_summary.json").read_text())["startup_seconds"] > 0
