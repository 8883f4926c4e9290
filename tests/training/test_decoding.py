import itertools
import re
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest
import torch

from kpe_spark.columnar import strings
from kpe_spark.taggers.chain import Chain, best_path, lattice_of
from kpe_spark.taggers.crf_loss import crf_loss
from kpe_spark.taggers.decoding import decode
from kpe_spark.taggers.tags import BIO, FIVE_TAGS, Sentences, right_tags, sentences_of
from kpe_spark.text.spans import spell, spelling_of
from kpe_spark.training.gold import find_keywords


def path_scores(emissions, transitions):
    """Every path, by brute force."""
    paths = list(itertools.product(range(len(transitions)), repeat=len(emissions)))
    return paths, [
        sum(emissions[token, tag] for token, tag in enumerate(path))
        + sum(transitions[move] for move in itertools.pairwise(path))
        for path in paths
    ]


def spelt(batch, spans):
    return strings.to_list(spell(spelling_of(batch), spans, False))


def decoded(batch, emissions, transitions, scheme, at_least):
    chain = Chain(emissions, transitions, sentences_of(batch, 256, None))
    phrases, scores = decode(batch, chain, scheme, at_least)
    found = zip(spelt(batch, phrases.spans), scores, strict=True)
    return {phrase: score for phrase, score in found if score > -np.inf}


@pytest.mark.parametrize("seed", range(8))
def test_the_chain_agrees_with_trying_every_path(seed):
    chance = np.random.default_rng(seed)
    size, lengths = (3, 5)[seed % 2], chance.integers(1, 5, 3)
    emissions = chance.normal(0, 10 ** (seed % 3), (lengths.sum(), size))
    chain = Chain(emissions, chance.normal(size=(size, size)), Sentences.end_to_end(lengths))
    best, total = [], 0
    for part in np.split(emissions, lengths.cumsum()[:-1]):
        paths, scores = path_scores(part, chain.transitions)
        best += paths[np.argmax(scores)]
        total += np.logaddexp.reduce(scores)
    assert best_path(chain).tolist() == best
    assert lattice_of(chain).log_total == pytest.approx(total)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("scheme", "letters", "phrase"), [(BIO, "OBI", "BI*(?!I)"), (FIVE_TAGS, "NSBME", "S|BM*E")]
)
def test_a_score_is_the_probability_of_its_span(analysed, scheme, letters, phrase, seed):
    words, chance = "river bridge harbour village".split(), np.random.default_rng(seed)
    emissions, transitions = (chance.normal(size=(n, scheme.size)) for n in (4, scheme.size))
    paths, scores = path_scores(emissions, transitions)
    expected = defaultdict(float)
    for path, share in zip(paths, np.exp(scores - np.logaddexp.reduce(scores)), strict=True):
        for span in re.finditer(phrase, "".join(letters[tag] for tag in path)):
            expected[" ".join(words[span.start() : span.end()])] += share
    found = decoded(analysed([{"text": " ".join(words)}]), emissions, transitions, scheme, 9)
    assert len(found) == 4
    assert found == pytest.approx({phrase: expected[phrase] for phrase in found})


def test_guesses_only_fill_up_to_at_least(analysed):
    batch = analysed([{"text": "stone bridge and harbour or village"}])
    emissions = np.array([[0, 5, 0], [0, 0, 5], [5, 0, 0], [5, 2, 0], [5, 0, 0], [5, 4, 0.0]])
    found = [list(decoded(batch, emissions, np.zeros((3, 3)), BIO, n)) for n in range(4)]
    assert found[0] == found[1] == ["stone bridge"]
    assert found[2:] == [["stone bridge", "village"], ["stone bridge", "harbour", "village"]]


def test_stop_words_signs_and_links_are_no_phrase_whatever_their_tags(analysed):
    batch = analysed([{"text": "the , 42 https://example.org @noor harbour"}])
    emissions = np.tile([0, 9, 0.0], (6, 1))
    assert list(decoded(batch, emissions, np.zeros((3, 3)), BIO, 5)) == ["harbour"]


@pytest.mark.parametrize("trusting", [False, True])
def test_a_number_with_no_key_of_its_own_is_in_no_phrase(analysed, trusting):
    batch = analysed([{"text": text} for text in ("12:30 ferry", "2031 ferry", "#Ferry_12345")])
    emissions = 9.0 * np.eye(5)[[2, 4] * 3]
    chain = Chain(emissions, np.zeros((5, 5)), sentences_of(batch, 256, None))
    phrases, scores = decode(batch, chain, FIVE_TAGS, 1, trusting)
    keys = np.array(strings.to_list(spell(spelling_of(batch), phrases.spans, True)))
    assert keys[scores > -np.inf].tolist() == ["ferry", "2031 ferry", "ferry 12345"]


def test_a_trusted_path_may_have_stop_words_but_no_broken_span_or_two_sentences(analysed):
    batch = analysed([{"text": "thanks all seal harbour. Bridge"}])
    emissions = 9.0 * np.eye(5)[[2, 4, 2, 2, 3, 4]]
    chain = Chain(emissions, np.zeros((5, 5)), Sentences.end_to_end(np.array([6])))
    for trusting, expected in {True: ["thanks all"], False: []}.items():
        assert spelt(batch, decode(batch, chain, FIVE_TAGS, 0, trusting).phrases.spans) == expected


def test_the_loss_and_its_gradient_are_those_of_autograd():
    torch.manual_seed(0)
    lengths, tags = np.array([3, 1, 4]), np.array([0, 1, 2, 1, 0, 0, 1, 2])
    given = [torch.randn(n, 3, dtype=torch.double, requires_grad=True) for n in (8, 3)]
    expected = 0
    for part, right in zip(given[0].split([3, 1, 4]), np.split(tags, [3, 4]), strict=True):
        paths, scores = path_scores(part, given[1])
        expected += torch.stack(scores).logsumexp(0) - scores[paths.index(tuple(right))]
    loss = crf_loss(*given, lengths, tags)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(it, given) for it in (loss, expected)))


def test_keywords_are_found_by_their_stems_even_if_stemmed_already(analysed):
    texts = ["Agent-based databases. Neural networks help a neural network", "Grid. Computing", ""]
    gold = [["agent-base databas", "Neural Network", "absent", None], ["grid comput"], ["help"]]
    batch = analysed([{"text": text} for text in texts])
    spans = find_keywords(batch, pa.array(gold))
    assert spelt(batch, spans) == ["Agent-based databases", "Neural networks", "neural network"]
    assert spans.offsets.tolist() == [0, 3, 3, 3]


def test_the_longest_of_overlapping_keywords_is_tagged(analysed):
    batch = analysed([{"text": "deep neural network training and network"}])
    gold = find_keywords(batch, pa.array([["network", "neural network training", "deep neural"]]))
    assert right_tags(gold, 6, FIVE_TAGS).tolist() == [0, 2, 3, 4, 0, 1]
    assert right_tags(gold, 6, BIO).tolist() == [0, 1, 2, 2, 0, 1]


def test_a_long_sentence_is_cut_and_none_of_it_is_lost(analysed):
    batch = analysed([{"title": "harbour " * 10, "abstract": "Seals swim. Gulls fly"}])
    assert sentences_of(batch, 4, None).lengths.tolist() == [4, 4, 2, 3, 2]
    assert sentences_of(batch, 4, ("abstract",)).tokens().tolist() == [10, 11, 12, 13, 14]
