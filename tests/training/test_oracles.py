"""Each trained method against an implementation that shares little or none of its code."""

import math

import numpy as np
import pyarrow as pa
import pycrfsuite
import pytest
import torch
from sklearn.tree import DecisionTreeClassifier

from kpe_spark.extractor import Extractor
from kpe_spark.idf.table import bundled_table
from kpe_spark.options import Options
from kpe_spark.rankers.discretise import cut_points
from kpe_spark.rankers.ranking import Setup
from kpe_spark.taggers import inference
from kpe_spark.taggers.bilstm_crf import BiLstmCrf
from kpe_spark.taggers.chain import best_path, lattice_of
from kpe_spark.taggers.crf import Crf
from kpe_spark.taggers.features import FEATURES, Context
from kpe_spark.taggers.tags import FIVE_TAGS, right_tags, sentences_of
from kpe_spark.text.parts_of_speech import TAGS
from kpe_spark.training.gold import find_keywords

ODD = {
    "title": "Über São Paulo's 3 harbours 🌧",
    "abstract": f"Yes. {'x' * 50} " + "urban river and " * 100,
    "references": [],
}


def setup_of(model):
    return Setup(Options(), model.idf, model.info.settings, model.arrays)


def gold_of(batch, records):
    return find_keywords(batch, pa.array([record["keywords"] for record in records]))


def test_cuts_are_where_a_tree_puts_them_and_noise_gets_none():
    chance = np.random.default_rng(0)
    values = chance.integers(0, 100, 3000).astype(float)
    labels = chance.random(3000) < np.select([values < 30, values < 70], [0.02, 0.5], 0.95)
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=3).fit(
        values[:, None], labels
    )
    expected = sorted(tree.tree_.threshold[tree.tree_.feature >= 0])
    assert cut_points(values, labels).tolist() == expected == [29.5, 69.5]
    assert len(cut_points(values, chance.permutation(labels))) == 0
    assert len(cut_points(np.ones(9), labels[:9])) == 0


@pytest.mark.parametrize("min_count", [1, 2])
def test_naive_bayes_is_scikit_learns(trained, analysed, plain, papers, unseen, min_count):
    """The plain one leaves each training document out of its own IDF."""
    model, batch = trained("naive-bayes", min_count=min_count), analysed(papers)
    cuts = [model.arrays[f"{name}.cuts"] for name in ("tfidf", "first")]
    gold = plain.phrases_of(batch, gold_of(batch, papers))
    oracle = plain.NaiveBayes(plain.tokens_of(batch), gold, cuts, min_count)
    found = Extractor(model, Options(sub_spans=3, near_duplicates=True)).extract(unseen, 99)
    assert all(map(len, cuts))
    for ours, theirs in zip(found, oracle.score(plain.tokens_of(analysed(unseen))), strict=True):
        # Only our prior is smoothed.
        assert {tuple(it.key.split()): it.score for it in ours} == pytest.approx(theirs, abs=0.01)


def test_naive_bayes_drops_the_parts_of_a_phrase_that_scores_as_much(trained, unseen):
    every, kept = (
        Extractor(trained("naive-bayes"), Options(sub_spans=3, near_duplicates=it)).extract(
            unseen, 99
        )
        for it in (True, False)
    )
    assert sum(map(len, kept)) < sum(map(len, every))
    for found, ours in zip(every, kept, strict=True):
        assert ours == [
            part
            for part in found
            if not any(
                part != it and part.score <= it.score and f" {part.key} " in f" {it.key} "
                for it in found
            )
        ]


def test_the_features_of_a_small_paper(analysed):
    paper = {
        "title": "Rivers",
        "abstract": "The river floods.",
        "references": ["Floods of a river"],
    }
    context = Context(analysed([{**paper, "title": "Floods"}, paper]), Options(), bundled_table())
    values = {name: feature.values(context)[9:] for name, feature in FEATURES.items()}
    assert [TAGS[tag] for tag in values["F1"][1:3]] == ["DET", "NOUN"]
    assert values["F2"] * 10 == pytest.approx([5, 3, 5, 5, 1, 5, 2, 1, 5])
    assert values["F3"] * 9 == pytest.approx([0, 1, 0, 3, 4, 3, 6, 7, 0])
    assert 2 ** (4 * values["F4"]) - 1 == pytest.approx([3, 1, 3, 2, 1, 2, 1, 1, 3])
    assert 2 ** (4 * values["F5"]) - 1 == pytest.approx([1, 0, 1, 1, 0, 1, 1, 1, 1])
    assert values["F6"].tolist() == [1, 0, 1, 0, 0, 0, 0, 0, 1]
    assert values["F7"].tolist() == [1, 0, 1, 1, 0, 1, 1, 1, 1]
    for name, method in {"F8": "tfidf", "F9": "textrank"}.items():
        found = Extractor(method, Options(phrase_score="mean")).extract([paper])[0]
        river = next(it.score for it in found if it.key == "river")
        assert values[name][:2] == pytest.approx([math.log2(1 + river) / 2, 0], abs=1e-5)


def crfsuite_items(plain, batch):
    """The CRF's attributes with F6 alone, as strings."""
    keys, in_title = [], []
    for tokens in plain.tokens_of(batch):
        title = {token.key for token in tokens if token.field == "title"}
        keys += [token.key for token in tokens]
        in_title += [token.key in title for token in tokens]
    for start, length in zip(*sentences_of(batch, 256, None), strict=True):
        words, flags = (
            [None, None, *it[start : start + length], None, None] for it in (keys, in_title)
        )
        yield [
            ["always"]
            + [f"word {at} {words[i + at]}" for at in range(-2, 3)]
            + [f"words {at} {words[i + at : i + at + 2]}" for at in (-1, 0)]
            + [
                f"title {at, size} {flags[i + at :][:size]}"
                for at, size in [(0, 1), (-1, 2), (0, 2)]
            ]
            for i in range(2, length + 2)
        ]


def test_the_crf_is_crfsuites(trained, analysed, plain, papers, unseen, tmp_path):
    batch = analysed(papers)
    tags = map(str, right_tags(gold_of(batch, papers), len(batch.ids), FIVE_TAGS))
    parameters = {"c2": 0.5, "max_iterations": 25, "feature.possible_transitions": True}
    trainer, tagger = pycrfsuite.Trainer("lbfgs", parameters, False), pycrfsuite.Tagger()
    for items in crfsuite_items(plain, batch):
        trainer.append(items, [next(tags) for _ in items])
    trainer.train(str(tmp_path / "model"))
    tagger.open(str(tmp_path / "model"))

    batch, expected_tags, marginals = analysed([*unseen, ODD]), [], []
    for items in crfsuite_items(plain, batch):
        expected_tags += plain.crfsuite_tags(tagger, [items])
        marginals += [[tagger.marginal(tag, i) for tag in "01234"] for i in range(len(items))]
    chain = Crf(setup_of(trained("crf", features="F6", min_count=1))).chain(batch)
    lattice = lattice_of(chain)
    assert set(expected_tags) == set(range(5))
    assert best_path(chain).tolist() == expected_tags
    assert lattice.forward * lattice.backward == pytest.approx(np.array(marginals), abs=1e-4)


@pytest.mark.parametrize("changes", [{}, {"features": [], "epochs": 2}])
def test_the_bilstm_crf_is_padded_torch(trained, analysed, plain, unseen, monkeypatch, changes):
    monkeypatch.setattr(inference, "_GROUP_TOKENS", 300)
    monkeypatch.setattr(inference, "_GROUP_WORDS", 20)
    setup, batch = setup_of(trained("bilstm-crf", **changes)), analysed([*unseen, ODD])
    tagger, oracle = BiLstmCrf(setup), plain.PaddedBiLstmCrf(setup.arrays)
    sentences = plain.sentences_for_torch(batch, tagger)
    padded = oracle.emissions(sentences)
    expected = torch.cat([padded[: len(it.rows), i] for i, it in enumerate(sentences)]).numpy()
    chain = tagger.chain(batch)
    assert chain.emissions == pytest.approx(expected, abs=1e-4)
    assert best_path(chain).tolist() == oracle.tags(sentences)

    # The path that training takes
    features, lengths = torch.cat([it.features for it in sentences]), chain.sentences.lengths
    states = tagger.network.encoder(tagger.spell(batch.words), batch.ids, features, lengths)
    emissions = tagger.network.emissions(states, features, lengths)
    assert emissions.numpy() == pytest.approx(expected, abs=1e-4)
