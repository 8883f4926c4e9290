import json
import pickle

import pandas as pd
import pyarrow as pa
from lxml import html

import kpe_spark


def marks(result):
    return [mark.text for mark in html.fromstring(result._repr_html_()).iter("mark")]


def test_a_result_shows_as_its_text_with_the_phrases_marked():
    text = '🌧 <script>alert("x")</script> The night train & a <b>dining car</b>'
    terms = {'"><img src=x>': ["night train"], "dining car": []}
    [_, result] = kpe_spark.load("tfidf", vocabulary=terms).extract(["Another text", text])
    page = html.fromstring(result._repr_html_())
    assert page.find("p").text_content() == text
    assert {it.tag for it in page.iter()} == {"div", "p", "mark", "small"}
    assert marks(result) == ["night train", "dining car"]


def test_each_document_shows_its_own_fields(documents):
    results = kpe_spark.load("tfidf").extract(documents, 99)
    assert {"Soil moisture sensors", "dry regions"} < set(marks(results[2]))
    assert marks(results[1]) == []
    assert marks(results) == [mark for result in results for mark in marks(result)]
    chunks = kpe_spark.load("tfidf").extract(pa.chunked_array([["a ferry"], ["a tram"] * 30]))
    assert marks(chunks) == ["ferry", *["tram"] * 19]
    assert "11 more" in chunks._repr_html_()


def test_overlapping_phrases_and_long_sections():
    paper = {"sections": [{"heading": "Method", "text": "so " * 9000 + "night train fares"}]}
    options = {"fields": ["full_text"], "vocabulary": ["night train", "train fares"]}
    [result] = kpe_spark.load("tfidf", **options).extract([paper])
    assert marks(result) == ["night train fares"]
    assert len(result._repr_html_()) < 1000


def test_results_are_still_plain_lists(documents):
    for options in ({}, {"vocabulary": ["night train"]}):
        results = kpe_spark.load("tfidf", **options).extract(documents)
        plain = [list(result) for result in results]
        assert isinstance(results[-1][0], kpe_spark.Keyphrase)
        assert results == plain == pickle.loads(pickle.dumps(results))
        assert (repr(results), json.dumps(results)) == (repr(plain), json.dumps(plain))
        assert "night train" in pickle.loads(pickle.dumps(results[-1]))._repr_html_()


def test_to_pandas(documents):
    results = kpe_spark.load("tfidf").extract(documents, 99)
    frame = results.to_pandas()
    assert [tuple(None if it is pd.NA else it for it in row) for row in frame.to_numpy()] == [
        (document, rank, *keyphrase)
        for document, result in enumerate(results)
        for rank, keyphrase in enumerate(result, 1)
    ]
    empty = kpe_spark.load("tfidf", vocabulary=["ferry"]).extract([]).to_pandas()
    assert list(empty) == ["document", "rank", *kpe_spark.Keyphrase._fields, "term"]
