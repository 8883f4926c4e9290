import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.stats import ttest_rel

import kpe_spark
from kpe_spark.evaluation import evaluate
from kpe_spark.experiments import attention, runs
from kpe_spark.experiments.plan import Plan
from kpe_spark.experiments.runs import Runs
from kpe_spark.options import Options
from kpe_spark.training.corpus import labelled
from kpe_spark.training.trainer import train

SAMPLES = sorted((Path(__file__).resolve().parents[2] / "conf" / "experiments").glob("*.toml"))
BASE = """
data = "."
cuts = [1, 3]
datasets.invented = { train = "train.jsonl", test = "test.jsonl" }
"""
GRID = """
methods.crf = { epochs = 5, whole_output = true, on.invented = { features = "F6" } }
grid = { method = ["textrank", "crf"], fields = ["TA", "TAR"] }
"""
SMALL = BASE + GRID + 'tables.t = { kind = "t-test", title = "T" }\n'


@pytest.fixture
def experiment(kpe):
    def experiment(settings, *arguments):
        Path("plan.toml").write_text(settings)
        return kpe("experiment", "plan.toml", *arguments)[2]

    return experiment


def test_every_kind_of_table_holds_the_right_figures(experiment, kpe, unseen):
    kinds = ["scores", "t-test", "times", "coverage", "lengths"]
    tables = "".join(f'tables.{it} = {{ kind = "{it}", title = "<b> $x^$" }}\n' for it in kinds)
    assert "4 made, 0 reused, 0 still" in experiment(BASE + GRID + tables)
    scores, test, times, coverage, lengths = (pd.read_csv(f"results/{it}.csv") for it in kinds)

    kpe("train", "train.jsonl", *"--method crf --epochs 5 --features F6 --output crf".split())
    values = scores.set_index(["method", "k", "fields"])["value"]
    for method, k in [("textrank", 3), ("crf", None)]:
        found = kpe_spark.load(method).extract(unseen, 99)
        f1 = evaluate(found, [paper["keywords"] for paper in unseen]).f1(k)
        assert values[method, str(k or "all"), "TAR"] == pytest.approx(100 * f1)
        assert f"{100 * f1:.1f} |\n" in Path("results/scores.md").read_text()
    wide = values.unstack()
    p = test.set_index("statistic")["value"]["p"]
    assert p == pytest.approx(ttest_rel(wide["TA"], wide["TAR"]).pvalue)
    assert times.query("fields == 'TA'")["value"].tolist() == [1, 1, 1]
    shares = coverage.query("split == 'test'").set_index("field")["value"]
    assert shares[["title", "references", "references, not TA"]].tolist() == [100, 50, 0]
    assert lengths.query("split == 'all' and words == '1'")["count"].item() == 80
    assert Path("results/scores.png").read_bytes().startswith(b"\x89PNG")
    assert "<b>" not in Path("results/scores.md").read_text()


def test_it_resumes_and_notices_what_changed(experiment, monkeypatch, unseen):
    assert "1 made, 0 reused, 3 still" in experiment(SMALL, "--only=method=crf", "--only=fields=TA")
    with monkeypatch.context() as patch:
        patch.setattr(Runs, "_train", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        experiment(SMALL)
    assert "1 made, 3 reused, 0 still" in experiment(SMALL)
    assert "0 made, 4 reused" in experiment(SMALL)
    assert "2 made, 2 reused" in experiment(SMALL.replace("epochs = 5", "epochs = 4"))

    for file in Path("results/runs").iterdir():
        if "textrank" in file.read_text():
            file.write_text(file.read_text()[:99])
    assert "2 made, 2 reused" in experiment(SMALL)
    with Path("train.jsonl").open("a") as file:
        file.write(json.dumps(unseen[0]) + '\n{"title": "No keywords"}\n')
    said = experiment(SMALL)
    assert "2 made, 2 reused" in said
    assert "1 of train.jsonl: no keywords" in said


def test_seeds_are_averaged_and_variants_are_an_axis(experiment):
    plan = """
    grid = { method = "naive-bayes", seed = [1, 2] }
    variants = { whole = {}, "=parts" = { sub_spans = 3 } }
    tables.t = { kind = "scores", title = "T", columns = "variant" }
    """
    assert "4 made" in experiment(BASE + plan)
    assert Path("results/t.md").read_text().count("± 0.0") == 4
    assert set(pd.read_csv("results/t.csv")["variant"]) == {"whole", "'=parts"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"textrank"', '"texrank"', "no method or model folder 'texrank'"),
        ("epochs", "epoks", "for crf on invented, there is no setting 'epoks'"),
        ('data = "."', 'data = "elsewhere"', "--data"),
        ('train = "train.jsonl", ', "", "no train split"),
        ('"TA", "TAR"', '"TA", "TAI"', "'TAR'"),
        ('title = "T"', 'title = "T", columns = "colour"', "no axis 'colour'"),
        ('title = "T"', 'title = "T", where.fields = "T"', "no fields 'T'"),
        ('"textrank"', '"f-bilstm"', "no lexicon is given"),
        ("on.invented", "on.inventd", "no data set 'inventd'"),
        ("tables.t", 'tables."../t"', "../t"),
        ("cuts = [1, 3]", 'extends = "missing.toml"', "missing.toml"),
    ],
)
def test_a_mistake_is_met_before_any_run(experiment, old, new, message):
    assert message in experiment(SMALL.replace(old, new)).partition("error: ")[2]
    assert not Path("results").exists()


def test_taggers_by_lexicon_on_unseen_keyphrases_and_by_attention(experiment, kpe, monkeypatch):
    plan = """
    data = "."
    datasets.posts = { train = "posts.jsonl", test = "new-posts.jsonl" }
    datasets.again = { train = "posts.jsonl", test = "posts.jsonl" }
    lexicons.raw = { gaze = ["gaze.csv"], frequencies = "counts.csv", regularise = "none" }
    grid = { method = ["att-bilstm", "ha-bilstm"], lexicon = ["raw", "times.csv"] }
    tables.unseen = { kind = "scores", title = "T", columns = "method", records = "unseen" }
    [tables.ranks]
    kind = "attention"
    title = "T"
    columns = "method"
    compare = ["att-bilstm", "ha-bilstm"]
    where = { lexicon = "times.csv", dataset = "posts" }
    """
    Path("gaze.csv").write_text("reader,word,time\nann,river,300\nann,the,90\nbo,river,200\n")
    Path("counts.csv").write_text("word,count\nriver,5\n")
    small = [f"--set={it}" for it in ("epochs=3", "hidden=8", "batch_size=8", "character_size=4")]
    trainings = []
    monkeypatch.setattr(runs, "train", lambda *it: trainings.append(len(it[1])) or train(*it))
    assert "6 made, 2 reused" in experiment(plan, *small)
    assert trainings.count(max(trainings)) == 3

    options = "--method ha-bilstm --lexicon times.csv --epochs 3 --config small.toml --output ha"
    Path("small.toml").write_text("hidden = 8\nbatch_size = 8\ncharacter_size = 4")
    kpe("train", "posts.jsonl", *options.split())
    posts = pd.read_json("new-posts.jsonl", lines=True)
    seen = set(pd.read_json("posts.jsonl", lines=True)["keywords"].explode())
    posts = posts[~posts["keywords"].str[0].isin(seen)]
    assert 0 < len(posts) < 40
    f1 = evaluate(kpe_spark.load("ha").extract(posts["text"]), posts["keywords"]).f1(3)
    unseen = pd.read_csv("results/unseen.csv").set_index(["dataset", "method", "lexicon", "k"])
    assert unseen["value"]["posts", "ha-bilstm", "times.csv", 3] == pytest.approx(100 * f1)
    assert "again" not in unseen.index

    ranks = pd.read_csv("results/ranks.csv").query("posts == 'all'")
    assert ranks.groupby("method")["count"].sum().tolist() == [40, 40]
    assert Path("results/ranks.png").exists()
    with Path("gaze.csv").open("a") as file:
        file.write("bo,the,10\n")
    assert "2 made, 6 reused" in experiment(plan, *small)


def test_a_keyphrase_is_ranked_by_its_mean_attention():
    records = {"text": ["a stone bridge today", "", "seal"], "keywords": [["stone bridge"]] * 3}
    (part,) = labelled(pa.table(records), Options())
    assert list(attention._ranks(part, np.array([0.3, 0.4, 0.1, 0.2, 1]))) == [3, 0, 0]


def test_a_misspelt_choice_is_refused(experiment):
    assert "It has: textrank, crf" in experiment(SMALL, "--only", "method=cfr")


@pytest.mark.parametrize(
    "file", [it for it in SAMPLES if "base" not in it.stem], ids=lambda it: it.stem
)
def test_the_sample_experiments_are_sound(file):
    plan = Plan.load(file, {})
    baselines = {"bilstm", "att-bilstm"}  # the same run for every lexicon
    runs = [repr(run[1:]) for run in plan.runs() if run.method not in baselines]
    assert all(run.gaze for run in plan.runs() if hasattr(run.training, "lexicon"))
    assert len(set(runs)) == len(runs)
    assert runs or {table.kind for table in plan.tables.values()} == {"coverage", "lengths"}
