import gzip
import io
import random
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kpe_spark.formats.source import Span

NOTES = {f"notes/{number}.txt": f"note {number}".encode() for number in range(3)}
DAMAGED = "cut-off or damaged file"


def packed(files, compression=""):
    stored = io.BytesIO()
    with tarfile.open(mode=f"w:{compression}", fileobj=stored) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return stored.getvalue()


@pytest.mark.parametrize("compression", ["", "gz", "xz", "bz2"])
def test_members_of_any_format_are_read_once(read, compression):
    table = io.BytesIO()
    pq.write_table(pa.table({"text": ["ferries"]}), table)
    files = {
        "./a.jsonl.gz": gzip.compress(b'{"text": "seals"}\nbroken\n{"text": "tides"}'),
        "b.parquet": table.getvalue(),
        "README": b"About these files",
        "figure.png": b"\x89PNG\0\0\0\0",
    }
    outcome = read("archive", packed(files, compression), spans=[Span(0, 100), Span(100)])
    assert outcome.column("text") == ["seals", "tides", "ferries"]
    assert [it.file.rpartition("/archive/")[2] for it in outcome.set_aside] == ["a.jsonl.gz"]
    assert [it.kind for it in outcome.events] == ["skipped file"] * 2


def test_format_is_about_the_members(read):
    outcome = read("a.tar", packed({"posts.dat": b'{"text": "seals"}'}), format="text")
    assert outcome.column("text") == ['{"text": "seals"}']


def test_links_are_not_followed(read, tmp_path):
    (private := tmp_path / "private.txt").write_text("private")
    outcome = read("a.tar", packed({"link.txt": str(private)}))
    assert (outcome.records, len(outcome.events)) == ([], 1)


def test_archives_nest_up_to_a_limit(read):
    content = packed({"a.tar": packed({"b.tar": packed(NOTES)})})
    assert len(read("c.tar", content).records) == 3
    assert read("d.tar", packed({"c.tar": content})).reasons == ["too deeply nested"] * 3


@pytest.mark.parametrize("length", [2048, 2048 + 100, 2048 + 515])
def test_a_cut_is_counted_even_between_members(read, length):
    outcome = read("a.tar", packed(NOTES)[:length])
    assert (outcome.column("text"), outcome.reasons) == (["note 0", "note 1"], [DAMAGED])


def test_a_bad_header_costs_one_member(read):
    content = bytearray(packed(NOTES))
    content[1024:1030] = b"garble"
    outcome = read("a.tar", bytes(content))
    assert (outcome.column("text"), outcome.reasons) == (["note 0", "note 2"], [DAMAGED])


def test_no_damage_loses_a_member_in_silence(read):
    chance = random.Random(5)
    for _ in range(100):
        content = bytearray(packed(NOTES, chance.choice(["", "gz", "xz"])))
        at = chance.randrange(1, min(len(content), 3072))
        content[at : at + chance.choice([1, 99999])] = chance.randbytes(1)
        outcome = read("a.tar", bytes(content))
        assert len(outcome.records) >= 3 or outcome.set_aside
