import itertools

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors import safe_open

import kpe_spark
from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.fields import to_passages
from kpe_spark.text import hashtag_costs
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.characters import classify
from kpe_spark.text.hashtags import split_hashtags
from kpe_spark.text.tokens import IN_HASHTAG, NUMBER, OPENS_HASHTAG, OPENS_SENTENCE, WORD, tokenise
from kpe_spark.text.words import WordTable


def split(texts, costs=None):
    """Each text's tokens, as (form, kind, flags)."""
    text = classify(strings.from_list(texts))
    starts, ends, kinds, flags, offsets = split_hashtags(text, tokenise(text), costs)
    forms = [text.data[a:b].tobytes().decode() for a, b in zip(starts, ends, strict=True)]
    rows = list(zip(forms, kinds, flags, strict=True))
    return [rows[first:last] for first, last in itertools.pairwise(offsets)]


def words(text, costs=None):
    return " ".join(form for form, _, _ in split([text], costs)[0])


@pytest.mark.parametrize(
    "expected",
    [
        "climate change",
        "Climate change",
        "STOP THE WAR",
        "me too",
        "photo of the day",
        "3d printing",
        "17 days to go",
        "stop covid19",
        "Welcome to the Jungle",
        "NFL draft",
        "LA hair",
        "love my Mama",
        "pray for zorblax",
    ],
)
def test_a_tag_is_split(expected):
    assert words("#" + expected.replace(" ", "")) == expected


@pytest.mark.parametrize(
    "name",
    """nasa obamacare covid19 COVID-19 iphone iphone6 mh370 UNHCR NAACP therapist kubernetes
    zorblax vexolia quantiva McDonalds énergiesolaire""".split(),
)
def test_a_name_stays_whole(name):
    assert words(f"#{name}") == name


def test_only_hashtags_are_split():
    assert words("climatechange @climatechange $GOFOR") == "climatechange @climatechange GOFOR"


def test_each_word_is_a_token_of_its_own_kind():
    opening = OPENS_SENTENCE | IN_HASHTAG | OPENS_HASHTAG
    assert split(["#2016election now"]) == [
        [("2016", NUMBER, opening), ("election", WORD, IN_HASHTAG), ("now", WORD, 0)]
    ]


@pytest.mark.parametrize("method", ["textrank", "positionrank", "tfidf", "papers"])
def test_every_method_gives_the_words_and_their_place(method):
    text = "🔥 Café talk on #climatechange today"
    [found] = kpe_spark.load(method).extract([text])
    assert ("climate change", "climate change", "climatechange") in [
        (it.phrase, it.key, text[it.start : it.end]) for it in found
    ]


def test_the_stage_can_be_skipped():
    [passages] = to_passages(pa.record_batch({"text": ["#climatechange #WindFarm"]}), ("text",))
    assert len(Analysis(passages, WordTable()).ids) == 4
    assert len(Analysis(passages, WordTable(), english_hashtags=False).ids) == 3


PIECES = "# # # _ - . the a i love NFL draft Paris storm 19 2016 é 🔥 zq".split() + [" "]
POSTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(POSTS, max_size=5))
def test_splitting_loses_nothing_and_ignores_the_batch(posts):
    text = classify(strings.from_list(posts))
    before = tokenise(text)
    together = split(posts)
    assert together == [split([post])[0] for post in posts]
    forms = [form for tokens in together for form, _, _ in tokens]
    assert all(forms)
    assert "".join(forms).encode() == b"".join(
        text.data[a:b].tobytes() for a, b in zip(before.starts, before.ends, strict=True)
    )


def test_the_longest_hashtag():
    assert words("#" + "lastweek" * 14 + "morning") == "last week " * 14 + "morning"


def small_table(word_costs, pair_costs):
    def slots(hashes, costs):
        return hashtag_costs.to_slots(hashes, np.array(list(costs), np.uint8))

    def hashes(entries):
        return hash_strings(strings.from_list(list(entries)))

    pairs = hashtag_costs.pair_hashes(*map(hashes, zip(*pair_costs, strict=True)))
    return hashtag_costs.english_costs()._replace(
        words=slots(hashes(word_costs), word_costs.values()),
        pairs=slots(pairs, pair_costs.values()),
    )


@pytest.mark.parametrize("pair", [("snow", "shoes"), ("snows", "hoes")])
def test_a_known_pair_decides_between_readings(pair):
    costs = small_table(dict.fromkeys(["snow", "shoes", "snows", "hoes"], 70), {pair: 20})
    assert words("#snowshoes", costs) == " ".join(pair)


def test_the_bundled_table_is_of_this_version():
    with safe_open(hashtag_costs.COSTS_FILE, "numpy") as stored:
        assert stored.metadata() == {"version": str(hashtag_costs.COSTS_VERSION)}
        assert len(stored.get_tensor("penalties")) == len(hashtag_costs.PENALTIES)
