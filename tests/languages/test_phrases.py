import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpe_spark
from kpe_spark.languages.grammar import grammars
from kpe_spark.languages.morphology import morphology

PIECES = [
    *"de la del España casas l' d’ qu'il İstanbul'da 'nın والاقتصاد للطاقة بِ ـ Häuser".split(),
    *"銀行 の 深度学习 ー ｶﾞ A股 #地震 #LaCasaDe #el_mar @ana https://t.co/x 42 й ΐ ß ﷺ ͺ".split(),
    *" \n.,-_#'’\u00a0\u0301\u3099\u200d\x00\x85\ufffe🔥",
    *[" "] * 14,
]
noise = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=25).map("".join)


def phrases(extractor, text, lang=None):
    return [it.phrase for it in extractor.extract([{"text": text, "lang": lang}], 30)[0]]


def bare(text):
    return re.sub(r"[\s#_\u200b\u200e\u200f\u2060\ufeff]", "", text)


def test_every_grammar_has_a_sample(texts):
    assert set(grammars()) <= set(texts)


@pytest.mark.parametrize("method", ["auto", "textrank", "positionrank", "tfidf"])
def test_a_sample_gives_short_phrases_with_no_function_word_at_an_end(sample, method):
    language = None if method == "auto" else sample["language"]
    (found,) = kpe_spark.load(method, language=language).extract([sample["text"]], 30)
    assert set(sample["has"]) <= {it.phrase for it in found}
    for it in found:
        assert bare(sample["text"][it.start : it.end]) == bare(it.phrase)
        words = re.split("[ '’]", it.phrase.lower())
        assert len(words) <= 5
        if sample["language"] in ("zh", "ja"):
            words = it.phrase
        assert not {words[0], words[-1]} & set(sample["function_words"])


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    batch=st.lists(
        st.fixed_dictionaries(
            {
                "text": noise,
                "references": st.lists(noise, max_size=2),
                "lang": st.sampled_from([None, *"en es fr de tr ar ru zh ja ko".split()]),
            }
        ),
        max_size=6,
    )
)
def test_results_point_at_their_text_and_ignore_the_batch(auto, batch):
    for record, found in zip(batch, auto.extract(batch), strict=True):
        assert found == auto.extract([record])[0]
        assert len({it.key for it in found}) == len(found)
        for it in found:
            value = record[it.field] if it.item is None else record[it.field][it.item]
            assert bare(value[it.start : it.end]) == bare(it.phrase) != ""


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("es", "#LaCasaDePapel #DeLa", ["Casa De Papel"]),
        ("es", "#nosolosofa", ["nosolosofa"]),  # the English splitter would find "solo sofa"
        ("es", "el informe del Banco de España", ["Banco de España", "informe"]),
        ("es", "tambien despues del terremoto", ["terremoto"]),
        ("fr", "C’est l’hôpital qu'il aime", ["hôpital"]),
        ("it", "Dell'ospedale e dall’università", ["ospedale", "università"]),
        ("tr", "BU İÇİN İZMİR'DE VE KARŞI", ["İZMİR"]),
        ("ar", "وفي المدرسة وبالجامعة", ["الجامعة", "المدرسة"]),
        ("ja", "猫😀犬 鳥", ["犬", "猫", "鳥"]),
    ],
)
def test_hard_spellings(auto, lang, text, expected):
    assert sorted(phrases(auto, text, lang)) == expected


@pytest.mark.parametrize(
    ("lang", "key", "forms", "other"),
    [
        ("es", "elección", "Elecciones elección", "electo"),
        ("es", "casa", "casas Casa", "caso"),
        ("es", "crisis", "crisis", "crisol"),
        ("es", "fotovoltaico", "fotovoltaicos", "fotovoltaje"),
        ("pt", "eleição", "eleições", "eleitor"),
        ("fr", "journal", "journaux", "journée"),
        ("it", "banca", "banche", "banco"),
        ("de", "stadt", "Städte Städten", "Staat"),
        ("ru", "москва", "Москве Москвы Москву", "москвич"),
        ("ru", "женщина", "женщины женщина", "жених"),
        ("tr", "ışık", "IŞIK ışıklar ışığı", "isik"),
        ("ar", "شركة", "الشركات الشَّرِكَة", "شريك"),
        ("id", "harga", "harganya", "menghargai"),
    ],
)
def test_a_key_is_a_word_that_groups_inflections(lang, key, forms, other):
    words = morphology(lang)
    assert {words.key(words.fold(form)) for form in forms.split()} == {key}
    assert words.key(words.fold(other)) != key


def test_a_clause_too_long_for_a_segmenter(auto):
    text = "金融政策の変更と" * 3000 + "日本銀行"
    (found,) = auto.extract([{"text": text, "lang": "ja"}])
    assert (len(text) - 4, len(text)) in [(it.start, it.end) for it in found]


@pytest.mark.parametrize(
    ("lang", "stopped", "listed", "written"),
    [
        ("es", "tipo de interés", "elección general", "elecciones generales"),
        ("it", "banca d’italia", "Banca d'Italia", "Banca d'Italia"),
        ("tr", "YÜKSEK ENFLASYON", "istanbul", "İstanbul"),
        ("ar", "بنك مركزي", "طاقة متجددة", "الطاقة المتجددة"),
        ("zh", "深度学习", "医学影像", "医学影像"),
        ("ja", "日本銀行", "深層学習", "深層学習"),
    ],
)
def test_users_lists(auto, texts, lang, stopped, listed, written):
    every = set(phrases(auto, texts[lang]))
    assert len(every - set(phrases(kpe_spark.load(stop_phrases=[stopped]), texts[lang]))) == 1
    limited = kpe_spark.load(vocabulary={"Term": [listed, "ferry"]})
    found = limited.extract([texts[lang], texts["ko"], texts["en"]])
    assert [[(it.phrase, it.term) for it in some] for some in found] == [
        [(written, "Term")],
        [],
        [("ferry", "Term")],
    ]
