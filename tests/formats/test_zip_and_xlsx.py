import gzip
import io
import zipfile
from datetime import UTC, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kpe_spark.errors import KpeError
from kpe_spark.formats import source, xlsx


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in sheet["A"]:
            cell.number_format = "000"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_a_zip_may_mix_formats_and_hold_others(read):
    pq.write_table(pa.table({"text": ["d"]}), table := io.BytesIO())
    files = {
        "a.xlsx": workbook(posts=[["text"], ["a"]]),
        "folder/": "",
        "folder/b.jsonl.gz": gzip.compress(b'{"text": "b"}'),
        "c.zip": zipped({"c.csv": "text\nc"}),
        "d.parquet": table.getvalue(),
        "README.md": "about",
        "__MACOSX/._a": "x",
        "letter.docx": zipped({"[Content_Types].xml": "<a/>", "word/a.txt": "no"}),
    }
    for packed in (zipped(files, zipfile.ZIP_STORED), gzip.compress(zipped(files))):
        outcome = read("data", packed)
        assert (outcome.column("text"), outcome.set_aside) == (["a", "b", "c", "d"], [])
        assert len(outcome.events) == 3


def test_a_damaged_member_costs_that_member(read):
    packed = zipped({"a.txt": "one\n", "b.txt": "two\n"}, zipfile.ZIP_STORED)
    outcome = read("a.zip", packed.replace(b"one", b"eno"))
    assert (outcome.column("text"), outcome.reasons) == (["two"], ["cut-off or damaged file"])
    assert read("a.zip", packed[:-30]).reasons == ["cut-off or damaged file"]


@pytest.mark.parametrize(
    "pack",
    [
        lambda blank: gzip.compress(blank * 12),
        lambda blank: zipped({f"{n}.txt": blank for n in range(12)}),
        lambda blank: zipped({"a.zip": zipped({"b.gz": gzip.compress(blank * 12)})}),
    ],
    ids=["gzip", "many members", "nested"],
)
def test_a_file_that_expands_too_far_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(source, "MAX_EXPANSION", 10)
    outcome = read("a", pack(b"\n" * (1 << 20)))
    assert "expands past the limit" in outcome.set_aside[0].detail


def test_a_workbook_gives_what_its_csv_gives(read):
    rows = [
        ["Tweet"],
        [],
        ["ID", " TEXT ", "Created At", "likes"],
        [7, "two\nlines", datetime(2024, 3, 25, 10), 2.5],
        [None, None],
        ["0042", "café", 1711360800000, None, "unheaded"],
    ]
    table = 'ID, TEXT ,Created At,likes,\n007,"two\nlines",2024-03-25 10:00,2.5,\n'
    table += "0042,café,1711360800000,,unheaded\n"
    outcome = read("saved", workbook(notes=[["made by Ada"]], posts=rows))
    assert outcome.records == read("a.csv", table).records
    assert outcome.column("created_at") == [datetime(2024, 3, 25, 10, tzinfo=UTC)] * 2
    assert [it.detail for it in outcome.events] == ["a sheet with no text column"]


def test_a_workbook_without_text_names_its_columns_and_the_option(read):
    saved = workbook(posts=[["id", "note"], [1, "a"]])
    with pytest.raises(KpeError, match=r"(?s)It has: id, note.*--column text="):
        read("a.xlsx", saved)
    assert read("a.xlsx", saved, column={"text": "note"}).column("text") == ["a"]


def test_a_workbook_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_SHARED_TEXT_BYTES", 1000)
    files = zipfile.ZipFile(io.BytesIO(workbook(posts=[["text"], ["a"]])))
    parts = {name: files.read(name) for name in files.namelist()}
    [fault] = read("a.xlsx", zipped(parts | {"xl/sharedStrings.xml": "x" * 2000})).set_aside
    assert "save as CSV" in fault.detail


def test_cut_or_garbled_zips_and_workbooks_give_records_or_a_reason(read, samples, garbled):
    rows = [["id", "text"], *([n, f"post {n}"] for n in range(20))]
    book = zipfile.ZipFile(io.BytesIO(workbook(posts=rows)))
    parts = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet2.xml"
    archive = zipped({name: samples[name] for name in ("reddit.jsonl", "mastodon.json")})
    files = [("a.zip", it) for it in garbled(archive, 60)]
    files += [("a.xlsx", it) for it in garbled(zipped(parts), 30)]
    files += [("a.xlsx", zipped(parts | {sheet: it})) for it in garbled(parts[sheet], 30)]
    for name, content in files:
        assert any(read(name, content)), content
