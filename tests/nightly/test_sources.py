"""What counts as new. The posts have no ids, so nothing but the ledger stops a repeat."""

import gzip
import json
import os
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kpe_spark import KpeError
from kpe_spark.nightly import archive, intake, night


def test_touching_renaming_and_compressing_add_nothing(site):
    file = site.write("a.jsonl", range(30))
    first = site.run()
    assert (first.read, first.written, first.startup_seconds) == (30, 30, None)
    file.touch()
    assert site.run().read == 0
    site.write("b.log.gz", file.read_bytes())
    file.rename(site.archive / "c")
    last = site.run()
    assert (last.read, last.table_version) == (0, first.table_version)
    assert site.numbers() == list(range(30))


@pytest.mark.parametrize("name", ["a.jsonl", "other.jsonl", "other.jsonl.gz"])
@pytest.mark.parametrize("before", [1, 3, 40])
def test_a_file_that_begins_with_known_content_adds_its_tail(site, name, before):
    file = site.write("a.jsonl", range(before))
    site.run()
    file.unlink()
    site.write(name, range(50))
    assert site.run().read == 50 - before
    assert site.numbers() == list(range(50))


def test_copies_and_beginnings_count_once_in_one_night_and_later(site):
    for name, count in {"a.jsonl": 20, "b.jsonl": 35, "c.jsonl": 7, "d.jsonl.gz": 35}.items():
        site.write(name, range(count))
    assert site.run().read == 35
    for file in site.archive.iterdir():
        file.unlink()
    site.write("cut.jsonl", range(27))
    assert site.run().read == 0
    assert site.numbers() == list(range(35))


def test_files_that_only_start_alike_are_both_read(site):
    site.write("a.jsonl", [*range(20), 100])
    site.write("b.jsonl", [*range(20), 200])
    assert site.run().written == 42


def test_other_content_of_the_same_size_and_time_is_new(site, monkeypatch):
    monkeypatch.setattr(archive, "_CLOCK_TICK_NS", 0)
    file = site.write("a.jsonl", [10, 15])
    stat = file.stat()
    site.run()
    site.write("a.jsonl", [20, 25])
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert file.stat().st_size == stat.st_size
    site.run()
    file.unlink()
    site.run()
    assert site.numbers() == [10, 15, 20, 25]


def test_an_unchanged_file_is_not_opened_again(site, monkeypatch):
    monkeypatch.setattr(archive, "_CLOCK_TICK_NS", 0)
    site.write("a.jsonl", site.lines(range(3)) + b'{"te')
    site.run()
    monkeypatch.setattr(archive, "survey_files", None)
    assert list(site.run().unfinished) == [str(site.archive / "a.jsonl")]


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_file_cut_anywhere_is_picked_up_once_it_is_whole(site, compress):
    whole = compress(site.lines(range(400)))
    file = site.archive / "a.log"
    for length in [1, 9, 60, *range(200, len(whole), len(whole) // 4), len(whole) - 1, len(whole)]:
        file.write_bytes(whole[:length])
        summary = site.run()
        assert not summary.faults
        assert not summary.set_aside
    assert not summary.unfinished
    assert site.numbers() == list(range(400))


def test_a_whole_json_line_needs_no_line_end(site):
    site.write("a.jsonl", site.lines(range(3)).rstrip())
    assert site.run().read == 3
    site.append("a.jsonl", b"\n" + site.lines([3]))
    site.run()
    assert site.numbers() == [0, 1, 2, 3]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_growing_table_keeps_its_header_and_its_quoted_line_breaks(site, encoding):
    texts = [f"Le café du port est fermé,\r\nvoilà {number}" for number in range(6)]
    whole = ("text,likes\r\n" + "".join(f'"{it}",1\r\n' for it in texts)).encode(encoding)
    for length in range(5, len(whole) + 37, 37):
        site.write("a.csv", whole[:length])
        assert not site.run().set_aside
    assert site.column("text") == texts


def test_a_last_line_of_text_waits_until_the_file_is_quiet(site):
    file = site.write("a.txt", b"seal 1\nseal 2")
    assert site.run().read == 1
    os.utime(file, (0, time.time() - 13 * 3600))
    assert site.run().read == 1
    site.append("a.txt", b"5\nseal 3\n")
    site.run()
    assert site.numbers() == [1, 2, 3, 25]


def test_half_a_parquet_file_waits(site):
    file = site.archive / "a.parquet"
    pq.write_table(pa.table({"text": ["seal 1", "seal 2"]}), file)
    whole = file.read_bytes()
    file.write_bytes(whole[:-20])
    site.write("b.jsonl", [3])
    summary = site.run()
    assert (summary.read, list(summary.unfinished), summary.set_aside) == (1, [str(file)], {})
    file.write_bytes(whole)
    site.write("copy.parquet", whole)
    site.run()
    assert site.numbers() == [1, 2, 3]


def test_a_large_tail_is_shared_among_tasks(site, monkeypatch):
    monkeypatch.setattr(intake, "TASK_BYTES", 1000)
    site.write("a.jsonl", range(50))
    site.run()
    site.append("a.jsonl", range(50, 120))
    site.run()
    assert site.numbers() == list(range(120))


def test_a_file_rotated_between_survey_and_reading_loses_nothing(site, monkeypatch):
    live, take_in = site.write("live.jsonl", range(10)), night.take_in

    def rotate_first(*arguments):
        monkeypatch.setattr(night, "take_in", take_in)
        live.rename(site.archive / "live.jsonl.1")
        site.write("live.jsonl", range(10, 30))
        return take_in(*arguments)

    monkeypatch.setattr(night, "take_in", rotate_first)
    site.run()
    assert site.numbers() == list(range(30))


@pytest.mark.parametrize("hole", [4, (1 << 20) - 3, 3 << 20])
def test_a_log_truncated_under_its_writer_is_read_past_its_hole(site, hole):
    live = site.write("live.jsonl", bytes(hole) + site.lines(range(3)))
    assert site.run().read == 3
    site.append("live.jsonl", [3])
    assert site.run().read == 1
    site.write("old.jsonl.gz", live.read_bytes() + site.lines([4]))
    assert not site.run().faults
    assert site.numbers() == list(range(5))


def test_a_few_posts_and_a_stack_trace_are_still_lines(site):
    trace = b"Traceback:\n  collect()\n  connect()\nTimeoutError\n"
    for tail in ([0, 1], trace, [2], trace, range(3, 20)):
        site.append("a.jsonl", tail)
        site.run(quiet_hours=0)
    assert site.numbers() == list(range(20))
    assert [it["raw"].split() for it in site.set_aside()] == [trace.decode().split()] * 2


def test_half_a_line_does_not_hide_the_tail_before_it(site):
    site.write("a.jsonl", [0])
    site.run()
    site.append("a.jsonl", b"oops\n" * 3 + site.lines([1]) + b'{"id":')
    site.run()
    assert site.numbers() == [0, 1]


def test_a_time_past_the_calendar_is_kept_as_text(site):
    until = pa.array([253_402_300_800], pa.timestamp("s"))
    pq.write_table(pa.table({"text": ["seal 1"], "until": until}), site.archive / "a.parquet")
    site.run()
    assert json.loads(site.column("extra")[0])["until"].startswith("10000-01-01")


def test_broken_lines_are_kept_once_and_judged_by_their_share(site):
    site.write("a.jsonl", site.lines(range(200)) + b"{oops\n")
    summary = site.run()
    assert (summary.set_aside, summary.faults) == ({"broken JSON": 1}, {})
    file = site.append("a.jsonl", b"{again\n" * 3 + site.lines([200]))
    assert list(site.run().faults) == [str(file)]
    assert not site.run().faults
    kept = [(it["file"], it["reason"], it["raw"]) for it in site.set_aside()]
    assert kept == [(str(file), "broken JSON", raw) for raw in ["{oops", *["{again"] * 3]]
    assert site.numbers() == list(range(201))


def test_a_damaged_gzip_fails_one_run_and_gives_its_lines(site):
    file = site.write("a.log", gzip.compress(site.lines(range(5))) + b"not a gzip member")
    assert list(site.run().faults) == [str(file)]
    again = site.run()
    assert (again.faults, list(again.unfinished)) == ({}, [str(file)])
    assert site.numbers() == list(range(5))


def test_a_file_with_no_text_column_is_not_marked_as_read(site):
    site.write("a.jsonl", [{"words": "seal 1"}])
    site.write("b.jsonl", [2])
    summary = site.run()
    assert "no text column" in "".join(summary.faults.values())
    assert site.numbers() == [2]
    site.run(column=["text=words"])
    assert site.numbers() == [1, 2]


def test_a_dry_run_plans_and_writes_nothing(site):
    site.write("a.jsonl", range(5))
    assert [it.what for it in site.run(dry_run=True).plan] == ["new"]
    assert not site.table.exists()
    summary = site.run()
    assert json.loads(next(site.table.glob("_runs/*")).read_text())["written"] == summary.written
    site.append("a.jsonl", [5])
    site.write("b.jsonl.gz", range(3))
    before = set(site.table.rglob("*"))
    assert [it.what for it in site.run(dry_run=True).plan] == ["after line 5"]
    assert set(site.table.rglob("*")) == before


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(("end", "gained"), [(b"\n", b"\r\n"), (b"\r\n", b"\n")])
def test_a_last_line_may_gain_either_line_end(site, count, end, gained):
    site.write("a.jsonl", site.lines(range(count)).replace(b"\n", end).rstrip())
    site.run()
    site.append("a.jsonl", gained)
    assert site.run().read == 0
    site.append("a.jsonl", site.lines([count]))
    site.run()
    assert site.numbers() == list(range(count + 1))


def test_the_first_line_of_a_windows_file_is_known_without_its_end(site):
    site.write("a.jsonl", site.lines(range(3)).replace(b"\n", b"\r\n"))
    site.write("cut.jsonl", site.lines([0]).rstrip())
    assert site.run().read == 3


def test_a_link_that_leads_nowhere_is_listed_and_read_once_it_is_mended(site):
    (link := site.archive / "a.jsonl").symlink_to(site.folder / "later.jsonl")
    assert site.run().skipped == [str(link)]
    site.write("../later.jsonl", [1])
    assert site.run().written == 1


@pytest.mark.parametrize(
    ("option", "value"), [("keep", "lkes"), ("fields", "text,lkes"), ("column", ["id=lkes"])]
)
def test_a_misspelt_column_is_refused_before_anything_is_stored(site, option, value):
    site.write("a.jsonl", [{"text": "seal 1", "likes": 3}])
    with pytest.raises(KpeError, match=f"--{option} names lkes, .* It has: text, likes"):
        site.run(**{option: value})
    site.run(keep="likes")
    assert site.column("extra") == ['{"likes":3}']


def test_a_kept_column_may_be_missing_from_some_steps_and_nights(site):
    site.write("a.jsonl", [{"text": "seal 1", "user": "ada"}])
    site.write("b.jsonl", [{"text": "seal 2", "likes": 3}])
    assert site.run(keep="likes", step_mb=0.001).steps == 2
    (site.archive / "b.jsonl").unlink()
    site.append("a.jsonl", [{"text": "seal 3", "user": "bo"}])
    site.run(keep="likes")
    assert site.column("extra") == [None, '{"likes":3}', None]


@pytest.mark.parametrize(
    ("encoding", "wrong", "right"),
    [("cp1251", {}, {"encoding": "cp1251"}), ("utf-8", {"format": "jsonl"}, {})],
)
def test_a_file_that_another_option_would_read_is_not_marked_as_read(site, encoding, wrong, right):
    texts = [f"Паром снова опаздывает {number}" for number in range(4)]
    site.write("a.csv", "\n".join(["text", *texts, ""]).encode(encoding))
    [fault] = site.run(**wrong).faults.values()
    assert f"--{next(iter(wrong | right))}" in fault
    site.run(**right)
    assert (site.column("text"), site.set_aside()) == (texts, [])
