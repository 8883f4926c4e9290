import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpe_spark.dataset import labelling
from kpe_spark.dataset.labelling import label_posts
from kpe_spark.options import Options
from kpe_spark.training.corpus import labelled


def label(*texts):
    return label_posts(pa.array(texts, pa.string())).to_pylist()


@pytest.mark.parametrize(
    ("raw", "text", "keyword"),
    [
        ("Our  #ClimateChange talk", "our climate change talk", "climate change"),
        (" Our\n#climatechange\u00a0talk ", "our climate change talk", "climate change"),
        ("See #open_data , Ana ! Now", "see open data, ana! now", "open data"),
        ("İİ 🔥#Ferry's late :)", "i̇i̇ 🔥ferry's late :)", "ferry"),
        ("Buy $ACME at the #1 #market now", "buy $acme at the #1 market now", "market"),
        ("Ana&#39;s ##ferry is late", "ana&#39;s ferry is late", "ferry"),
        ("At http://example.org/a#b #ferry news", "at http://example.org/a#b ferry news", "ferry"),
    ],
)
def test_a_post_that_passes(raw, text, keyword):
    assert label(raw) == [{"text": text, "keywords": [keyword], "dropped": None}]


@pytest.mark.parametrize(
    ("raw", "why"),
    [
        (None, labelling.NO_HASHTAG),
        ("", labelling.NO_HASHTAG),
        ("we are #1 in C# at $ACME today", labelling.NO_HASHTAG),
        ("the #ferry and #ferry again", labelling.SEVERAL),
        ("#ferry is late", labelling.AT_START),
        ("RT @ana: #ferry is late", labelling.AT_START),
        ("so late #ferry", labelling.AT_END),
        ("so late #ferry! 🔥 https://example.org via @ana $ACME", labelling.AT_END),
        ("RT @ana: so late on the #fer…", labelling.AT_END),
        ("an anti-#ferry march", labelling.JOINED),
        ("late again#ferry today", labelling.JOINED),
    ],
)
def test_a_post_that_is_dropped(raw, why):
    assert label(raw) == [{"text": None, "keywords": None, "dropped": why}]


def test_only_an_english_posts_tag_is_split_by_english_words():
    spanish = "Hoy hablamos del #climatechange con los vecinos de la ciudad"
    texts = [*["Our #climatechange talk"] * 4, spanish, "Hoy #CambioClimático aquí", "None"]
    langs = ["en-GB", None, "de", "ko", None, "es", "es"]
    keywords = label_posts(pa.array(texts), pa.array(langs))["keywords"].flatten().to_pylist()
    assert keywords == [*["climate change"] * 2, *["climatechange"] * 3, "cambio climático"]


def test_case_and_spacing_do_not_show_which_word_was_the_tag():
    first, second = label("The #BlueFerry , it left Oban", "The Blue Ferry, it  #left  Oban")
    assert first["text"] == second["text"]


PIECES = [*"# # Ferry NYC snowday İ 7 _ - . ! 's @ana 🔥 $ACME".split(), " ", " ", " ", " ", "\n"]
POSTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(POSTS, POSTS).map(lambda it: "so {} #tag{} it".format(*it)), max_size=6))
def test_training_finds_every_keyword_whatever_the_batch(posts):
    rows = label(*posts)
    assert rows == [label(post)[0] for post in posts]
    passed = pa.Table.from_pylist([row for row in rows if not row["dropped"]], labelling.LABELS)
    for part in labelled(passed, Options()):
        assert (part.gold.offsets[1:] > part.gold.offsets[:-1]).all()
