import gzip
import json
import random
import subprocess
import sys
from collections import Counter

import pandas as pd
import pyarrow as pa
import pytest

import kpe_spark
from kpe_spark import KpeError
from kpe_spark.languages import analysers, codes
from kpe_spark.languages.detection import detect
from kpe_spark.methods import AUTO


@pytest.fixture(scope="module")
def english():
    return kpe_spark.load(AUTO[0])


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("en", "en-GB EN eng English"),
        ("pt", "pt_BR por"),
        ("es", "spa es-419"),
        ("id", "in ms ind"),
        ("zh", "zh-Hant-TW cmn"),
        ("sw", "sw swa"),
        (None, "und qme qht zxx art mul unknown n/a xx nan 7 NA unk nil all"),
    ],
)
def test_spellings_of_lang(code, spellings):
    assert set(map(codes.named_language, spellings.split())) == {code}


def test_the_detector(texts):
    assert {code: detect(text) for code, text in texts.items()} == {code: code for code in texts}


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("es", "Al menos veinte heridos al descarrilar un tren en Santiago de Compostela"),
        ("ru", "но все же я переживаю за людей а не за деньги"),
        (None, "hola amigos"),
        (None, "\x00\x85 \ufffe"),
    ],
)
def test_short_texts(code, text):
    assert detect(text) == code


def test_lang_comes_before_the_text(auto, english, texts):
    spellings = ["en-GB", "qme", None, "spa", "ko"]
    found = auto.extract([{"text": texts["es"], "lang": it} for it in spellings])
    assert found[0] == english.extract([texts["es"]])[0] != found[1] == found[2] == found[3]
    assert found[4] == []


def test_doubt_goes_to_the_language_given(auto, english, texts):
    documents = ["las elecciones", texts["en"], texts["fr"]]
    spanish = kpe_spark.load(language="Spanish").extract(documents)
    assert [it.key for it in spanish[0]] == ["elección"]
    assert auto.extract(documents) == [*english.extract(documents[:2]), spanish[2]]
    assert spanish[1] == english.extract([texts["en"]])[0]


def test_a_paper_goes_by_its_text_not_its_references(auto, texts):
    paper = {"title": texts["es"][:70], "references": [texts["en"]] * 20}
    assert auto.extract([paper]) == auto.extract([paper | {"lang": "es"}])


def test_a_named_method_never_guesses(texts):
    textrank = kpe_spark.load("textrank")
    found = textrank.extract([{"text": texts["es"], "lang": it} for it in ("en", "es", "ko", None)])
    assert (
        found
        == [found[0]] * 4
        != kpe_spark.load("textrank", language="es").extract([texts["es"]] * 4)
    )


@pytest.mark.parametrize(
    ("method", "language", "message"),
    [
        ("papers", "es", "papers was trained on English.*auto, textrank"),
        ("auto", "ko", "language cannot be 'ko'. The languages are: ar, "),
        ("tfidf", "", "language cannot be ''"),
    ],
)
def test_a_language_that_cannot_be_had(method, language, message):
    with pytest.raises(KpeError, match=message):
        kpe_spark.load(method, language=language)


def test_without_the_extra(texts, monkeypatch, request):
    request.addfinalizer(codes.is_handled.cache_clear)
    codes.is_handled.cache_clear()
    monkeypatch.setitem(sys.modules, "rjieba", None)
    unhandled = Counter()
    assert kpe_spark.load().extract([texts["zh"]], unhandled=unhandled) == [[]]
    assert unhandled == {"zh": 1}
    assert "kpe-spark[cjk]" in codes.describe_unhandled("zh")
    with pytest.raises(KpeError, match=r"Chinese needs a segmenter.*kpe-spark\[cjk\]"):
        kpe_spark.load(language="zh")


@pytest.mark.parametrize("english_weight", [1, 500])
def test_a_mixed_batch_keeps_its_order_whatever_the_tables_hold(
    auto, texts, english_weight, monkeypatch
):
    records = [{"text": text} for text in texts.values()]
    records += [{"abstract": texts["en"]}, {"text": texts["fr"], "lang": "fr"}, {"text": None}]
    alone = [auto.extract([record])[0] for record in records]
    weights = [english_weight if it.get("text") == texts["en"] else 1 for it in records]
    order = random.Random(0).choices(range(len(records)), weights, k=4000)
    monkeypatch.setattr(analysers, "MOST_WORDS", 200)
    extractor, unhandled = kpe_spark.load(), Counter()
    assert extractor.extract([records[i] for i in order], 10, unhandled) == [
        alone[i] for i in order
    ]
    assert unhandled == {code: order.count(list(texts).index(code)) for code in ("ko", "sw", "uk")}
    assert sum(map(len, extractor._sorter.analysers._tables)) < 350


@pytest.mark.parametrize("kind", [pa.string_view(), pa.dictionary(pa.int8(), pa.string())])
def test_columns_of_other_types(auto, texts, kind):
    columns = {"text": [texts["es"]] * 3, "lang": ["en", None, "ko"]}
    table = pa.table({name: pa.array(values, kind) for name, values in columns.items()})
    assert auto.extract(table) == auto.extract(pd.DataFrame(columns))


def test_plain_english_loads_no_detector(texts):
    code = f"""import sys, kpe_spark
assert kpe_spark.load().extract([{texts["en"]!r}])[0]
print({{"pycld2", "wordfreq", "langcodes", "rjieba", "sudachipy"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_english_tweets_stay_english(auto, english, shared_data):
    with gzip.open(shared_data / "posts/raw/airline.jsonl.gz", "rt", encoding="utf-8") as lines:
        posts = [json.loads(line)["text"] for line in lines][:5000]
    pairs = zip(auto.extract(posts), english.extract(posts), strict=True)
    assert sum(one != other for one, other in pairs) <= 5
