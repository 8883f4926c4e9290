import json
from collections import Counter

import networkx as nx
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from kpe_spark.cli import main
from kpe_spark.errors import KpeError
from kpe_spark.pipelines import report as pipeline
from kpe_spark.report import page, tagged, usage
from kpe_spark.report.tables import TABLES


def kpe(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    return stopped.value.code


def advertisements(write, count, day):
    texts = (
        f"RT @u{n}: prize draw, big win no. {n} http://t.example/{write.word()}"
        for n in range(count)
    )
    return [write.post(day, "prize draw", "big win", text=text) for text in texts]


@pytest.fixture
def archive(write):
    """Ten days. The last is four times as busy, and has one real rise."""
    return [
        *write.usual(range(9)),
        *write.usual([9], 240),
        *write.posts(14, 9, "Storm Surge", "sand bags"),
        *write.posts(6, 9, "storm surge"),
        *write.posts(3, 9, "rare bird"),
        *advertisements(write, 1000, 9),
    ]


def test_the_figures_of_an_archive(report, archive):
    found = report(archive)
    counts = Counter(it["key"] for post in archive for it in post["keyphrases"])
    top = found.top.set_index("key")
    assert top.documents.to_dict() == counts
    assert top.documents.is_monotonic_decreasing
    assert (top.phrase["storm surge"], top.texts["prize draw"]) == ("Storm Surge", 1)

    assert list(found.rising.phrase) == ["Storm Surge", "sand bags"]
    first = found.rising.iloc[0]
    assert (first.latest, first.latest_texts, first.before, first.before_texts) == (20, 264, 0, 540)

    by_day = Counter(
        (it["key"], post["created_at"][:10]) for post in archive for it in post["keyphrases"]
    )
    assert found.course.set_index(["key", "period"]).documents.to_dict() == by_day
    assert found.examples.phrase.value_counts()[["prize draw", "rare bird"]].tolist() == [1, 3]

    graph = nx.read_graphml(found.tables / "graph.graphml")
    nodes = {label: node for node, label in graph.nodes(data="label")}
    assert graph.edges[nodes["Storm Surge"], nodes["sand bags"]]["texts"] == 14
    assert "prize draw" not in nodes


def test_spam_that_rotates_its_hashtags_does_not_rise(report, write):
    texts = (f"Order cheap watches now #{write.word()}" for _ in range(300))
    spam = [write.post(4, "cheap watches", text=text) for text in texts]
    only_tags = [write.post(4, "Flood", it, text=f"#Flood #{it}") for it in "abcdefghijklmnop"]
    found = report([*write.usual(range(5)), *spam, *only_tags])
    assert list(found.rising.phrase) == ["Flood"]
    assert found.top.set_index("phrase").texts["cheap watches"] == 1


def test_chance_alone_gives_no_rise(report, write):
    phrases = [write.word() for _ in range(400)]
    posts = [
        write.post(day, *write.chance.sample(phrases, 5)) for day in range(8) for _ in range(300)
    ]
    found = report(posts)
    assert found.rising.empty
    assert "No phrase rose" in found.page.read_text("utf-8")


def test_communities_are_the_groups_that_were_planted(report, write):
    groups = [[write.word() for _ in range(5)] for _ in range(3)]
    found = report([write.post(None, *write.chance.sample(it, 2)) for it in groups * 80])
    members = found.communities.groupby("community").phrase.agg(frozenset)
    assert set(members) == set(map(frozenset, groups))
    assert found.rising.empty
    assert found.course.empty
    assert found.notes.startswith("No document has a date")


def test_spark_gives_the_same_tables(report, archive, write, saved, spark, tmp_path):
    records = archive + [write.paper(2000 + n % 9, "soil", "roots") for n in range(90)]
    table = pd.DataFrame(records).astype({"created_at": "datetime64[us, UTC]", "year": "Int32"})
    (tmp_path / "results").mkdir()
    for part in range(3):
        table[part::3].to_parquet(tmp_path / "results" / f"part-{part}.parquet", index=False)
    here, there = report(records), report(tmp_path / "results", master="local[2]")
    for name in [*TABLES, "graph.graphml"]:
        assert (there.tables / name).read_bytes() == (here.tables / name).read_bytes(), name


def test_two_runs_on_a_file_system_that_only_hadoop_has(write, saved, spark, tmp_path):
    mounts = spark.sparkContext._jsc.hadoopConfiguration()
    mounts.set("fs.viewfs.mounttable.reports.link./data", tmp_path.as_uri())
    mount = "viewfs://reports/data"
    saved(write.usual(range(3))).rename(tmp_path / "a.jsonl")
    saved(write.usual([3, 4]) + write.posts(20, 4, "flood")).rename(tmp_path / "b.jsonl")
    assert not kpe("report", f"{mount}/*.jsonl", "--output", f"{mount}/a.html", "--tables", mount)
    rising = pd.read_csv(tmp_path / "rising.csv")
    assert rising[["phrase", "earlier_periods"]].values.tolist() == [
        ["flood", "2024-05-01 to 2024-05-04"]
    ]


def test_mixed_and_partly_undated_input(report, write, monkeypatch):
    monkeypatch.setattr(tagged, "_CHUNK_BYTES", 1)
    papers = [write.paper(2015 + n % 8, "soil", "roots" if n % 2 else None) for n in range(160)]
    papers += [write.paper(2023, "transformers", "attention") for _ in range(15)]
    posts = write.usual(range(6)) + write.posts(12, 5, "flood") + write.posts(7, None, "flood")
    strays = [*write.posts(9, 27_000, "far future"), write.paper(9999, "soil")]
    found = report([*papers, *posts, *strays, write.post(3, text="Hello")])

    rising = found.rising.groupby("kind").phrase.agg(set).to_dict()
    assert rising == {"posts": {"flood"}, "papers": {"transformers", "attention"}}
    totals = map(found.total, ["posts", "papers", "undated", "stray_dates", "without_phrases"])
    assert list(totals) == [389, 176, 8, 9, 1]
    assert found.periods.groupby("unit").documents.sum().to_dict() == {"day": 373, "year": 175}
    assert found.fields.set_index("field").phrases.to_dict() == {"title": 176, "references": 95}
    assert found.references[["phrase", "from_references"]].values.tolist() == [
        ["roots", 80],
        ["attention", 15],
    ]
    assert set(found.examples.query("phrase == 'roots'").text) == {"A survey of roots"}


def test_references_add_only_what_the_paper_itself_lacks(report, write):
    papers = [write.paper(None, "Deep-Root systems", it) for it in ("deep root", "system", "stem")]
    found = report(papers)
    assert list(found.references.phrase) == ["stem"]
    assert found.total("added_to") == 1


def test_terms_are_grouped_and_counted_once_a_document(report, write):
    posts = write.posts(2, 0, "heart attack", "MI") + write.posts(3, 0, "MI")
    for post in posts:
        post["keyphrases"] = [it | {"term": "Myocardial Infarction"} for it in post["keyphrases"]]
    top = report([*posts, write.post(0, "aspirin")]).top
    assert top[["phrase", "documents"]].values.tolist() == [
        ["Myocardial Infarction", 5],
        ["aspirin", 1],
    ]


def test_results_without_text_or_with_broken_rows(report, write, saved):
    posts = [
        {"keyphrases": it["keyphrases"]} for it in write.posts(4, 0, "a") + write.posts(1, 0, "b")
    ]
    file = saved([*posts, {"keyphrases": None}, {"keyphrases": [{"phrase": "no key"}]}])
    file.write_text(file.read_text() + "{broken\n")
    found = report(file)
    assert found.top[["phrase", "documents", "texts"]].values.tolist() == [["a", 4, 1], ["b", 1, 1]]
    assert list(map(found.total, ["without_text", "unreadable", "set_aside"])) == [5, 2, 1]
    assert "{broken" in found.page.with_name("report.html_set-aside.jsonl").read_text()


@pytest.mark.parametrize("text", ["The", ""])
def test_results_with_no_phrase_at_all(report, text):
    found = report([{"text": text, "created_at": "2024-05-01", "keyphrases": []}])
    assert found.top.empty
    assert "No document has a phrase" in found.page.read_text("utf-8")


def test_every_output_of_extract_gives_the_same_figures(report, write, saved, tmp_path):
    posts = saved([{"body": it["text"], "note": f"The {it['text']}"} for it in write.usual([0])])
    outputs = [tmp_path / name for name in ("parquet", "a.jsonl", "a.csv")]
    for output in outputs:
        assert not kpe("extract", posts, "--method=textrank", "--fields=note", "--output", output)
    first, *others = map(report, outputs)
    assert first.total("texts") == 60
    assert set(first.examples.field) == {"note"}
    for other in others:
        assert other.cells("top.csv") == first.cells("top.csv")
        assert other.cells("examples.csv") == first.cells("examples.csv")
    assert report(*outputs).top.documents.sum() == 3 * first.top.documents.sum()


def harbour(write, days, more=""):
    """With a higher `--top`, the gulls are found too, though no more is written of them."""
    text = "The harbour seals are on the old pier with the gulls{} @a and a {}"
    return [
        write.post(day, text=text.format(more if n % 2 else "", write.word()))
        for day in days
        for n in range(30)
    ]


@pytest.fixture
def two_runs(write, saved, tmp_path):
    def run(suffix, tops, *for_the_second):
        outputs = [tmp_path / f"{name}{suffix}" for name in "ab"]
        inputs = [harbour(write, range(4)), harbour(write, [4], " and the storm")]
        for posts, top, output in zip(inputs, tops, outputs, strict=True):
            options = ["--method=textrank", "--top", top, "--output", output]
            options += for_the_second if output == outputs[1] else []
            assert not kpe("extract", saved(posts), *options)
        return outputs

    return run


@pytest.mark.parametrize(("tops", "rising"), [((9, 9), ["storm"]), ((1, 9), [])])
def test_parquet_files_are_compared_if_one_model_tagged_them(report, two_runs, tops, rising):
    first, second = two_runs("", tops)
    apart = report(first, second)
    (second / "part-00000.parquet").rename(first / "part-00001.parquet")
    for found in (apart, report(first)):
        assert list(found.rising.phrase) == rising
        assert list(found.periods.same_model) == [bool(rising)] * 4 + [True]
        assert "do not record" not in found.notes


def test_extract_records_the_same_model_on_spark(report, two_runs, spark):
    outputs = two_runs("", (9, 9), "--master=local[2]")
    found = report(*outputs)
    assert found.total("models") == 1
    assert list(found.rising.phrase) == ["storm"]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ""])
def test_joined_results_rise_only_if_their_words_do(report, two_runs, tmp_path, suffix):
    first, second = two_runs(suffix, (1, 9))
    joined = tmp_path / f"joined{suffix or '.parquet'}"
    if suffix:
        rows = second.read_bytes().splitlines(keepends=True)[suffix == ".csv" :]
        joined.write_bytes(first.read_bytes() + b"".join(rows))
    else:
        pq.write_table(pa.concat_tables(map(pq.read_table, (first, second))), joined)
    found = report(joined)
    assert found.top.set_index("phrase").documents["gulls"] == 30  # all on the last day
    assert list(found.rising.phrase) == ["storm"]
    assert "not clearly written more often" in found.notes


def test_a_rise_whose_words_the_results_lack_is_marked(report, write):
    posts = write.usual(range(5)) + write.posts(20, 4, "MI")
    for post in posts[-20:]:
        post["keyphrases"][0]["term"] = "Myocardial Infarction (acute)"
    found = report(posts)
    assert list(found.rising.phrase) == ["Myocardial Infarction (acute)"]
    assert "cannot be ruled out for those: 1." in found.notes


@pytest.mark.parametrize(
    ("phrase", "holds", "lacks"),
    [
        ("Storm Surge", "#stormsurges!", "storm surgeon"),
        ("AI", "on ai.", "said"),
        ("C++ (a|b)", "in c++ (A|B)", "c a"),
        ("Москва", "г. МОСКВА", "Минск"),
        ("地震", "大地震です", "地"),
    ],
)
def test_the_words_of_a_phrase_in_a_text(phrase, holds, lacks):
    found = pc.match_substring_regex([holds, lacks], usage.pattern(phrase), ignore_case=True)
    assert found.to_pylist() == [True, False]


def test_a_nightly_table_through_a_change_of_model(report, write, saved, tmp_path):
    archive, table = tmp_path / "archive", tmp_path / "table"
    archive.mkdir()

    def night(days, top, more=""):
        posts = harbour(write, days, more)
        (archive / f"{days[0]}.jsonl").write_text("".join(json.dumps(it) + "\n" for it in posts))
        assert not kpe("nightly", archive, "--output", table, "--method=textrank", "--top", top)
        return posts

    forgotten = night([0, 1, 2, 3], top=1)[0]
    night([4], top=9)
    changed = report(table)
    assert changed.rising.empty
    assert "same model" in changed.notes

    night([5], top=9, more=" and the storm")
    (tmp_path / "ids").write_text(forgotten["id"])
    assert not kpe("forget", table, "--ids", tmp_path / "ids")
    later = report(table)
    assert later.rising[["phrase", "earlier_periods"]].values.tolist() == [["storm", "2024-05-05"]]
    assert later.total("documents") == 6 * 30 - 1
    for file in (later.page, *later.tables.iterdir()):
        assert forgotten["text"].split()[-1] not in file.read_text("utf-8")
    for part in ("day=*", "day=*/*.parquet"):  # these reach the files that were replaced
        assert report(table / part).total("documents") == later.total("documents")

    posts, apart = saved(harbour(write, [6], " and the flood")), tmp_path / "apart"
    assert not kpe("extract", posts, "--method=textrank", "--top=9", "--output", apart)
    rising = report(table, apart).rising[["phrase", "earlier_periods"]]
    assert rising.values.tolist() == [["flood", "2024-05-05 to 2024-05-06"]]


def test_the_page_stays_small_whatever_it_is_given(report, write):
    def wide(length):  # six bytes a character in the page's JSON
        return write.word() + "<" * length

    phrases = [wide(500) for _ in range(1000)]
    found = report(
        [
            write.post(n % 400, it, text=f"{wide(300)} {it} {wide(300)}")
            for n, it in enumerate(phrases * 3)
        ],
        period="day",
    )
    assert page.MOST_BYTES * 0.6 < found.page.stat().st_size < 5_000_000
    assert len(found.top) == 1000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("posts.jsonl", '{"text": "Not tagged"}', "posts.jsonl is not a result: it has no keyphr"),
        ("sums.csv", "city,count\nOslo,3\nRome,4\n", "sums.csv is not a result: it has no keyphr"),
        ("other.jsonl", '{"text": "a b", "keyphrases": ["a"]}', "not of phrases with keys"),
    ],
)
def test_what_is_no_result_is_refused(report, write, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(KpeError, match=message):
        report(write.usual([0], 2), tmp_path / name)


def test_outputs_are_not_replaced_unasked(write, saved, tmp_path, capsys, monkeypatch):
    results = saved(write.usual([0]))
    html, graph, tables = tmp_path / "a.html", tmp_path / "a.graphml", tmp_path
    command = ["report", results, "--output", html, "--tables", tables, "--graphml", graph]
    for taken in (html, graph, tables / "rising.csv"):
        taken.write_text("mine")
        assert kpe(*command) == 1
        assert f"{taken} already exists" in capsys.readouterr().err
        assert [it.read_text() for it in tmp_path.iterdir()] == ["mine"]
        taken.unlink()

    html.write_text("mine")
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "as_csv", lambda *_: open(tmp_path / "absent"))  # noqa: SIM115
        assert kpe(*command, "--overwrite") == 1
    assert [it.read_text() for it in tmp_path.iterdir()] == ["mine"]
    assert kpe(*command, "--overwrite") == 0
    assert html.read_text("utf-8").startswith("<!doctype html>")
    assert graph.read_bytes() == (tables / "graph.graphml").read_bytes()

    assert kpe("report", results.parent, "--output", results.parent / "a.html") == 1
    assert "would lie among the results" in capsys.readouterr().err
