"""The benchmark command still runs, and marks what it should. Nothing here depends on a time."""

import csv
import gzip
import importlib
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
THINGS = "ferry harbour bridge tide market orchard lantern glacier meadow signal".split()


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Invented posts and vectors, laid out as the public ones are. There are no papers."""
    folder, chance = tmp_path_factory.mktemp("data"), random.Random(0)
    picks = [chance.sample(THINGS, 5) for _ in range(60)]
    posts = [
        {"text": f"the old {a} near the #{b} has a {c} with one {d} and no {e}", "keywords": [b]}
        for a, b, c, d, e in picks
    ]
    lines = "".join(json.dumps(post) + "\n" for post in posts)
    vectors = "".join(f"{it} {chance.random()} {chance.random()}\n" for it in [*THINGS, "word0"])
    for name, text in {
        "posts/raw/all.jsonl.gz": lines,
        "posts/general-twitter/train.jsonl.gz": lines,
        "reading-time/glove-twitter-25d/vectors.txt.gz": vectors,
    }.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_bytes(gzip.compress(text.encode()))
    return folder


def test_the_default_selection_leaves_nothing_out(module):
    cases = module("cases")
    default, whole = list(cases.default_cases()), list(cases.every_case())
    for axis in ("command", "method", "interface", "text"):
        assert {getattr(it, axis) for it in default} == {getattr(it, axis) for it in whole}
    assert {1, 1_000, 1_000_000} <= {it.documents for it in default}


def test_every_command_takes_the_arguments_that_it_is_given(module, data, tmp_path, spark):
    cases, inputs = module("cases"), module("commands").Inputs(data, tmp_path)
    for command in cases.COMMAND_NAMES:
        method = "naive-bayes" if command in ("train", "experiment") else "textrank"
        output = tmp_path / f"{command}-output"
        arguments = inputs.arguments(cases.Case(command, method, "python", "posts", 40), output)
        module("calls").in_process(*arguments)
        assert output.exists(), command


def test_a_failed_case_is_recorded_and_the_run_goes_on(data, tmp_path):
    rows = tmp_path / "rows.csv"
    chosen = "--method auto --interface cli --documents 1000 --only papers grid --shrink 100"
    command = [sys.executable, BENCHMARKS, data, "--csv", rows, *chosen.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    papers, posts, abstracts = csv.DictReader(rows.read_text("utf-8").splitlines())
    assert done.returncode == 1
    assert "acm-cr" in papers["failure"]
    assert "vispub" in abstracts["failure"]
    assert min(float(posts[name]) for name in ("seconds", "peer_seconds", "megabytes")) > 0
    assert "| `extract` | `auto` | cli | 10 posts |" in done.stdout


def test_missed_limits_are_marked_and_come_first(module):
    figures = module("figures")
    case = {"command": "idf", "interface": "cli", "text": "posts"}
    headline = {"part": "job", "peer": "a peer", "seconds": 1, "least_ratio": 5}
    rows = [
        figures.Figure(**case, documents=100, seconds=1, megabytes=100),
        figures.Figure(**case, documents=1_000, seconds=26, megabytes=130),
        figures.Figure(**headline, work="slow", peer_seconds=4),
        figures.Figure(**headline, work="fast", peer_seconds=10),
    ]
    assert [it.gap for it in figures.every_check(rows)] == pytest.approx([2, 1.25, 0.5, 0.1])
    page = module("tables").markdown(rows)
    assert "| **26.0** / 1.3 |" in page
    assert "| **4** | 5 |" in page
    assert "| 10 | 5 |" in page
    assert "2 of 4 limits are missed" in page
