import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import torch

import kpe_spark
from kpe_spark.columnar.layers import Layer, apply
from kpe_spark.evaluation import evaluate
from kpe_spark.fields import to_passages
from kpe_spark.model import Model
from kpe_spark.models import BUNDLED
from kpe_spark.rankers.posts import network
from kpe_spark.rankers.posts.counts import BUCKET_SIZE, BUCKETS, MOST_CODES, fill_slots, find_codes
from kpe_spark.rankers.posts.runs import find_runs
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.words import WordTable

POSTS = [
    "Heavy snow closes the airport in Denver again http://example.com/a1 via @tidewatch",
    "Mayor Odalys Fenwick opens the new ferry terminal #PublicTransit #not",
    "can't believe how good the new #solarpower plant looks from the bridge!!",
    "#Wildfire crews hold the ridge above Pine Hollow. 3 homes lost 😢",
    "#gardening #compost",
    "",
    "of the and",
]


@pytest.fixture(scope="module")
def posts():
    return kpe_spark.load("posts")


@pytest.fixture
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")


def phrases(extractor, text, top=5):
    return [it.phrase for it in extractor.extract([text], top)[0]]


def analysed(texts):
    (passages,) = to_passages(pa.record_batch({"text": texts}), ("text",))
    return Analysis(passages, WordTable())


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (POSTS[0], {"Denver"}),
        (POSTS[1], {"Public Transit"}),
        (POSTS[2], {"solar power"}),
        (POSTS[3], {"Wildfire", "Pine Hollow"}),
        (POSTS[4], {"gardening", "compost"}),
    ],
)
def test_topics_and_the_authors_hashtags_are_in_the_top_three(posts, text, wanted):
    assert wanted <= set(phrases(posts, text, 3))


def test_a_hashtag_that_names_a_topic_outranks_one_that_does_not(posts):
    found = phrases(posts, "The clinic has run out of gloves #sarcasm #Ebola")
    assert found.index("Ebola") < found.index("sarcasm")


def test_a_hashtag_is_not_dropped_as_part_of_another(posts):
    assert {"Tide", "Tide Tables"} <= set(
        phrases(posts, "new #TideTables are out for the #Tide club")
    )


@pytest.mark.parametrize(
    "text", ["the late 1990s", "a 14-day trial", "10,000 days", "call me 5550100"]
)
def test_no_key_holds_the_stand_in_for_a_long_number(posts, text):
    assert all("<" not in it.key for it in posts.extract([text])[0])


def test_the_best_phrase_is_not_given_again_with_an_adjective(posts):
    found = phrases(posts, "Flood warnings cover the whole river valley tonight.", 99)
    assert len({"river valley", "whole river valley"} & set(found)) == 1


def test_a_name_is_given_whole(posts):
    assert phrases(posts, "so glad that we finally moved to New Jersey")[0] == "New Jersey"


@pytest.mark.parametrize(
    "text", ["", "of the and", "@tidewatch http://example.com 😢 12", "Thank you!"]
)
def test_a_post_with_no_usable_word_has_no_phrase(posts, text):
    assert phrases(posts, text) == []


@pytest.mark.parametrize("text", ["running", "so very tired", "@tidewatch quickly!", "zzqx"])
def test_a_post_with_a_usable_word_has_a_phrase(posts, text):
    assert phrases(posts, text)


def test_a_long_post_is_read_to_its_end(posts):
    assert "Zanzibar" in phrases(
        posts, "and so it was that we did. " * 2000 + "We flew to Zanzibar."
    )


def test_neither_batch_nor_order_changes_a_result(posts):
    chance, words = random.Random(0), " ".join(POSTS).split()
    texts = [" ".join(chance.choices(words, k=chance.randrange(30))) for _ in range(300)]
    together = posts.extract(texts)
    alone = kpe_spark.load("posts")
    assert [alone.extract([text])[0] for text in reversed(texts)] == together[::-1]
    for text, found in zip(texts, together, strict=True):
        assert len({it.key for it in found}) == len(found)
        for it in found:
            written = text[it.start : it.end]
            assert written.replace(" ", "").replace("#", "") == it.phrase.replace(" ", "")


def test_a_run_is_hashed_by_its_letters():
    runs = find_runs(analysed(["sea wall", "#SeaWall", "SEA-WALL", "wall sea"]))
    starts, ends, offsets = runs.spans
    longest = [
        first + (ends - starts)[first:last].argmax()
        for first, last in zip(offsets, offsets[1:], strict=False)
    ]
    assert np.unique(runs.hashes[longest], return_counts=True)[1].tolist() in ([1, 3], [3, 1])
    assert runs.hashes[longest[0]] != runs.hashes[longest[3]]


def test_the_counts_table_is_a_dict_that_keeps_its_first_entries():
    chance = np.random.default_rng(0)
    hashes = chance.integers(0, 2**64, 50_000, np.uint64)
    hashes[:20] -= hashes[:20] % BUCKETS
    codes = chance.integers(1, MOST_CODES, 25_000)
    expected = np.append(codes, np.zeros(25_000))
    expected[BUCKET_SIZE:20] = 0
    assert (find_codes(fill_slots(hashes[:25_000], codes), hashes) == expected).all()


@pytest.mark.parametrize("size", [0, 1, 6])
def test_a_layer_is_a_matrix_product(size):
    chance = np.random.default_rng(size)
    table, weight = (
        chance.integers(-999, 999, (9, 6), np.int16),
        chance.integers(-999, 999, (12, 64)),
    )
    rows, bias = chance.integers(0, 9, (size, 2), np.int32), chance.integers(-9999, 9999, 64)
    outputs = np.empty((size, 64), np.int16)
    apply(Layer.of(weight, bias, 8, (-100, 3000)), table, rows, outputs)
    expected = (table[rows].reshape(size, 12) @ weight + bias >> 8).clip(-100, 3000)
    assert (outputs == expected).all()


def test_the_integer_network_is_the_torch_one(scripts):
    import post_network

    torch.manual_seed(0)
    batch = analysed([POSTS[0], POSTS[3], "snow"])
    runs, size = find_runs(batch), len(batch.table)
    spellings, rows = np.unique(network.caseless_attributes(batch.words)[:, 0], return_inverse=True)
    none = torch.zeros(size, dtype=torch.long)
    vocabulary = post_network.Vocabulary(torch.randn(size, 9), none, none[:, None])
    plain = post_network.Network(vocabulary, torch.randn(MOST_CODES, 5)).eval()
    plain.uses.weight.data *= 20
    for layer in (plain.near, plain.far):
        layer.weight.data *= 3
    codes = torch.randint(MOST_CODES, (len(runs.hashes),))
    words, tokens = torch.tensor(rows[batch.ids]), torch.zeros(len(batch.ids), dtype=torch.long)
    starts, ends = (torch.tensor(it).long() for it in runs.spans[:2])
    rows = network.circumstances(
        network.uses(batch), batch.documents, runs.tails, runs.spans, codes.numpy()
    )
    uses = torch.tensor(rows).long()
    inputs = post_network.Batch(
        batch.documents, words, uses, tokens, tokens, None, starts, ends - 1, codes
    )
    known = len(spellings)
    arrays = plain.arrays(torch.arange(known), none[:known], torch.arange(MOST_CODES))
    found = network.Network(arrays | {"attributes": spellings}).logits(batch, runs, codes.numpy())
    expected = plain(inputs).detach().numpy()
    assert np.abs(found / network.LOGIT_ONE - expected).mean() < 0.05 * expected.std()


def test_a_posts_features_do_not_count_its_own_fold(scripts):
    from post_corpus import analyse, letter_hashes
    from post_counts import RunCounts

    raw = analyse(["the #SeaWall holds", "a #seawall fell", "what a sea wall! #SeaWall"])
    folds, nothing = np.array([0, 0, 1]), np.zeros(len(raw.hashes), bool)
    counts, wall = (
        RunCounts(raw, [nothing, nothing], raw, (folds, folds)),
        letter_hashes(["sea wall"]),
    )
    found = [counts.of(wall, fold) for fold in (None, np.array([0]), np.array([1]))]
    assert [(it.inner_hashtag[0], it.closing_hashtag[0]) for it in found] == [
        (2, 1),
        (0, 1),
        (2, 0),
    ]


def test_a_model_whose_arrays_do_not_fit_is_refused(tmp_path):
    info, arrays = Model.read(BUNDLED / "posts")
    Model(info, arrays | {"counts": arrays["counts"][:100]}).write(tmp_path)
    with pytest.raises(kpe_spark.KpeError, match="weights.safetensors.*counts has the shape"):
        kpe_spark.load(tmp_path)


def test_the_bundled_model_is_accurate(posts, shared_data, scripts):
    from corpora import read_records

    dev = read_records(shared_data / "posts" / "general-twitter" / "dev.*")
    scored = evaluate(posts.extract(dev), [record["keywords"] for record in dev], cuts=[1])
    assert scored.score(1).f1 > 0.81
