import math
import random
from collections import Counter
from itertools import combinations

import networkx as nx
import pytest

import kpe_spark
from kpe_spark.idf.table import bundled_table

NOUNS = (
    "river bridge harbour village forest orchard railway museum library hospital airport".split()
)


def sentences_of_nouns(seed):
    chance = random.Random(seed)
    lengths = [chance.randint(1, 7) for _ in range(chance.randint(1, 12))]
    return [chance.choices(NOUNS, k=length) for length in lengths]


def written(sentences):
    return " ".join(f"The {' and the '.join(nouns)}." for nouns in sentences)


def graph_of(sentences, window):
    graph = nx.MultiGraph()
    for nouns in sentences:
        graph.add_nodes_from(nouns)
        for (i, one), (j, other) in combinations(enumerate(nouns), 2):
            if j - i < window and one != other:
                graph.add_edge(one, other)
    return graph


def shares(method, text, **options):
    extractor = kpe_spark.load(method, phrase_score="mean", **options)
    scores = {found.key: found.score for found in extractor.extract([text], top=99)[0]}
    return {key: score / sum(scores.values()) for key, score in scores.items()}


@pytest.mark.parametrize("seed", range(12))
def test_textrank_is_networkx_pagerank(seed):
    sentences, window = sentences_of_nouns(seed), 2 + seed % 3
    expected = nx.pagerank(graph_of(sentences, window), 0.85, tol=1e-12, max_iter=999)
    assert shares("textrank", written(sentences), window=window) == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize("seed", range(6))
def test_positionrank_is_personalised_pagerank(seed):
    sentences = sentences_of_nouns(seed)
    text, restarts = written(sentences), Counter()
    for position, token in enumerate(text.replace(".", " .").split(), 1):
        restarts[token] += 1 / position
    graph = graph_of(sentences, 2)
    expected = nx.pagerank(graph, 0.85, {n: restarts[n] for n in graph}, tol=1e-12, max_iter=999)
    assert shares("positionrank", text) == pytest.approx(expected, abs=1e-6)


def test_tfidf_follows_the_formula(idf_table):
    table = idf_table({"river": 40, "bridge": 3, "stone": 9, "stone bridge": 1}, documents=99)
    text = "The river, the rivers and the river. A stone bridge. The harbour."
    found = kpe_spark.load("tfidf", idf=table).extract([text])[0]
    assert {keyphrase.key: keyphrase.score for keyphrase in found} == pytest.approx(
        {
            "river": 3 / 3 * math.log2(100 / 41),
            "harbour": 1 / 3 * math.log2(100 / 1),
            "stone bridge": 2 * 1 / 3 * math.log2(100 / 2),
        },
        abs=1e-6,
    )
    as_the_paper = kpe_spark.load("tfidf", idf=table, phrase_score="mean").extract([text])[0]
    mean = (math.log2(100 / 10) + math.log2(100 / 4)) / 3 / 2
    assert {it.key: it.score for it in as_the_paper}["stone bridge"] == pytest.approx(mean)


def test_the_bundled_table_prefers_rare_words():
    found = kpe_spark.load("tfidf").extract(["The time, the people and the aqueduct."])[0]
    assert found[0].phrase == "aqueduct"
    assert bundled_table().info.documents > 100_000


def phrases(document, **options):
    return [it.phrase for it in kpe_spark.load("textrank", **options).extract([document], 99)[0]]


def test_ties_break_by_position():
    assert phrases("The museum. The river. The airport.") == ["museum", "river", "airport"]


def test_near_duplicates_are_dropped():
    text = "The COVID-19, the Covid19. #ObamaCare is #obamacare. A wind farm, and a farm."
    assert sorted(phrases(text)) == ["COVID-19", "Obama Care", "wind farm"]
    assert len(phrases(text, near_duplicates=True)) == 6


def test_a_part_that_stands_alone_twice_is_kept():
    assert sorted(phrases("A wind farm. The farm is big. The farm is old.")) == [
        "farm",
        "wind farm",
    ]


def test_sub_spans_and_phrase_fields():
    paper = {"title": "The old stone bridge", "references": ["A river harbour"]}
    found = phrases(paper, sub_spans=2, phrase_fields="title", near_duplicates=True)
    expected = {"old stone bridge", "old stone", "stone bridge", "stone", "bridge"}
    assert set(found) == expected | {"river", "harbour"}
