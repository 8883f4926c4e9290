"""What holds for every format: compression, damage, spans, limits and folders."""

import bz2
import gzip
import io
import json
import lzma
import random
import sys
import zlib
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kpe_spark.errors import KpeError
from kpe_spark.formats import lines
from kpe_spark.formats.listing import list_files
from kpe_spark.formats.source import Span, zstd
from kpe_spark.record import MAX_CHARACTERS

TEXTS = [f"post {number} on tide tables {number * 7919 % 1009}" for number in range(400)]


def parquet(columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, row_group_size=50)
    return file.getvalue()


WRITERS = {
    "jsonl": lambda texts: "".join(json.dumps({"text": it}) + "\n" for it in texts).encode(),
    "csv": lambda texts: ("id,text\n" + "".join(f"1,{it}\n" for it in texts)).encode(),
    "txt": lambda texts: "".join(f"{it}\n" for it in texts).encode(),
    "parquet": lambda texts: parquet({"text": texts}),
}
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress]


@pytest.mark.parametrize("format", WRITERS)
def test_the_format_is_found_from_content(read, format):
    assert read("export.dat", WRITERS[format](TEXTS)).column("text") == TEXTS


def test_a_named_format_overrides_the_content(read):
    assert read("a.jsonl", '{"id":1}\n', format="text").column("text") == ['{"id":1}']


def test_prose_is_not_taken_for_a_table(read):
    texts = ["Title, author and year", "A text with no comma", "Nor this"]
    assert read("a.txt", WRITERS["txt"](texts)).column("text") == texts


@pytest.mark.parametrize("compress", COMPRESSORS)
@pytest.mark.parametrize("format", ["jsonl", "csv", "txt"])
def test_compression_is_found_from_content(read, format, compress):
    content = WRITERS[format](TEXTS)
    in_two_members = compress(content[:1000]) + compress(content[1000:])
    assert read(f"a.{format}", in_two_members).column("text") == TEXTS


@pytest.mark.parametrize("format", ["jsonl", "csv", "txt"])
def test_a_cut_off_gzip_keeps_every_whole_line(read, format):
    cut = gzip.compress(WRITERS[format](TEXTS))[:-500]
    *whole, rest = zlib.decompressobj(31).decompress(cut).decode().split("\n")
    found = read(f"a.{format}.gz", cut)
    assert found.column("text") == TEXTS[: len(whole) - (format == "csv")]
    assert [(it.reason, it.raw) for it in found.set_aside] == [("cut-off or damaged file", rest)]


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_spans_share_out_every_record_once(read, format, compress):
    content = WRITERS[format](TEXTS) if format == "parquet" else compress(WRITERS[format](TEXTS))
    first_line = content.find(b"\n") + 1
    starts = sorted(
        {0, first_line, first_line + 1, *random.Random(1).sample(range(len(content)), 9)}
    )
    spans = list(map(Span, starts, [*starts[1:], sys.maxsize]))
    assert read(f"a.{format}", content, spans).column("text") == TEXTS


@pytest.mark.parametrize("format", WRITERS)
def test_a_text_of_five_million_characters(read, format):
    texts = ["before", "tidé pool " * 500_000, "after"]
    assert read(f"a.{format}", WRITERS[format](texts)).column("text") == texts


@pytest.mark.parametrize("format", WRITERS)
def test_a_text_past_the_limit_is_set_aside(read, format):
    found = read(f"a.{format}", WRITERS[format](["before", "a" * (MAX_CHARACTERS + 1), "after"]))
    assert (found.column("text"), found.reasons) == (["before", "after"], ["too long"])


def test_a_line_past_the_limit_is_passed_over(read, monkeypatch):
    monkeypatch.setattr(lines, "MAX_RECORD_BYTES", 2 << 20)
    found = read("a.txt", "before\n" + "a" * (5 << 20) + "\nafter\n")
    assert found.column("text") == ["before", "after"]
    assert [(it.position, it.line, it.reason) for it in found.set_aside] == [(7, 2, "too long")]


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
@pytest.mark.parametrize("format", WRITERS)
def test_a_garbled_file_gives_records_or_a_reason(read, format, compress):
    chance = random.Random(7)
    for _ in range(15):
        content = bytearray(compress(WRITERS[format](TEXTS)))
        for _ in range(3):
            content[chance.randrange(20, len(content))] = chance.randrange(256)
        found = read(f"a.{format}", content[: chance.choice([None, len(content) // 2])])
        assert found.records or found.set_aside


def test_parquet_types_that_spark_lacks_are_kept(read):
    columns = {
        "id": [7],
        "Body": pa.array(["a"]).dictionary_encode(),
        "created_at": pa.array([1711377000 * 10**9], pa.timestamp("ns")),
        "views": pa.array([2**64 - 1], pa.uint64()),
        "at": pa.array([3600], pa.time32("s")),
    }
    time = datetime(2024, 3, 25, 14, 30, tzinfo=UTC)
    assert read("a.parquet", parquet(columns)).records == [
        {"id": "7", "text": "a", "created_at": time, "views": 2**64 - 1, "at": "01:00:00"}
    ]


def test_a_folder_may_mix_formats_and_hold_strays(read):
    found = read(
        {
            "_early.jsonl": '{"text":"one"}',
            "day=2024-03-25/a.csv": "id,text\n1,two",
            "notes.txt": "three",
            "empty.jsonl": "",
            "README.md": "About these",
            ".DS_Store": b"\0\0\0\1Bud1",
            "photo.png": b"\x89PNG\0\0\0",
            "_SUCCESS": "",
            "_set-aside.jsonl": '{"raw":"x"}',
        }
    )
    assert found.column("text") == ["one", "two", "three"]
    assert found.column("day") == [None, "2024-03-25", None]
    skipped = [event.file.rsplit("/")[-1] for event in found.events]
    assert skipped == [".DS_Store", "README.md", "photo.png"]


def test_a_named_file_of_unknown_format_is_set_aside(read):
    assert read("photo.png", b"\x89PNG\0\0\0\0").reasons == ["unknown format"]


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (["*.txt"], ["[1].txt", "a.txt"]),
        (["**/*.txt"], ["[1].txt", "a.txt", "x/b.txt", "x/y/c.txt"]),
        (["?"], ["x/b.txt", "x/y/c.txt"]),
        (["[1].txt"], ["[1].txt"]),
        (["x/b.txt", "x"], ["x/b.txt", "x/y/c.txt"]),
    ],
)
def test_globs(tmp_path, patterns, expected):
    (tmp_path / "x/y").mkdir(parents=True)
    for name in ["a.txt", "[1].txt", "x/b.txt", "x/y/c.txt"]:
        (tmp_path / name).touch()
    files = list_files(f"file://{tmp_path}/{pattern}" for pattern in patterns)
    assert [str(file.location) for file in files] == [f"{tmp_path}/{name}" for name in expected]


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.csv", "does not exist"), ("*.csv", "no file matches"), ("", "no files")],
)
def test_nothing_to_read_is_an_error(tmp_path, name, message):
    with pytest.raises(KpeError, match=message):
        list_files([str(tmp_path / name)])


def test_a_file_name_that_is_not_utf8_is_named(read):
    with pytest.raises(KpeError, match=r"caf\\xe9.txt is not UTF-8"):
        read({"caf\udce9.txt": "Tide tables\n"})


def test_a_file_with_several_names_is_read_once_under_its_own(tmp_path):
    (day := tmp_path / "day=2024-03-25").mkdir()
    (day / "a.txt").write_text("Sea glass")
    (tmp_path / "current").symlink_to(day)
    (tmp_path / "latest.txt").symlink_to(day / "a.txt")
    files = list_files([str(tmp_path)])
    assert [it.partition for it in files if not it.stray] == [(("day", "2024-03-25"),)]
    assert [it.stray for it in files if it.stray] == [f"the same file as {day}/a.txt"] * 2
