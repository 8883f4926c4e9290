"""Which rows stand: repeats, edits, conflicts and deletions."""

import json
import random

import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

import kpe_spark
from kpe_spark.nightly import step, verdicts


def tweet(number: int) -> dict:
    text, created = f"Harbour seals at pier {number}", f"Wed May 0{number} 12:00:00 +0000 2024"
    return {"id_str": str(number), "text": text, "created_at": created, "user": {}}


def notice(number: int) -> dict:
    return {"delete": {"status": {"id_str": str(number)}}}


def test_rows_have_their_day_source_and_the_phrases_of_extract(site):
    late = site.post(1, created_at="2024-05-01T23:30:00-02:00", likes=3, year="in press")
    file = site.write("a.jsonl", [late, site.post(2, day=None, tags=["a\nb"], day_of="x")])
    site.run(top=2)
    rows = site.rows()
    assert [row["day"] for row in rows] == ["2024-05-02", "undated"]
    assert [json.loads(row["extra"]) for row in rows] == [
        {"likes": 3, "year_raw": "in press"},
        {"tags": ["a\nb"], "day_of": "x"},
    ]
    assert {row["source"] for row in rows} == {str(file)}
    expected = kpe_spark.load("textrank").extract(site.column("text"), top=2)
    assert site.column("keyphrases") == [[it._asdict() for it in found] for found in expected]


def test_repeats_edits_and_conflicts_are_counted(site):
    post = site.post
    site.write("a.jsonl", [post(1), post(2), post(3), post(1, likes=9)])
    assert site.run().repeated == 1
    edit = post(2, text="edited 20", updated_at="2024-06-01T00:00:00Z")
    others = [post(1, day=2), post(1, namespace="elsewhere"), post(3, text="other 30")]
    site.write("b.jsonl", [post(1), edit, *others])
    it = site.run()
    assert (it.read, it.written, it.repeated, it.replaced, it.conflicts) == (5, 4, 1, 1, 1)
    site.write("c.jsonl", [post(2)])
    assert site.run().repeated == 1
    assert site.numbers() == [1, 1, 1, 3, 20, 30]


@pytest.mark.parametrize("seed", range(2))
def test_any_order_and_division_into_nights_gives_the_plain_rule(site, seed, monkeypatch):
    monkeypatch.setattr(verdicts, "_TASK_KEYS", 40)
    chance = random.Random(seed)
    posts = [
        site.post(
            chance.randrange(15),
            day=chance.choice([1, 2, None]),
            text=f"text {chance.randrange(2)}",
            namespace=chance.choice([None, "b"]),
            updated_at=chance.choice([None, None, "2024-06-01", "2024-06-02"]),
            serial=serial,
        )
        for serial in range(240)
    ]
    for night in range(4):
        site.write(f"{night}.jsonl", posts[night::4])
        site.run()
        if night == 1:
            site.forget("post3")
            site.forget("post4", namespace="b")

    def name(post):
        return post["id"], post["namespace"], str(post["created_at"])[:10]

    def edited(post):
        return str(post["updated_at"] or "")[:10]

    expected = {
        (name(post), edited(post), post["text"])
        for post in posts
        if edited(post) == max(edited(it) for it in posts if name(it) == name(post))
        and post["id"] != "post3"
        and (post["id"], post["namespace"]) != ("post4", "b")
    }
    found = [(name(row), edited(row), row["text"]) for row in site.rows()]
    assert (set(found), len(found)) == (expected, len(expected))


def test_a_notice_works_before_with_and_after_its_post(site):
    site.write("a.jsonl", [notice(1), tweet(2), notice(2), tweet(3), tweet(4)])
    site.write("other.jsonl", [site.post(5, id="3")])
    site.run()
    site.write("b.jsonl", [notice(3)])
    assert site.run().deleted == 1
    site.write("c.jsonl", map(tweet, [1, 2, 3]))
    summary = site.run()
    assert (summary.written, summary.kept_out) == (0, 3)
    assert site.numbers() == [4, 5]


def test_a_deletion_in_mastodons_stream_finds_its_post_on_any_server(site):
    def update(number: int, server: str) -> dict:
        uri, text = f"https://{server}/users/ada/statuses/{number}", f"<p>Seals {number}</p>"
        status = {"id": str(number), "uri": uri, "content": text, "account": {"acct": "ada"}}
        return {"event": "update", "payload": json.dumps(status)}

    site.write("a.jsonl", [update(1, "shore.example"), update(2, "dune.example")])
    site.write("tweets.jsonl", [tweet(1)])
    site.write("own.jsonl", [site.post(7, id="1")])
    site.run()
    site.write("b.jsonl", [{"event": "delete", "payload": it} for it in "13"])
    assert site.run().deleted == 1
    site.write("c.jsonl", [update(3, "dune.example")])
    assert site.run().kept_out == 1
    assert site.column("namespace") == [None, "twitter", "dune.example"]


def test_deletions_outlast_the_merging_of_their_files(site, monkeypatch):
    monkeypatch.setattr(step, "_SMALL_DELETED_FILES", 2)
    site.run()
    for number in range(4):
        site.forget(f"post{number}")
    assert len(list(site.table.glob("_kpe/deleted/*"))) == 2
    site.write("a.jsonl", map(site.post, range(5)))
    site.run()
    assert site.numbers() == [4]


def test_purging_leaves_no_trace_of_the_text(site):
    def traces() -> list:
        def content(file):
            is_parquet = file.suffix == ".parquet"
            return str(pq.read_table(file).to_pylist()) if is_parquet else str(file.read_bytes())

        return [it for it in site.table.rglob("*") if it.is_file() and "ecret" in content(it)]

    broken = b'{"id": "post1", "text": "secret\n{"id": "post11", "text": "open\n'
    site.write("a.jsonl", site.lines([site.post(1, text="secret 1"), site.post(2, day=2)]) + broken)
    site.write("headless.csv", b"post1,a secret,2024-05-01\n")
    site.run()
    site.write("b.jsonl", [site.post(1, text="Secret 1", updated_at="2024-06-01"), site.post(3)])
    site.run()
    site.forget("post2")
    assert site.forget("post1").deleted == 1
    assert len(traces()) == 3
    old = min(site.table.glob("day=2024-05-01/*"))
    old.with_stem(f"{old.stem}0").write_bytes(b"PAR1 a secret that a killed task was writing")
    assert site.forget("post1", purge=True).purged_lines == 1
    assert not traces()

    site.write("c.jsonl", site.lines([site.post(1, text="secret 2")]) + broken)
    site.run()
    assert not traces()
    assert [it["raw"][-4:] for it in site.set_aside()] == ["", "open"] * 2
    assert site.numbers() == [3]


def test_forgetting_keeps_old_versions_readable(site):
    site.write("a.jsonl", map(site.post, range(3)))
    version = site.run().table_version
    site.forget("post1")
    site.run()
    assert site.numbers() == [0, 2]
    assert len(DeltaTable(site.table, version).to_pandas(engine="datafusion")) == 3
