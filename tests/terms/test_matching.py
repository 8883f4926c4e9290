import random

import pytest

import kpe_spark
from kpe_spark.methods import PRETRAINED, UNTRAINED
from kpe_spark.terms.finder import SHORT_LIST

METHODS = ["auto", *PRETRAINED, *UNTRAINED]
ABSTRACT = (
    "Tidal turbine blades suffer in rough seas. We model the wear of tidal turbine blades, and "
    "compare a survey of the seabed with sonar images from the northern harbour. The tidal turbine "
    "outlasts its mooring cables, though marine growth slows the rotor."
)


def found(vocabulary, text, **options):
    [keyphrases] = kpe_spark.load("tfidf", vocabulary=vocabulary, **options).extract([text], 99)
    return [
        (text[it.start : it.end], it.term) for it in sorted(keyphrases, key=lambda it: it.start)
    ]


@pytest.mark.parametrize(
    ("term", "text", "written"),
    [
        ("cancer of the lung", "He has Cancers of the Lung.", "Cancers of the Lung"),
        ("vitamin B 12", "Low vitamin B 12 levels", "vitamin B 12"),
        ("vitamin B 12", "Low vitamin B12 levels", "vitamin B12"),
        ("vitamin B12", "Low vitamin B-12 levels", "vitamin B-12"),
        ("lung cancer", "severe lung cancer screening programme", "lung cancer"),
        ("lung cancer", "🌧 Join #LungCancerAwareness", "LungCancer"),
        ("lung cancer", "so sad #lungcancer", "lungcancer"),
        ("lung cancer", "so sad #lung_cancer", "lung_cancer"),
        ("#LungCancer", "a lung cancer ward", "lung cancer"),
        ("x ray", "Two X\u2011rays", "X\u2011rays"),
        ("x-ray", "an x ray", "x ray"),
        ("email", "by e-mail", "e-mail"),
        ("e-mail", "by email", "email"),
        ("systems biology", "a systems-biology view", "systems-biology"),
        ("aspirin", "aspirin-induced asthma", "aspirin"),
        ("COVID-19", "post-Covid-19-era rules", "Covid-19"),
        ("Alzheimer Disease", "in Alzheimer’s disease", "Alzheimer’s disease"),
        ("Crohn's disease", "in Crohn disease", "Crohn disease"),
        ("Diabetes Mellitus, Type 2", "diabetes mellitus type 2", "diabetes mellitus type 2"),
        ("Neoplasms, Lung", "See neoplasms, lung.", "neoplasms, lung"),
        ("E. coli", "Some E. Coli grew", "E. Coli"),
        ("ISO 27001", "ISO 27002 and ISO 27001", "ISO 27001"),
        ("C++", "C and C# and C++", "C++"),
        ("aspirin", "He said 'aspirin' works", "aspirin"),
        ("aspirin", "the parents’ aspirin", "aspirin"),
        ("AT&T", "my AT&amp;T bill", "AT&amp;T"),
        ("Salt & Vinegar", "salt &amp; vinegar crisps", "salt &amp; vinegar"),
        ("Brightwash®", "I like Brightwash", "Brightwash"),
        ("Brightwash Ultra", "New Brightwash™ Ultra is here", "Brightwash™ Ultra"),
        ("WHO", "Who asked the WHO?", "WHO"),
        ("São Paulo", "to SÃO PAULO", "SÃO PAULO"),
        ("to be or not to be", "To be or not to be!", "To be or not to be"),
    ],
)
def test_a_term_is_found_as_its_author_wrote_it(term, text, written):
    assert found([term], text) == [(written, term)]


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("lung cancer", "the lung. Cancer is next"),
        ("lung cancer", "lung, cancer"),
        ("lung cancer", "lung - cancer"),
        ("lung cancer", "lung\nCancer"),
        ("lung cancer", "lung @noor cancer"),
        ("lung cancer", "#lung #cancer"),
        ("lung cancer", {"title": "The lung", "abstract": "cancer"}),
        ("lung", "https://example.org/lung @lung lunge"),
        ("bean", "it will be an hour"),
        ("greenhouse", "a green house"),
        ("vitamin B", "vitamin B12"),
        ("type 12", "type 1 2"),
        ("Python 311", "Python 3.11"),
        ("US", "come with us"),
    ],
)
def test_a_term_is_not_made_of_chance_neighbours(term, text):
    assert kpe_spark.load("tfidf", vocabulary=[term]).extract([text, "cancer"]) == [[], []]


def test_synonyms_give_one_result_at_the_first_place():
    heart = {"Myocardial Infarction": ["heart attack", "MI"]}
    text = "Heart attacks, or myocardial infarction (MI)"
    assert found(heart, text) == [("Heart attacks", "Myocardial Infarction")]


def test_a_wording_under_two_terms():
    terms = {"Influenza": ["cold", "chill"], "Frost": ["chill"], "Cold": [], "Windows": []}
    assert found(terms, "a chill and a cold") == [("chill", "Influenza"), ("cold", "Cold")]
    assert found(["CAT", "Cats"], "a cat") == [("cat", "Cats")]
    assert found(["Cats", "CAT"], "a CAT") == [("CAT", "CAT")]
    for text in ("Windows", "window"):
        assert found(["Windows", "window"], text) == [(text, text)]
    assert len(found(["Windows", "window"], "Windows in a window")) == 1  # they share a key


def test_a_term_within_a_longer_term_needs_a_place_of_its_own():
    terms = ["lung", "cancer", "lung cancer"]
    text = "lung cancer is a cancer"
    assert [term for _, term in found(terms, text)] == ["lung cancer", "cancer"]
    assert len(found(terms, text, near_duplicates=True)) == 3


def test_matches_agree_with_a_plain_search():
    chance, words = random.Random(3), "oak elm fir ash yew of the".split()

    def run(most):
        return " ".join(chance.choices(words, k=chance.randint(1, most)))

    terms, texts = {run(4) for _ in range(150)}, [run(30) for _ in range(300)]
    extractor = kpe_spark.load("textrank", vocabulary=terms, near_duplicates=True)
    results = extractor.extract(texts, 999)
    for text, keyphrases in zip(texts, results, strict=True):
        places = {term: f" {text} ".find(f" {term} ") for term in terms}
        assert {it.term: it.start for it in keyphrases} == {
            term: start for term, start in places.items() if start >= 0
        }
    assert [extractor.extract([text], 999)[0] for text in texts[:30]] == results[:30]


@pytest.mark.parametrize("method", METHODS)
def test_a_vocabulary_keeps_the_methods_scores_and_fills_top(method):
    [every] = kpe_spark.load(method).extract([ABSTRACT], 99)
    last = every[-2:]
    extractor = kpe_spark.load(method, vocabulary=[it.phrase for it in last], near_duplicates=True)
    assert [it[:7] for it in extractor.extract([ABSTRACT], 2)[0]] == last


@pytest.mark.parametrize("method", METHODS)
def test_terms_that_are_no_candidates_rank_by_their_words(method):
    terms = ["we model", "wear of tidal turbine", "though"]
    [[first, *others]] = kpe_spark.load(method, vocabulary=terms).extract([ABSTRACT])
    assert first.term == "wear of tidal turbine"
    assert len(others) == 2


@pytest.mark.parametrize("method", METHODS)
def test_stop_phrases_go_before_the_cut_and_change_nothing_else(method):
    [every] = kpe_spark.load(method).extract([ABSTRACT], 5)
    stop = [every[0].phrase.upper().replace(" ", "-"), every[2].key]
    [rest] = kpe_spark.load(method, stop_phrases=stop).extract([ABSTRACT], 3)
    assert rest == [every[1], *every[3:]]
    assert not hasattr(rest[0], "term")


def test_a_stop_phrase_leaves_the_longer_phrases_that_hold_it():
    extractor = kpe_spark.load("tfidf", stop_phrases=["ferry", "aspirin", "#harbourseals"])
    [kept] = extractor.extract(["Ferries, the morning ferry, aspirin-lovers, #HarbourSeals"])
    assert {it.phrase for it in kept} == {"morning ferry", "aspirin-lovers"}


def test_stop_phrases_remove_a_vocabularys_wordings_and_terms():
    terms = {"Humans": ["people"], "Dogs": ["pet", "hound"]}
    text = "people with a pet or a hound"
    assert found(terms, text, stop_phrases=["human", "pets"]) == [("hound", "Dogs")]


@pytest.mark.parametrize(
    ("lang", "text", "term", "written"),
    [
        ("es", "Hoy cierran los Cánceres de pulmón", "cáncer de pulmón", "Cánceres de pulmón"),
        ("fr", "Le prix de l'énergie solaire baisse", "énergie solaire", "énergie solaire"),
        ("es", "Hay muchas enfermedades hoy", "enfermedad", "enfermedades"),
        ("ru", "Мы любим night trains", "night train", "night trains"),
        ("tr", "Dün İstanbul'da yağmur yağdı", "istanbul", "İstanbul"),
    ],
)
@pytest.mark.parametrize("others", [0, SHORT_LIST])
def test_each_language_matches_by_its_own_keys(lang, text, term, written, others):
    fillers = (f"item {number}" for number in range(others))
    extractor = kpe_spark.load(vocabulary=[*fillers, term, "night train"])
    results = extractor.extract([{"text": text, "lang": lang}, "The night trains are late"])
    assert [[it.phrase for it in result] for result in results] == [[written], ["night trains"]]
