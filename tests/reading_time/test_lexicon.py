import gzip
import io

import openpyxl
import pandas as pd
import pytest

GAZE = """reader,word,time
ann,Seal,100
ann,null,300.5
ann,"seal,",200
ann,Café,90
ann,!,0
bo,Seal,0
Bo,null,99.5
bo,"seal,",100
bo,Café,
"""
MEANS = {"café": 45, "null": 200, "seal": 100}
COMMAND = "lexicon --frequencies bnc.txt"


def workbook(rows):
    book, stored = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(stored)
    return stored.getvalue()


@pytest.mark.parametrize(
    ("switches", "cafe", "null", "seal"),
    [
        # L-BNC is 2 for null and 3 for seal, and their mean for café.
        ("", 45 * 2.5 / 1.08**4, 200 * 2 / 1.08**4, 100 * 3 / 1.08**4),
        ("--regularise frequency", 45 * 2.5, 200 * 2, 100 * 3),
        ("--regularise none", 45, 200, 100),
    ],
)
def test_the_papers_arithmetic(write, kpe, switches, cafe, null, seal):
    write("gaze.csv", GAZE)
    lexicon = kpe(f"{COMMAND} gaze.csv {switches}")
    assert lexicon["mean_time"].to_dict() == MEANS
    assert lexicon["reading_time"].tolist() == pytest.approx([0, 1, (seal - cafe) / (null - cafe)])
    assert lexicon.loc["seal", ["occurrences", "bnc_count"]].tolist() == [2, 100]


def test_length_alone(write, kpe):
    write("gaze.csv", "word,time\na,0\nnull,100\nseal,100\nharbour,100\n")
    lexicon = kpe(f"{COMMAND} gaze.csv --regularise length")
    assert lexicon["reading_time"].tolist() == pytest.approx([0, 1.08**-3, 1, 1])


def test_a_missing_row_is_a_skip_but_a_missing_sentence_is_not(write, kpe):
    write("lab/ann.csv", "sentence_id,word,TRT\n0,tide,100\n0,gull,80\n1,ferry,300\n")
    write("lab/bo.csv", "sentence_id,word,TRT\n0,tide,200\n")
    write("lab/material.csv", "word,tag\ntide,noun\n")
    means = {"ferry": 300, "gull": 40, "tide": 150}
    assert kpe(f"{COMMAND} lab")["mean_time"].to_dict() == means
    assert kpe(f"{COMMAND} lab/ann.csv lab/bo.csv")["mean_time"].to_dict() == means


def test_corpora_are_brought_to_one_scale(write, kpe):
    write("ms/ann.csv", "word,time\ntide,100\ngull,300\nferry,400\nkelp,10\n")
    write("samples/bo.csv", "word,time\ntide,70\ngull,130\npier,25\n")
    shared = {"gull": 280, "tide": 120}
    assert kpe(f"{COMMAND} samples ms")["mean_time"].to_dict() == shared
    union = kpe(f"{COMMAND} ms samples --combine union")["mean_time"].to_dict()
    assert union == shared | {"ferry": 400, "kelp": 10, "pier": 50}


_FRAME = pd.read_csv(io.StringIO(GAZE), keep_default_na=False, na_values=[""])
SAVED = {
    "semicolons.csv": _FRAME.to_csv(sep=";", decimal=",", index=False).encode("cp1252"),
    "tabs.tsv": _FRAME.to_csv(sep="\t", index=False, lineterminator="\r\n").encode("utf-16"),
    "titled.csv": "Pilot study\n\n" + GAZE.replace("reader,word,time", "Subject, WORD ,TRT\n,,"),
    "typed.parquet": _FRAME.to_parquet(),
    "book.xlsx": workbook([["Pilot"], [], list(_FRAME), *_FRAME.fillna("").values.tolist()]),
}


@pytest.mark.parametrize("name", SAVED)
def test_tables_as_people_save_them(write, kpe, name):
    write(name, SAVED[name])
    assert kpe(f"{COMMAND} {name}", "out.csv")["mean_time"].to_dict() == MEANS


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (GAZE[:-4], "line 10: the file is cut short"),
        (gzip.compress(GAZE.encode())[:-12], "cut-off or damaged"),
        ("id,text\n1,A seal\n", "no word column. It has: id, text"),
        ("name,age\nann,3\n", "no word column. It has: name, age"),
        ("word,trt,duration\nseal,1,2\n", "--column time=trt"),
        ("word,time\nseal,5\ngull,slow\n", "line 3: the time 'slow' is not a number"),
        ("word,time\nseal,-5\n", "'-5' is not a number from 0 up"),
        ('word,time\nseal,"1,250"\ngull,80\n', "may be thousands or a fraction"),
        ("word,reading_time,lexicon_version\nseal,1,1\n", "is a lexicon already"),
        ("", "it has no rows"),
    ],
    ids=range(10),
)
def test_a_faulty_table_is_named(write, kpe, content, fault):
    write("gaze.csv", content)
    message = kpe(f"{COMMAND} gaze.csv", fails=True)
    assert "gaze.csv" in message
    assert fault in message


def test_columns_can_be_named(write, kpe):
    write("gaze.csv", "Item,trt,duration\nseal,1,2\n")
    lexicon = kpe(f"{COMMAND} gaze.csv --column word=Item --column time=duration")
    assert lexicon["mean_time"].to_dict() == {"seal": 2}


def test_zuco_against_a_plain_mean(kpe, shared_data):
    data = shared_data / "reading-time"
    lexicon = kpe(f"lexicon {data}/zuco1-nr --frequencies {data}/bnc")
    rows = pd.concat(pd.read_csv(it, keep_default_na=False) for it in data.glob("zuco1-nr/Z*"))
    times = rows.loc[rows["word"] == "quadricycle", "TRT"]
    assert lexicon.loc["quadricycle", "mean_time"] == pytest.approx(times.mean())
    assert lexicon.loc["changed", "bnc_count"] == 11_486
