import json

import pandas as pd
import pytest

from kpe_spark import KpeError
from kpe_spark.cli import main
from kpe_spark.evaluation import evaluate
from kpe_spark.pipelines import evaluate as job
from kpe_spark.pipelines import extract
from kpe_spark.pipelines.settings import ExtractSettings

RESULTS = [
    {"id": "01", "text": "Seals and tides", "keyphrases": [{"phrase": "Seals"}, {"phrase": "sky"}]},
    {"id": "02", "text": "Ferries", "keyphrases": []},
    {"id": "03", "text": "Kelp", "keyphrases": [{"phrase": "Kelp"}]},
    {"id": None, "text": "Gulls", "keyphrases": [{"phrase": "Gulls"}]},
]
GOLD = "id,keywords\n01,seal; tide\n02,ferry\n01,sand\n3,kelp\n,gull\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results.jsonl").write_text("\n".join(map(json.dumps, RESULTS)))
    (tmp_path / "gold.csv").write_text(GOLD + "9,a,b,c\n")


def run(inputs="results.jsonl", **settings):
    return job.run(job.EvaluateSettings.parse({"inputs": inputs, **settings}))


def test_gold_is_joined_by_id_and_the_rest_is_counted(engine):
    scores, summary = run(gold="gold.csv", output="scores.csv", **engine)
    gold = [["seal", "tide", "sand"], ["ferry"]]
    assert scores == evaluate([["Seals", "sky"], []], gold, RESULTS[:2]).scores()
    assert summary.counts == {job.SCORED: 2, job.NO_GOLD: 2, job.NO_RESULT: 2}
    assert summary.set_aside == {"broken row": 1}
    assert pd.read_csv("scores.csv")["f1"].tolist() == pytest.approx([it.f1 for it in scores])


def test_every_output_of_extract_scores_alike(tmp_path, posts):
    lines = [json.dumps(post | {"keywords": ["coastal villages", "kelp"]}) for post in posts]
    (tmp_path / "posts.jsonl").write_text("\n".join(lines))
    scores = []
    for output in ("out.jsonl", "out.csv", "out"):
        extract.run(ExtractSettings(inputs="posts.jsonl", method="textrank", output=output))
        scores.append(run(output, top="10").scores)
    assert scores[0] == scores[1] == scores[2]
    assert {(it.scope, it.recall) for it in scores[0]} == {("all", 0.5), ("present", 1.0)}


def test_the_command_prints_a_table_and_saves_json(tmp_path, capsys):
    (tmp_path / "other.csv").write_text("keyphrases,tags\nseals; sky,seal; tide; sand; kelp\n")
    with pytest.raises(SystemExit, match="0"):
        main("evaluate other.csv --column keywords=tags --top 1 --output scores.json".split())
    table = [line.split()[:5] for line in capsys.readouterr().out.splitlines()]
    assert ["micro", "1", "100.00", "25.00", "40.00"] in table
    saved = json.loads((tmp_path / "scores.json").read_text())
    assert [(it["k"], it["precision"]) for it in saved[:2]] == [("1", 1), ("all", 0.5)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "no keywords column"),
        ({"inputs": "gold.csv"}, "no keyphrases column"),
        ({"gold": "results.jsonl"}, "--gold-column keywords=NAME"),
        ({"gold": "gold.csv", "column": ["id=text"]}, "none of the 4 results has gold"),
        ({"gold": "gold.csv", "output": "gold.csv", "overwrite": True}, "replace the input"),
        ({"gold": "answers.csv"}, "no keywords column.*\n.*--gold-column keywords=NAME"),
        ({"gold": "gold.csv", "top": "0"}, "top"),
    ],
)
def test_mistakes_are_named(settings, message, tmp_path):
    (tmp_path / "answers.csv").write_text("id,answer\n1,seal\n")
    with pytest.raises(KpeError, match=message):
        run(**settings)
