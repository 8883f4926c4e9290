import itertools
import json
import random
from collections import defaultdict

import pyarrow.parquet as pq
import pytest

from kpe_spark.cli import main
from kpe_spark.errors import KpeError
from kpe_spark.pipelines.dataset import COPY, DatasetSettings, run
from kpe_spark.pipelines.dataset_splits import SEAM, SPLITS

WORDS = ["".join(it) for it in itertools.product("bdfgklrv", "aeiou", "mnptv", "aeiou", "xz")]
STORIES, CHAIN = 300, 400


def tagged(words):
    return " ".join([*words[:2], "#SeaGlass", *words[2:]])


def make_posts():
    """Ids are FAMILY/N. Near-copies are of one family; in `chain`, only neighbours are."""
    chance = random.Random(0)
    for story in range(STORIES):
        words = chance.sample(WORDS, 12)
        yield f"{story}/0", tagged(words) + " https://example.org/a"
        yield f"{story}/1", f"RT @ana: {tagged(words)} https://example.org/b"
        yield f"{story}/2", f"RT @ben: {tagged(words[:7])} {words[7][:3]}…"
        yield f"{story}/3", tagged([*words[:3], "new", *words[4:8], "old", *words[9:]])
    for number, word in enumerate(WORDS[:40]):
        yield f"spam/{number}", f"I won {number} coins and a {word} in #PirateQuest so play free"
    links = chance.sample(WORDS, CHAIN + 12)
    for number in range(CHAIN):
        yield f"chain/{number}", "#Tide ".join(f"{it} " for it in _halves(links[number:][:8]))
    yield from [("none/0", "No tag"), ("end/0", "At the #end"), ("two/0", "A #b and #c d")]


def _halves(words):
    return " ".join(words[:4]), " ".join(words[4:])


def write(path, posts):
    path.write_text("".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in posts))
    return path


def build(source, output, **settings):
    summary = run(DatasetSettings.parse({"inputs": source, "output": output, **settings}))
    return summary, {split: pq.read_table(output / split).to_pylist() for split in SPLITS}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write(tmp_path_factory.mktemp("raw") / "posts.jsonl", make_posts())


@pytest.fixture(scope="module")
def built(source):
    return build(source, source.parent / "set")


def test_a_posts_lang_decides_how_its_tag_is_split(tmp_path):
    (tmp_path / "a.csv").write_text(
        "lang,text\nen,Our #openscience talk\nde,Mein #openscience Fund\n"
    )
    _, splits = build(tmp_path / "a.csv", tmp_path / "set", dev=0, test=0)
    found = {it["lang"]: it["keywords"] for it in splits["train"]}
    assert found == {"en": ["open science"], "de": ["openscience"]}


def test_every_post_is_written_or_counted(built):
    summary, splits = built
    assert sum(summary.counts.values()) == summary.read == len(list(make_posts()))
    assert summary.written == sum(map(len, splits.values()))
    assert [summary.counts[f"in {split}"] for split in SPLITS] == list(map(len, splits.values()))
    assert summary.counts[f"dropped: {COPY}"] == STORIES
    assert summary.counts["dropped: no hashtag"] == 1


def test_near_copies_are_never_parted(built):
    summary, splits = built
    split_of = {row["id"]: split for split, rows in splits.items() for row in rows}
    families = defaultdict(set)
    for id, split in split_of.items():
        families[id.split("/")[0]].add(split)
    assert len(families.pop("chain")) > 1
    assert summary.counts[f"dropped: {SEAM}"] > 0
    for number, gap in itertools.product(range(CHAIN), (1, 2)):
        assert len({split_of.get(f"chain/{it}") for it in (number, number + gap)} - {None}) <= 1
    assert {len(found) for found in families.values()} == {1}
    assert families["spam"] == {"train"}
    for split in ("dev", "test"):
        assert 15 <= list(families.values()).count({split}) <= 45


def test_spark_gives_the_same_rows_from_another_order(built, spark, tmp_path):
    source = write(tmp_path / "posts.jsonl", reversed(list(make_posts())))
    summary, splits = build(source, tmp_path / "set", master="local[2]")
    assert summary.startup_seconds is not None
    assert (summary.counts, splits) == (built[0].counts, built[1])


def test_seed_and_shares(source, built, tmp_path):
    assert build(source, tmp_path / "a", seed=1)[1]["test"] != built[1]["test"]
    _, splits = build(source, tmp_path / "b", dev=0, test=0.5)
    assert not splits["dev"]
    assert len(splits["test"]) > 3 * len(built[1]["test"])


def test_the_splits_can_be_trained_on_and_scored(source, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for command in (
        f"dataset {source} --output set",
        "train set/train --method naive-bayes --output model",
        "extract set/test --method model --output tagged",
        "evaluate tagged",
    ):
        with pytest.raises(SystemExit, match="^0$"):
            main(command.split())
    assert "F1" in capsys.readouterr().out


def test_overwrite_spares_files_of_the_users(source, tmp_path):
    build(source, tmp_path / "set")
    build(source, tmp_path / "set", overwrite=True)
    notes = tmp_path / "set" / "dev" / "notes.txt"
    notes.write_text("mine")
    with pytest.raises(KpeError, match="notes.txt is not an output of kpe"):
        build(source, tmp_path / "set", overwrite=True)
    assert notes.exists()


@pytest.mark.parametrize(
    ("record", "settings", "message"),
    [
        ({"text": "At the #end"}, {}, r"no post has(.|\n)*1 \(the hashtag closes"),
        ({"title": "A #b c"}, {}, "no text column"),
        ({"text": "A #b c"}, {"dev": 0.5, "test": 0.5}, "nothing to train on"),
        ({"text": "A #b c"}, {"output": "set.jsonl"}, "a folder of splits"),
    ],
)
def test_mistakes(tmp_path, monkeypatch, record, settings, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "posts.jsonl").write_text(json.dumps(record))
    with pytest.raises(KpeError, match=message):
        run(DatasetSettings.parse({"inputs": "posts.jsonl", "output": "set"} | settings))
    assert [it.name for it in tmp_path.iterdir()] == ["posts.jsonl"]
