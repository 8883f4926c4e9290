import json
from pathlib import Path

import pyarrow as pa
import pytest

from kpe_spark.formats.listing import list_files
from kpe_spark.reading_time import words
from kpe_spark.reading_time.frequencies import FrequencyList

POSTS = "Seal meets seal, 12 times @ann https://example.org\nNull isn't #SealWatch\n"


@pytest.mark.parametrize("master", ["", "--master local[2]"])
def test_counts_and_coverage(write, kpe, request, master):
    if master:
        request.getfixturevalue("spark")
    write("posts.txt", POSTS)
    table = kpe(f"frequencies posts.txt --frequencies bnc.txt {master}")
    once = dict.fromkeys(["is", "meets", "n't", "null", "times", "watch"], 1)
    assert table["occurrences"].to_dict() == {"seal": 3} | once
    assert table["l_bnc"].dropna().to_dict() == {"seal": 3, "null": 2}
    assert json.loads(Path("out/_summary.json").read_text())["counts"] == {
        "types in the corpus": 7,
        "tokens in the corpus": 9,
        "types in the frequency list": 2,
        "tokens in the frequency list": 4,
    }


def test_wordfreq_serves_by_default(write, kpe):
    write("posts.txt", POSTS)
    l_bnc = kpe("frequencies posts.txt")["l_bnc"]
    assert 7.5 > l_bnc["is"] > l_bnc["n't"] > l_bnc["watch"] > l_bnc["seal"] > l_bnc["null"] > 3


def test_no_count_is_lost_when_the_word_table_starts_afresh(monkeypatch):
    monkeypatch.setattr(words, "MOST_WORDS", 7)
    batches = [pa.record_batch({"text": ["tide gull tide"]})] * 3
    parts = pa.Table.from_batches(words.count_words(None, batches)).to_pandas()
    assert len(parts) == 6
    assert parts.groupby("word")["occurrences"].sum().to_dict() == {"gull": 3, "tide": 6}


@pytest.mark.parametrize(
    "content",
    [
        "5000 do vdb 9\n3000 n't xx0 9\n7 don't unc 1\n1200 caf&eacute; nn1 3\n",
        "Word;Frequency\nDo;5.000\nn't;3.000\ndon't;7\ncafé;1.200\n",
        'count,word\n"5,000",do\n"3,000",n\'t\n1000,café\n200,Café\n',
    ],
)
def test_contractions_entities_and_thousands(write, content):
    write("list.csv", content)
    found = FrequencyList.read(list_files(["list.csv"])).look_up(pa.array(["don't", "café", "nan"]))
    assert found["bnc_count"].to_pylist() == [3000, 1200, None]


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("60 seal nn1 5\n40 se", "line 2: the list is cut short"),
        ("word,count\nseal,0.25\n", "not a whole number"),
        ("word,time\nseal,3\n", "no count column"),
        ("seal 0.1 0.2\ngull 0.3 0.1\n", "is not a frequency table"),
    ],
)
def test_a_faulty_list_is_named(write, kpe, content, fault):
    write("posts.txt", POSTS)
    write("list.txt", content)
    message = kpe("frequencies posts.txt --frequencies list.txt", fails=True)
    assert "list.txt" in message
    assert fault in message
