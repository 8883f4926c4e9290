import pickle
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpe_spark
from kpe_spark import KpeError
from kpe_spark.record import MAX_CHARACTERS
from kpe_spark.text import analysis

METHODS = ["textrank", "positionrank", "tfidf", "papers", "auto"]
PIECES = [
    *"solar panels Farm the of in is new C++ 's IL6 U.S. São İ ﬁle 42 #OpenData_2 @ana".split(),
    *" \n\t.,-_#()’\u00a0\u0301\x00🔥東",
    *[" "] * 12,
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=40).map("".join)
records = st.fixed_dictionaries({"title": texts, "references": st.lists(texts, max_size=3)})


@pytest.fixture(scope="module", params=METHODS)
def extractor(request):
    return kpe_spark.load(request.param)


def bare(text):
    return re.sub(r"[\s#_\u200b\u200e\u200f\u2060\ufeff]", "", text)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(batch=st.lists(texts | records | st.none(), max_size=6))
def test_results_point_at_their_text_and_ignore_the_batch(extractor, batch):
    for document, found in zip(batch, extractor.extract(batch), strict=True):
        assert found == extractor.extract([document])[0]
        assert len({it.key for it in found}) == len(found)
        assert [it.score for it in found] == sorted((it.score for it in found), reverse=True)
        for it in found:
            value = document if it.field == "text" else document[it.field]
            value = value if it.item is None else value[it.item]
            assert bare(value[it.start : it.end]) == bare(it.phrase) != ""


def test_results_outlast_the_word_table(extractor, documents, monkeypatch):
    expected = extractor.extract(documents)
    monkeypatch.setattr(analysis, "MOST_WORDS", 10)
    order = random.Random(0).choices(range(len(documents)), k=12_000)
    assert extractor.extract([documents[i] for i in order]) == [expected[i] for i in order]


def test_top_cuts_one_ranking(extractor, documents):
    every = extractor.extract(documents, top=10**12)
    assert extractor.extract(documents, top=2) == [found[:2] for found in every]


def test_every_container_gives_the_same(extractor):
    values = ["Flood warnings cover the valley.", None, "", "A new dining car"]
    expected = extractor.extract(values)
    assert [bool(found) for found in expected] == [True, False, False, True]
    for container in (
        iter(values),
        pd.Series(values, index=[9, 3, 3, 1]),
        pd.Series(values, dtype="string"),
        pd.Series([values[0], float("nan"), *values[2:]]),
        pd.DataFrame({"id": range(4), "text": values}),
        pa.array(["cut off", *values]).slice(1),
        pa.array(values, pa.large_string()),
        pa.array(values).dictionary_encode(),
        pa.chunked_array([values[:1], [], values[1:]], pa.string()),
        pa.array([{"text": value} if value is not None else None for value in values]),
        pa.table({"text": values}),
    ):
        assert extractor.extract(container) == expected
    as_arrow = extractor.extract_arrow(values).to_pylist()
    assert as_arrow == [[it._asdict() for it in found] for found in expected]
    assert extractor.extract([]) == []


def test_threads_and_copies_give_the_same(documents):
    extractor = kpe_spark.load()
    batches = [[*documents, f"The lock{i} gate of the canal{i}."] for i in range(40)]
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(extractor.extract, batches))
    assert found == list(map(pickle.loads(pickle.dumps(extractor)).extract, batches))


def test_half_an_emoji_keeps_the_offsets():
    text = "\ud83d the jazz festival"
    [found] = kpe_spark.load("textrank").extract([text])[0]
    assert text[found.start : found.end] == "jazz festival"


def test_only_the_default_fields_are_read():
    paper = {"title": "The river", "keywords": ["the answer"], "cited_by": ["A harbour"]}
    assert [it.phrase for it in kpe_spark.load("textrank").extract([paper])[0]] == ["river"]
    [found] = kpe_spark.load("textrank", fields=["cited_by"]).extract([paper])[0]
    assert (found.phrase, found.field, found.item) == ("harbour", "cited_by", 0)


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("introduction", {"river", "bridge", "forest"}),
        ("conclusion", {"museum"}),
        ("first_sentences", {"river", "forest", "airport", "museum"}),
        ("last_sentences", {"bridge", "forest", "airport", "museum"}),
        ("full_text", {"river", "bridge", "forest", "airport", "museum"}),
    ],
)
def test_body_fields_are_cut_from_sections_unless_the_record_has_them(field, expected):
    sections = [
        {"heading": "1. INTRODUCTION", "text": "🔥 The river. The bridge.\nThe forest."},
        {"heading": None, "text": "The airport."},
        {"heading": "Concluding remarks", "text": "The museum."},
    ]
    papers = [{"sections": sections}, {"sections": sections, field: "The library."}]
    cut, own = kpe_spark.load("textrank", fields=[field]).extract(papers)
    assert {sections[it.item]["text"][it.start : it.end] for it in cut} == expected
    assert {it.field for it in cut} == {"sections"}
    assert [(it.phrase, it.field, it.item) for it in own] == [("library", field, None)]


def test_a_text_of_five_million_characters(extractor):
    text = "The harbour wall is old. " * 200_000 + "Then came the zeppelin hangar."
    found = {it.phrase: it.start for it in extractor.extract([text], top=50)[0]}
    assert found["zeppelin hangar"] == text.index("zeppelin")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kpe_spark.load("textrnk"), "no method .*textrank"),
        (lambda: kpe_spark.load(windw=3), "no setting 'windw'"),
        (lambda: kpe_spark.load(window=1), "window cannot be 1"),
        (lambda: kpe_spark.load(fields="title,keywords"), "keywords holds the right answers"),
        (lambda: kpe_spark.load(idf="/no/such/table"), "no IDF table at /no/such/table"),
        (lambda: kpe_spark.load().extract("one text"), "takes a list"),
        (lambda: kpe_spark.load().extract(["a"], top=0), "top cannot be 0"),
        (lambda: kpe_spark.load().extract([1, 2]), "text holds int64"),
        (lambda: kpe_spark.load().extract(["a", 2]), "must hold text"),
        (lambda: kpe_spark.load().extract([{"id": "1", "body": "a"}]), "It has: id, body"),
        (lambda: kpe_spark.load(fields="abstrct").extract([{"title": "a"}]), "no abstrct column"),
        (lambda: kpe_spark.load(phrase_fields="titel"), "phrase_fields names titel"),
        (lambda: kpe_spark.load(fields="TAF").extract([{"sections": ["a"]}]), "heading and text"),
        (lambda: kpe_spark.load().extract(["a" * (MAX_CHARACTERS + 1)]), "limit is 20,000,000"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(KpeError, match=message):
        call()


def test_extracting_loads_neither_spark_nor_torch():
    code = (
        "import sys, kpe_spark; kpe_spark.load().extract(['a river']);"
        "print({'pyspark', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
