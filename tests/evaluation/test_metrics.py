import gzip
import json
import random

import numpy as np
import pytest
from nltk.stem.porter import PorterStemmer
from scipy.stats import bootstrap

from kpe_spark import Keyphrase, KpeError
from kpe_spark.evaluation import (
    CUTS,
    Gold,
    coverage,
    evaluate,
    f1_by_document,
    paired_t_test,
    phrase_lengths,
)

WORDS = "seal Seals tide tides ferry ferries database databases decision harbour".split()


def corpus(seed, size=60):
    chance = random.Random(seed)

    def phrases(most):
        count = chance.randint(0, most)
        return [" ".join(chance.choices(WORDS, k=chance.randint(1, 2))) for _ in range(count)]

    return [phrases(14) for _ in range(size)], [phrases(5) for _ in range(size)]


def plain_stems(phrases):
    stem = PorterStemmer().stem
    return list(dict.fromkeys(" ".join(map(stem, it.lower().split())) for it in phrases))


def plain_counts(predictions, gold, k):
    tops = [plain_stems(it)[:k] for it in predictions]
    pairs = zip(tops, map(plain_stems, gold), strict=True)
    return np.array([(len({*top} & {*it}), len(top), len(it)) for top, it in pairs if it])


def plain_scores(correct, predicted, gold):
    precision, recall = correct / predicted if predicted else 0, correct / gold
    return precision, recall, 2 * precision * recall / (precision + recall) if correct else 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("k", CUTS)
def test_scores_equal_the_textbook_ones(seed, k):
    predictions, gold = corpus(seed)
    counts = plain_counts(predictions, gold, k)
    each = np.array([plain_scores(*row) for row in counts])
    for given in (gold, map(plain_stems, gold)):
        evaluation = evaluate(predictions, given)
        assert evaluation.score(k)[3:6] == pytest.approx(plain_scores(*counts.sum(axis=0)))
        assert evaluation.score(k, "macro")[3:6] == pytest.approx(each.mean(axis=0))
    assert f1_by_document(predictions, gold, k) == pytest.approx(each[:, 2])


def test_intervals_agree_with_resampling_the_documents():
    predictions, gold = corpus(7, size=300)
    score = evaluate(predictions, gold).score(5)
    expected = bootstrap(
        plain_counts(predictions, gold, 5).T,
        lambda c, p, g, axis: 2 * c.sum(axis) / (p.sum(axis) + g.sum(axis)),
        paired=True,
        method="percentile",
        random_state=1,
    ).confidence_interval
    assert (score.f1_low, score.f1_high) == pytest.approx(expected, abs=0.003)


def test_parts_add_up_to_the_whole():
    predictions, gold = corpus(1)
    parts = evaluate(predictions[25:], gold[25:]) + evaluate(predictions[:25], gold[:25])
    assert parts.scores() == evaluate(predictions, gold).scores()


@pytest.mark.parametrize(
    ("gold", "stemmed", "prediction", "matches"),
    [
        (["databas"], None, "Databases", True),
        (["databas"], True, "Databases", True),
        (["databas"], False, "Databases", False),
        (["databases"], True, "databases", False),
        (["experiment", "tide tracking"], None, "experimental", False),
        (["princip-agent model"], None, "principal–agent models", True),
        (["price of anarchi+anarchi price"], None, "anarchy price", True),
        (["kleinberg' algorithm"], None, "Kleinberg’s algorithms", True),
        (["Workﬂows."], None, "workflow", True),
        (["C++"], None, "C", False),
        (["multi-agent"], None, "multi agent", False),
    ],
)
def test_matching(gold, stemmed, prediction, matches):
    assert (prediction in Gold(gold, stemmed)) == matches


def test_a_gold_phrase_is_found_once():
    gold = ["price of anarchi+anarchi price"]
    score = evaluate([["anarchy price", "anarchy prices", "price of anarchy"]], [gold]).score(None)
    assert (score.correct, score.predicted, score.gold) == (1, 2, 1)


def test_present_gold_stands_whole_in_one_text():
    record = {"title": "Harbour seals. Tides", "references": ["Sea", "Glass ferries"]}
    gold = ["harbour seal", "ferry", "seal tide", "sea glass", "harb"]
    found = Keyphrase("Harbour seals", "harbour seal", 1.0, "title", None, 0, 13)
    evaluation = evaluate([[found], ["kelp"]], [gold, ["kelp"]], [record, "Nothing of the kind"])
    assert evaluation.score(5, scope="present")[-4:] == (1, 1, 1, 2)
    assert evaluation.score(5)[-4:] == (2, 2, 2, 6)


def test_coverage_and_lengths():
    record = {
        "title": "Seals",
        "sections": [{"heading": "Introduction", "text": "Tides turn. Old sea glass."}],
        "references": ["Seals and ferries"],
        "keywords": ["seal", "ferry", "old sea glass", "the price of a ticket"],
    }
    fields = ["title", "introduction", "first_sentences", "references", "TAI"]
    assert list(coverage([record], fields).values()) == [0.25, 0.25, 0, 0.5, 0.5]
    assert phrase_lengths([record["keywords"], None]) == {1: 2, 2: 0, 3: 1, 4: 1}


def test_coverage_of_semeval_is_the_published_one(shared_data):
    with gzip.open(shared_data / "papers/semeval2010/test.jsonl.gz") as lines:
        shares = coverage(
            map(json.loads, lines), ["title", "abstract", "introduction", "references"]
        )
    assert [round(100 * it, 2) for it in shares.values()] == [30.29, 52.00, 69.71, 49.14]


# Table 7 of Zhang, Zhao, Zhao and Zhang (2022): F1 without and with reference titles, and p.
@pytest.mark.parametrize(
    ("without", "with_titles", "p"),
    [
        (
            "8.15 10.12 10.57 9.47 8.78 9.16 7.83 7.63 21.32 19.28 18.00 14.84 17.28 18.06",
            "10.03 10.12 10.18 10.38 7.52 10.12 11.35 9.77 21.94 24.58 21.92 18.32 22.88 17.57",
            0.004,
        ),
        (
            "10.18 11.42 12.09 11.62 9.28 10.19 10.38 10.54 16.82 18.59 19.08 17.95 18.45 19.42",
            "11.71 12.95 12.94 12.98 10.18 10.99 10.93 10.81 18.91 22.41 22.34 21.05 20.99 19.44",
            0.000,
        ),
        (
            "8.03 9.12 9.26 9.38 8.78 9.61 9.72 9.94 14.52 14.72 14.53 13.69 23.84 19.74",
            "9.02 10.21 10.42 10.17 10.82 11.55 12.16 11.63 15.08 16.75 16.63 15.99 24.78 19.37",
            0.000,
        ),
    ],
)
def test_the_published_t_tests(without, with_titles, p):
    test = paired_t_test(*([float(it) for it in row.split()] for row in (without, with_titles)))
    assert round(test.p_one_sided, 3) == p
    assert test.p == pytest.approx(2 * test.p_one_sided)
    assert test.difference > 0


def test_equal_columns_do_not_differ():
    assert paired_t_test([0.1, 0.2], [0.1, 0.2]).p == 1


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: evaluate([["a"]], [["a"], ["b"]]), "one entry a document"),
        (lambda: evaluate([["a"]], [["a"]], []), "one entry a document"),
        (lambda: evaluate(["a"], [["a"]]), "must be a list"),
        (lambda: evaluate([["a"]], ["a"]), "must be a list"),
        (lambda: evaluate([["a"]], [["a"]]).score(4), "among the cuts"),
        (lambda: paired_t_test([1, 2], [1]), "one length"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(KpeError, match=message):
        mistake()
