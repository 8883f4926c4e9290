import gzip
import json
from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kpe_spark
from kpe_spark.errors import KpeError
from kpe_spark.pipelines import extract, idf
from kpe_spark.pipelines.settings import ExtractSettings, IdfSettings
from kpe_spark.record import MAX_CHARACTERS


def run(inputs, output, **settings):
    given = {"inputs": inputs, "output": output, "method": "textrank", **settings}
    return extract.run(ExtractSettings.parse(given))


def json_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def parquet_rows(folder):
    return sorted(pq.read_table(folder).to_pylist(), key=lambda row: row["id"])


def tagged(records, method="textrank", **options):
    found = kpe_spark.load(method, **options).extract(records)
    return [
        {**record, "keyphrases": [keyphrase._asdict() for keyphrase in keyphrases]}
        for record, keyphrases in zip(records, found, strict=True)
    ]


def test_one_file_keeps_the_order_of_the_input(engine, posts, posts_file, tmp_path):
    summary = run(posts_file, tmp_path / "out.jsonl", **engine)
    assert json_rows(tmp_path / "out.jsonl") == tagged(posts)
    assert (summary.read, summary.written, summary.set_aside) == (60, 60, {})
    assert (summary.startup_seconds is not None) == bool(engine)


@pytest.mark.parametrize("way", [{}, {"udf": "arrow"}, {"udf": "pandas"}])
def test_parquet_to_parquet_is_the_same_every_way(spark, way, tmp_path):
    time = datetime(2024, 3, 25, 14, 30, tzinfo=UTC)
    papers = [
        {
            "id": number,
            "title": title,
            "references": ["Tidal energy", None],
            "created_at": time,
            "user.name": {"seen": time.replace(tzinfo=None)},
            "keyphrases": "stale",
        }
        for number, title in enumerate(["Tidal energy in narrow straits", "", None])
    ]
    pq.write_table(pa.Table.from_pylist(papers), tmp_path / "in.parquet", row_group_size=1)
    run(tmp_path / "in.parquet", tmp_path / "out", **way)
    assert parquet_rows(tmp_path / "out") == tagged([{**it, "id": str(it["id"])} for it in papers])
    assert len(pd.read_parquet(tmp_path / "out")) == 3


def test_faults_are_kept_and_counted(engine, posts_file, tmp_path):
    cut, broken = tmp_path / "cut.jsonl.gz", tmp_path / "broken.jsonl"
    cut.write_bytes(gzip.compress(posts_file.read_bytes())[:-40])
    broken.write_text('{"id":"x","text":null,"likes":"many"}\n{"id":\n')
    summary = run([cut, broken], tmp_path / "out", **engine)

    assert summary.set_aside == {"cut-off or damaged file": 1, "broken JSON": 1}
    kept = json_rows(tmp_path / "out/_set-aside.jsonl")
    assert [(it["file"], it["line"]) for it in kept] == [(str(cut), summary.read), (str(broken), 2)]
    rows = parquet_rows(tmp_path / "out")
    assert len(rows) == summary.written == summary.read > 40
    assert rows[-1] == {"id": "x", "text": None, "likes": "many", "keyphrases": []}


def test_a_text_past_the_limit_in_parquet_is_set_aside(spark, tmp_path):
    table = pa.table({"id": ["1", "2"], "text": ["a" * (MAX_CHARACTERS + 1), "Sea glass"]})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=1)
    summary = run(tmp_path / "in.parquet", tmp_path / "out", udf="arrow")
    assert (summary.written, summary.set_aside) == (1, {"too long": 1})


@pytest.mark.parametrize("name", ["first", "first.csv", "first.jsonl"])
def test_our_own_output_can_be_tagged_again(name, tmp_path):
    record = {"id": "007", "text": "=Sea glass", "references": ["a; b"], "year": 2024}
    (tmp_path / "in.jsonl").write_text(json.dumps(record) + "\nbroken\n")
    run(tmp_path / "in.jsonl", tmp_path / "outputs" / name)
    summary = run(tmp_path / "outputs", tmp_path / "second.jsonl")
    assert json_rows(tmp_path / "second.jsonl") == tagged([record])
    assert (summary.files, summary.set_aside) == (1, {})


def test_keep_chooses_among_the_other_columns(tmp_path):
    (tmp_path / "in.csv").write_text("id,user,likes,text\n1,Noor,4,Sea glass\n")
    run(tmp_path / "in.csv", tmp_path / "out.csv", keep="likes")
    assert list(pd.read_csv(tmp_path / "out.csv")) == ["id", "likes", "text", "keyphrases"]


def test_idf_from_the_input_equals_a_table_built_first(engine, posts, posts_file, tmp_path):
    idf.run(IdfSettings(inputs=posts_file, output=tmp_path / "table"))
    run(posts_file, tmp_path / "out", method="tfidf", idf="input", **engine)
    assert parquet_rows(tmp_path / "out") == tagged(posts, "tfidf", idf=tmp_path / "table")
    assert parquet_rows(tmp_path / "out") != tagged(posts, "tfidf")


def test_a_fault_met_on_an_executor_is_one_message(spark, posts_file, tmp_path):
    (tmp_path / "later.csv").write_text("id,note\n1,x\n")
    with pytest.raises(KpeError, match=r"^\S+later.csv has no text column"):
        run([posts_file, tmp_path / "later.csv"], tmp_path / "out", udf="arrow")


def test_a_file_system_that_only_hadoop_has(spark, posts, posts_file, tmp_path):
    mounts = spark.sparkContext._jsc.hadoopConfiguration()
    mounts.set("fs.viewfs.mounttable.archive.link./data", tmp_path.as_uri())
    (tmp_path / "in").mkdir()
    lines = posts_file.read_bytes().splitlines(keepends=True)
    (tmp_path / "in/_first.jsonl").write_bytes(b"".join(lines[:10]) + b"broken\n")
    (tmp_path / "in/the rest.jsonl.gz").write_bytes(gzip.compress(b"".join(lines[10:])))
    mount = "viewfs://archive/data"

    idf.run(IdfSettings(inputs=f"{mount}/in/*.jsonl*", output=f"{mount}/table"))
    summary = run(f"{mount}/in", f"{mount}/out.jsonl", method="tfidf", idf=f"{mount}/table")
    assert json_rows(tmp_path / "out.jsonl") == tagged(posts, "tfidf", idf=tmp_path / "table")
    assert summary.set_aside_file == f"{mount}/out.jsonl_set-aside.jsonl"
    assert json_rows(tmp_path / "out.jsonl_set-aside.jsonl")[0]["raw"] == "broken"


@pytest.mark.parametrize("name", ["out", "out.jsonl"])
def test_an_output_is_replaced_only_when_asked_and_whole(name, posts_file, tmp_path, monkeypatch):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    faulty = tmp_path / "faulty.jsonl"
    faulty.write_text('{"text":"Sea glass"}\nbroken\n')
    run(faulty, tmp_path / name)
    before = contents()
    with pytest.raises(KpeError, match="add --overwrite"):
        run(posts_file, tmp_path / name)
    with monkeypatch.context() as patch:
        patch.setattr(kpe_spark.Extractor, "extract_arrow", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(posts_file, tmp_path / name, overwrite=True)
    assert contents() == before

    assert run(posts_file, tmp_path / name, overwrite=True).written == 60
    assert {path.name for path in tmp_path.iterdir()} == {name, faulty.name, posts_file.name}
    assert not list(tmp_path.rglob("*set-aside*"))


def test_an_output_never_replaces_an_input(posts_file, tmp_path):
    run(posts_file, tmp_path / "out")
    (tmp_path / "link").symlink_to(tmp_path / "out")
    for inputs, output in [(posts_file, posts_file), (tmp_path / "link", tmp_path / "out")]:
        with pytest.raises(KpeError, match="would replace the input"):
            run(inputs, output, overwrite=True)


def test_a_folder_with_other_files_is_never_replaced(posts_file, tmp_path):
    run(posts_file, tmp_path / "out")
    (tmp_path / "out/thesis.tex").write_text("Years of work")
    with pytest.raises(KpeError, match="more than an output of kpe"):
        run(posts_file, tmp_path / "out", overwrite=True)
    assert (tmp_path / "out/thesis.tex").exists()


def test_the_output_never_replaces_the_idf_table(posts_file, tmp_path):
    table = tmp_path / "idf"
    idf.run(IdfSettings.parse({"inputs": posts_file, "output": table}))
    with pytest.raises(KpeError, match="would replace the input"):
        run(posts_file, table, idf=table, overwrite=True)


def test_an_empty_input_name_is_not_the_working_folder(tmp_path):
    with pytest.raises(KpeError, match="inputs.0 cannot be ''"):
        run([""], tmp_path / "out")


def test_invalid_utf8_in_parquet_costs_its_row_alone(engine, tmp_path):
    texts = pa.array([b"tide tables", b"caf\xe9 noir", b"sea glass", b"kelp"]).view(pa.string())
    table = pa.table({"id": list("abcd"), "text": texts})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=2)
    summary = run(tmp_path / "in.parquet", tmp_path / "out", **engine)
    assert [row["id"] for row in parquet_rows(tmp_path / "out")] == ["a", "c", "d"]
    assert summary.set_aside == {"wrong encoding": 1}


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_dates_outside_pythons_calendar_are_written_as_text(name, tmp_path):
    days = pa.array([19_807, 2_932_897, -719_529], pa.date32())
    times = pa.array([0, 253_402_300_800 * 10**6, 2**63 - 1], pa.timestamp("us", "UTC"))
    nested = pa.ListArray.from_arrays([0, 1, 2, 3], pa.StructArray.from_arrays([days], ["day"]))
    columns = {"text": ["kelp"] * 3, "day": days, "until": times, "stays": nested}
    pq.write_table(pa.table(columns | {"created_at": days}), tmp_path / "in.parquet")
    run(tmp_path / "in.parquet", tmp_path / name)
    rows = pd.read_csv(tmp_path / name).to_dict("records") if "csv" in name else None
    rows = rows or json_rows(tmp_path / name)
    assert [it["day"] for it in rows] == ["2024-03-25", "10000-01-01", "-001-12-31"]
    assert [it["until"][:11] for it in rows] == ["1970-01-01T", "10000-01-01", "294247-01-1"]
    assert rows[1]["created_at_raw"] == "10000-01-01"
    assert "10000-01-01" in str(rows[1]["stays"])


@pytest.mark.parametrize("pattern", ["", "**/*.jsonl"])
def test_a_link_that_leads_nowhere_is_counted(pattern, posts_file, tmp_path):
    (tmp_path / "in/2024").mkdir(parents=True)
    (tmp_path / "in/posts.jsonl").symlink_to(posts_file)
    (link := tmp_path / "in/2024/lost.jsonl").symlink_to("unmounted/posts.jsonl")
    summary = run(tmp_path / "in" / pattern, tmp_path / "out")
    assert (summary.written, summary.events) == (60, {"skipped file": 1})
    assert summary.skipped == [f"{link} (a link that leads nowhere)"]
