import importlib.util
import json
import random
from pathlib import Path

import pyarrow as pa
import pytest
import torch

from kpe_spark.cli import main
from kpe_spark.fields import field_names, to_passages
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.text.analysis import Analyser
from kpe_spark.training.trainer import split_settings, train

KINDS = "coastal urban alpine tropical rural polar arctic marine".split()
THINGS = "river bridge harbour village forest orchard railway museum library airport".split()
TOPICS = "erosion safety design traffic history drainage".split()
QUICK = {
    "naive-bayes": {"sub_spans": 3},
    "crf": {"epochs": 25},
    "bilstm-crf": {
        "epochs": 6,
        "batch_size": 32,
        "hidden": 16,
        "word_size": 16,
        "character_size": 8,
    },
}


def invent(count, seed):
    """Papers whose two keywords are in the title, and stand more often than the other phrases."""
    chance = random.Random(seed)
    for number in range(count):
        things, topics = chance.sample(THINGS, 4), chance.sample(TOPICS, 2)
        subject = " ".join([chance.choice(KINDS), things[0], topics[1]][: chance.choice([2, 3])])
        sentences = [
            f"We measured the {subject} over the {things[1]}.",
            f"The {things[2]} was far from the {chance.choice(KINDS)} {things[3]}.",
            f"Our results are about the {topics[0]}.",
        ]
        yield {
            "id": str(number),
            "title": f"On the {topics[0]} of the {subject}",
            "abstract": " ".join(chance.sample(sentences, 3)),
            "references": [f"A guide to the {subject}", f"Notes on the {chance.choice(THINGS)}"],
            "keywords": [subject, topics[0]],
        }


def invent_posts(count, seed):
    """Posts whose keyphrase follows "love", and has one, two or three words."""
    chance = random.Random(seed)
    for _ in range(count):
        words = [chance.choice(it) for it in (KINDS, THINGS, TOPICS)]
        subject = " ".join(chance.choice([words[1:2], words[:2], words]))
        parts = [f"we love {subject} today.", f"far from the {chance.choice(THINGS)}!", "see you."]
        yield {"text": " ".join(chance.sample(parts, 3)), "keywords": [subject]}


@pytest.fixture(scope="session")
def posts():
    return list(invent_posts(120, seed=1))


@pytest.fixture(scope="session")
def new_posts():
    return list(invent_posts(40, seed=2))


@pytest.fixture(scope="session")
def times(tmp_path_factory):
    """A lexicon in which things are read slowly, and other words fast."""
    slow, fast = (f"{it},1\n" for it in THINGS), (f"{it},0.1\n" for it in [*TOPICS, "we", "the"])
    path = tmp_path_factory.mktemp("lexicon") / "times.csv"
    path.write_text("".join(["word,time\n", *slow, *fast]))
    return path


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def papers():
    return list(invent(60, seed=1))


@pytest.fixture(scope="session")
def unseen():
    return list(invent(20, seed=2))


@pytest.fixture(scope="session")
def trained(papers):
    """A small model of a method, with some settings changed."""
    models = {}

    def trained(method, **changes):
        key = json.dumps([method, changes])
        if key not in models:
            options, settings = split_settings(method, QUICK[method] | changes)
            models[key] = train(method, pa.Table.from_pylist(papers), options, settings, Watcher())
        return models[key]

    return trained


@pytest.fixture(scope="session")
def analysed():
    def analysed(records):
        (passages,) = to_passages(pa.RecordBatch.from_pylist(records), field_names(None))
        return Analyser().analyse(passages)

    return analysed


@pytest.fixture(scope="session")
def plain():
    """The benchmark's plain implementations."""
    path = Path(__file__).resolve().parents[2] / "benchmarks" / "plain_methods.py"
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def kpe(tmp_path, monkeypatch, capsys, papers, unseen, posts, new_posts, times):
    """Runs a command in a folder that has these files, and times.csv."""
    monkeypatch.chdir(tmp_path)
    Path(times.name).write_text(times.read_text())
    files = {"train": papers, "test": unseen, "posts": posts, "new-posts": new_posts}
    for name, records in files.items():
        Path(f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    def kpe(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    return kpe
