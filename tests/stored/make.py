"""Write the samples that are missing from this folder: python tests/stored/make.py

A sample stands for what users have on their disks, so it is never made again. A new version of a
format gets a new sample beside the old one.
"""

import json
import shutil
import tempfile
from contextlib import chdir, suppress
from pathlib import Path
from unittest.mock import Mock, patch

from kpe_spark.cli import main
from kpe_spark.formats import locations
from kpe_spark.ml import KeyphraseIDF
from kpe_spark.pipelines.session import spark_session

HERE = Path(__file__).resolve().parent
KEYWORDS = {
    "post-1": ["flood warnings"],
    "post-2": ["ferry terminal"],
    "post-3": ["heat pump"],
    "post-4": ["route planner"],
    "paper-1": ["soil moisture sensors", "drip irrigation"],
    "paper-2": ["graph partitioning", "distributed databases"],
}
TINY = "hidden = 8\nword_size = 8\ncharacter_size = 4\ndropout = 0.0\npatience = 100\n"
INPUTS = {
    "gaze.csv": "word,time\nferry,310\nterminal,420\nthe,90\nbridge,260\nirrigation,610\n",
    "counts.csv": "word,count\nthe,6000000\nferry,1200\nterminal,2100\nbridge,6500\n",
    "small.toml": TINY + "attention_size = 4\nlearning_rate = 0.02\nexpand = false\n",
    "stop.txt": "kelp\n",
    "ids.txt": "post-4\n",
    "tiny.toml": TINY,
}
RELATIVE = Mock(**{"path.abspath": str, "path.expanduser": str})
TRAIN = "train documents.jsonl --method"
COMMANDS = {
    "naive-bayes-1": [f"{TRAIN} naive-bayes --output NAME"],
    "crf-1": [f"{TRAIN} crf --output NAME"],
    "bilstm-crf-1": [f"{TRAIN} bilstm-crf --config tiny.toml --epochs 80 --output NAME"],
    "ha-f-bilstm-1": [
        "lexicon gaze.csv --frequencies counts.csv --output times.csv",
        f"{TRAIN} ha-f-bilstm --lexicon times.csv --config small.toml --epochs 80 --output NAME",
    ],
    "idf-1": ["idf documents.jsonl --output NAME"],
    "lexicon-1": ["lexicon gaze.csv --frequencies counts.csv --output NAME"],
    "frequencies-1": ["frequencies documents.jsonl --frequencies counts.csv --output NAME"],
    "extract-1": ["extract documents.jsonl --method textrank --top 3 --output NAME"],
    "nightly-1": [
        "nightly documents.jsonl log.jsonl --method textrank --top 3 --output NAME",
        "forget NAME --ids ids.txt",
    ],
}


def write_inputs() -> None:
    lines = (HERE.parents[1] / "samples/documents.jsonl").read_text("utf-8").splitlines()
    records = [it | {"keywords": KEYWORDS[it["id"]]} for it in map(json.loads, lines)]
    Path("documents.jsonl").write_text("".join(json.dumps(it) + "\n" for it in records))
    shutil.copy(HERE / "log.jsonl", ".")
    for name, text in INPUTS.items():
        Path(name).write_text(text)


def make(name: str) -> None:
    for command in COMMANDS[name]:
        # Relative names keep this machine's folders out of the tables.
        with suppress(SystemExit), patch.object(locations, "os", RELATIVE):
            main(command.replace("NAME", name).split())
    for note in Path(name).rglob("*.json"):
        note.write_text(note.read_text().replace(f"{Path.cwd()}/", "/"))
    shutil.copytree(name, HERE / name)


def make_stage(name: str) -> None:
    with spark_session("local[1]") as spark:
        stage = KeyphraseIDF(outputField="phrase", stopPhrases="stop.txt", top=2)
        stage.fit(spark.read.json("documents.jsonl")).save(name)
    shutil.copytree(name, HERE / name, ignore=shutil.ignore_patterns("*.crc"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs()
        for name in COMMANDS:
            if not (HERE / name).exists():
                make(name)
        if not (HERE / "stage-1").exists():
            make_stage("stage-1")
