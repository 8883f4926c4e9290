"""Commits, races, compaction, fingerprints, and reading the table."""

import shutil

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import kpe_spark
from kpe_spark import KpeError
from kpe_spark.cli import main
from kpe_spark.nightly import night, step
from kpe_spark.nightly.table import Table
from kpe_spark.pipelines import evaluate, extract, fingerprint, idf
from kpe_spark.pipelines.settings import ExtractSettings, IdfSettings


class Killed(BaseException):
    pass


@pytest.fixture
def kill(monkeypatch):
    """Run until just before or after a commit, and stop with no cleaning up, as a kill does."""

    def run(job, at: int = 1, after: bool = False) -> None:
        commit, count = Table.commit, iter(range(at - 1, -1, -1))

        def deadly(*arguments):
            is_last = not next(count)
            if (after or not is_last) and commit(*arguments) and not is_last:
                return True
            patch.setattr(step.Step, "close", lambda self: None)
            raise Killed

        with monkeypatch.context() as patch:
            patch.setattr(Table, "commit", deadly)
            with pytest.raises(Killed):
                job()

    return run


@pytest.mark.parametrize("after", [False, True])
def test_a_killed_backfill_keeps_its_steps_and_is_just_run_again(site, kill, after):
    for number in range(3):
        site.write(f"{number}.jsonl", site.lines([2 * number, 2 * number + 1]) + b"{oops\n")
    kill(lambda: site.run(step_mb=0.01), at=2, after=after)
    assert site.numbers() == list(range(4 if after else 2))
    assert site.run().read == (2 if after else 4)
    assert site.numbers() == list(range(6))
    assert len(site.set_aside()) == 3
    assert set(map(str, site.table.glob("day=*/*"))) == set(DeltaTable(site.table).file_uris())
    assert not list(site.table.glob("_kpe/work/*"))


@pytest.mark.parametrize("rival", ["run", "forget", "compact"])
def test_an_overtaken_step_is_planned_again(site, monkeypatch, rival):
    for number in (0, 1):
        site.write(f"{number}.jsonl", [site.post(number)])
        site.run()
    site.write("a.jsonl", [site.post(1, updated_at="2024-06-01"), site.post(2), 3])
    commit = Table.commit
    rivals = {
        "run": site.run,
        "forget": lambda: site.forget("post2"),
        "compact": lambda: DeltaTable(site.table).optimize.compact(),
    }

    def overtaken(*arguments):
        monkeypatch.setattr(Table, "commit", commit)
        rivals[rival]()
        return commit(*arguments)

    monkeypatch.setattr(Table, "commit", overtaken)
    assert site.run().read == (0 if rival == "run" else 3)
    assert site.numbers() == ([0, 1, 3] if rival == "forget" else [0, 1, 2, 3])


def test_steps_grow_with_the_keys_that_they_must_scan(site, monkeypatch):
    monkeypatch.setattr(night, "STEP_BYTES_A_CORE", 1)
    for number in range(8):
        site.write(f"{number}.jsonl", map(site.post, range(1000 * number, 1000 * number + 1000)))
    monkeypatch.setattr(night, "_STEP_BYTES_A_KEY", 250)
    summary = site.run()
    assert (summary.written, summary.steps) == (8000, 4)


def test_a_sweep_spares_a_step_that_can_still_commit(site, monkeypatch):
    site.write("a.jsonl", [1])
    commit = Table.commit

    def swept_first(*arguments):
        site.forget()
        return commit(*arguments)

    monkeypatch.setattr(Table, "commit", swept_first)
    site.run()
    assert site.numbers() == [1]


def test_the_ledger_outlasts_checkpoints_vacuum_and_a_move(site):
    site.write("a.jsonl", range(5))
    site.run()
    table = DeltaTable(site.table)
    table.create_checkpoint()
    table.vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)
    (site.table / f"_delta_log/{0:020}.json").unlink()
    site.table = site.table.rename(site.folder / "moved")
    site.append("a.jsonl", [5])
    assert site.run().read == 1


def test_small_files_are_merged_only_in_days_written_and_expire(site):
    for number in range(4):
        site.write(f"{number}.jsonl", [site.post(number, day=1), site.post(number, day=2)])
    site.run(step_mb=0.01)
    site.write("late.jsonl", [site.post(9, day=2)])
    site.run()
    days = [uri.split("day=")[1][:10] for uri in DeltaTable(site.table).file_uris()]
    assert (days.count("2024-05-01"), days.count("2024-05-02")) == (4, 2)
    assert len(site.rows()) == 9
    assert len(list(site.table.glob("day=*/*"))) == 10
    brief = {"delta.deletedFileRetentionDuration": "interval 0 seconds"}
    DeltaTable(site.table).alter.set_table_properties(brief)
    assert site.run().swept_files == 4
    assert len(site.rows()) == 9


def test_retagging_goes_by_days_resumes_and_needs_no_archive(site, make_site, kill):
    posts = [site.post(day, day, blurb=f"Sea glass and rope {day}") for day in (1, 2, 3, 4)]
    site.write("a.jsonl", posts[:3])
    old = site.run().fingerprint
    new = {"method": "tfidf", "fields": "text,blurb", "top": 3}
    site.write("b.jsonl", posts[3:])
    summary = site.run(**new)
    assert {name: len(it.days) for name, it in summary.fingerprints.items()} == {
        old: 3,
        summary.fingerprint: 1,
    }
    shutil.rmtree(site.archive)
    retag = new | {"inputs": (), "retag": True}
    with pytest.raises(KpeError, match="no row of the table has blrub"):
        site.run(**retag | {"fields": "blrub"})
    assert site.run(**retag, days="2024-05-02").retagged == 1
    kill(lambda: site.run(**retag, step_mb=0.001), at=2)
    assert site.run(**retag).retagged == 1

    clean = make_site("clean")
    clean.write("a.jsonl", posts)
    clean.run(**new)
    assert site.column("keyphrases") == clean.column("keyphrases")
    assert "blurb" in {it["field"] for it in site.column("keyphrases")[0]}
    assert set(site.column("fingerprint")) == {summary.fingerprint}


def test_the_fingerprint_follows_content_and_not_paths(site, monkeypatch):
    def of(method="tfidf", top=10, **options):
        fingerprint.installation.cache_clear()
        return fingerprint.fingerprint(fingerprint.recipe(kpe_spark.load(method, **options), top))

    for name, count in {"a": 3, "same": 3, "b": 4}.items():
        idf.run(IdfSettings(inputs=site.write("a.jsonl", range(count)), output=site.folder / name))
    assert of(idf=site.folder / "a") == of(idf=site.folder / "same")
    found = [of(), of("textrank"), of(top=3), of(sub_spans=2), of(fields="text")]
    found += [of(idf=site.folder / name) for name in "ab"]
    bundled = shutil.copytree(fingerprint.BUNDLED, site.folder / "models")
    monkeypatch.setattr(fingerprint, "BUNDLED", bundled)
    assert of() == found[0]
    model = shutil.copytree(bundled / "papers", site.folder / "model")
    for weights in (model, bundled / "parts-of-speech"):
        found.append(of(model))
        file = weights / "weights.safetensors"
        file.write_bytes(file.read_bytes()[:-2] + b"\1\1")
    found.append(of(model))
    for name, value in {"KEY_VERSION": 99, "version": lambda name: "9.9"}.items():
        monkeypatch.setattr(fingerprint, name, value)
        found.append(of())
    fingerprint.installation.cache_clear()
    assert len(set(found)) == len(found)


def test_other_programs_and_commands_read_only_the_rows_that_stand(site):
    site.write("a.jsonl", [site.post(day, day, keywords=["village"]) for day in (1, 2, 3)])
    site.run()
    site.forget("post2")
    posts = DeltaTable(site.table).to_pyarrow_dataset()  # noqa: F841
    days = duckdb.sql("select day from posts where len(keyphrases) > 0 order by day").fetchall()
    assert days == [("2024-05-01",), ("2024-05-03",)]
    extract.run(ExtractSettings(inputs=site.table, output=site.folder / "out", method="tfidf"))
    assert list(pd.read_parquet(site.folder / "out").day) == ["2024-05-01", "2024-05-03"]
    assert idf.run(IdfSettings(inputs=site.table, output=site.folder / "idf")).read == 2
    assert evaluate.run(evaluate.EvaluateSettings(inputs=site.table)).summary.read == 2


def test_spark_writes_and_reads_the_same_rows(site, make_site, spark):
    local = make_site("local")
    for it, engine in ((site, {"master": "local[2]"}), (local, {})):
        it.write("a.jsonl.gz", [it.post(number % 7, day=1 + number % 2) for number in range(30)])
        it.run(**engine)
        it.forget("post2", **engine)
    assert len(site.rows()) == 12
    assert [it | {"source": 0} for it in site.rows()] == [it | {"source": 0} for it in local.rows()]
    frame = kpe_spark.read_table(spark, site.table)
    assert frame.toArrow().sort_by([("day", "ascending"), ("id", "ascending")]).to_pylist() == (
        site.rows()
    )


def test_an_archive_that_only_hadoop_can_reach(site, spark):
    mounts = spark.sparkContext._jsc.hadoopConfiguration()
    mounts.set("fs.viewfs.mounttable.nightly.link./posts", site.archive.as_uri())
    archive = "viewfs://nightly/posts"
    site.write("_a.jsonl", range(5))
    site.write("the rest.jsonl.gz", range(5, 9))
    site.write("empty.jsonl", b"")
    site.run(inputs=archive)
    site.append("the rest.jsonl.gz", [9])
    assert [it.what for it in site.run(inputs=archive, dry_run=True).plan] == ["after line 4"]
    assert site.run(inputs=archive).read == 1
    assert site.numbers() == list(range(10))
    assert f"{archive}/_a.jsonl" in site.column("source")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"idf": "input"}, "kpe idf"),
        ({"days": "2024-05-01"}, "needs --retag"),
        ({"retag": True, "days": "May"}, "2024-05-01..2024-05-31"),
        ({"output": "archive/table"}, "must lie apart"),
        ({"inputs": "**/*.parquet"}, "must lie apart"),
        ({"inputs": "t*/*/*.parquet"}, "must lie apart"),
        ({"output": "notes"}, "holds other files"),
        ({"output": "foreign"}, "did not make"),
    ],
)
def test_mistakes_are_refused(site, settings, message, monkeypatch):
    monkeypatch.chdir(site.folder)
    write_deltalake("foreign", pa.table({"text": ["a"]}))
    (site.folder / "notes/diary").mkdir(parents=True)
    with pytest.raises(KpeError, match=message):
        site.run(**settings)
    assert not site.table.exists()


def test_a_table_may_lie_beside_the_files_of_a_glob(site):
    site.write("a.jsonl", [1])
    site.table = site.archive / "table"
    assert [site.run(inputs=site.archive / "*.jsonl").read for _ in range(2)] == [1, 0]


def test_a_damaged_data_file_is_named(site):
    site.write("a.jsonl", [site.post(1)])
    site.run()
    file = next(site.table.glob("day=*/*"))
    file.write_bytes(file.read_bytes()[:50])
    with pytest.raises(KpeError, match=f"{file.name} is damaged"):
        site.forget("post1")


def test_the_exit_codes(site, capsys):
    def code(*arguments) -> object:
        with pytest.raises(SystemExit) as exit:
            main(list(map(str, arguments)))
        return exit.value.code

    nightly = ("nightly", site.archive, "--output", site.table, "--method", "textrank")
    assert code(*nightly) == 0
    site.write("a.jsonl", site.lines([site.post(1), 2]) + b"{oops\n")
    assert (code(*nightly), code(*nightly)) == (1, 0)
    assert "1 of its 3 lines are broken" in capsys.readouterr().err
    (site.folder / "ids").write_text("\ufeffpost1\r\n")
    assert code("forget", site.table, "--ids", site.folder / "ids", "--purge") == 0
    assert site.numbers() == [2]
