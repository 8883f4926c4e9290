import numpy as np
import pytest
import torch

import kpe_spark
from kpe_spark.models import BUNDLED
from kpe_spark.rankers.papers.network import Network

PAPER = {
    "title": "Incremental graph partitioning for distributed databases",
    "abstract": (
        "Related records are placed together to avoid costly work. As the workload drifts, the "
        "placement decays. We present a graph partitioning algorithm that moves few records. "
        "It uses load balancing and simulated annealing, and doubles throughput in our tests."
    ),
}


@pytest.fixture(scope="module")
def papers():
    return kpe_spark.load("papers")


def scores(extractor, paper):
    return {it.key: it.score for it in extractor.extract([paper], top=999)[0]}


def test_a_papers_topics_come_first(papers):
    assert {"graph partitioning", "distributed database"} <= set(list(scores(papers, PAPER))[:4])


def test_references_raise_the_phrases_that_they_hold(papers):
    def citing(topic):
        titles = [f"{start} {topic}" for start in ("On", "A survey of", "Limits of", "Fast")]
        return scores(papers, PAPER | {"references": titles})

    annealing, balancing = citing("simulated annealing"), citing("load balancing")
    assert annealing["simulated annealing"] > balancing["simulated annealing"]
    assert balancing["load balancing"] > annealing["load balancing"]


def test_a_long_form_gains_from_its_acronym(papers):
    text = "We study rivers and {}. Sediment matters. {} is slow. We measure {} in three rivers."
    defined = {"abstract": text.format("bank gravel drift (BGD)", "BGD", "BGD")}
    undefined = {"abstract": text.format("bank gravel drift", "It", "it")}
    key = "bank gravel drift"
    assert scores(papers, defined)[key] > scores(papers, undefined)[key]


def test_the_order_of_the_fields_changes_no_score(papers):
    backwards = kpe_spark.load("papers", fields="abstract,title")
    assert scores(backwards, PAPER)["graph partitioning"] == pytest.approx(
        scores(papers, PAPER)["graph partitioning"], abs=0.02
    )


def test_a_short_text_is_not_padded_with_fragments(papers):
    found = scores(papers, "We use support vector machines, and the tall tower wins.")
    assert "support vector machine" in found
    assert not {"use support vector", "tall", "vector", "tower win"} & set(found)


def test_the_network_is_plain_torch():
    torch.manual_seed(0)
    layers = [torch.nn.Linear(*sizes) for sizes in ((21, 128), (128, 64), (64, 1))]
    arrays = {
        f"net.{i}.{name}": weights.detach().t().contiguous().numpy()
        for i, layer in enumerate(layers)
        for name, weights in layer.named_parameters()
    }
    inputs = torch.randn(50, 21)
    expected = layers[2](layers[1](layers[0](inputs).relu()).relu()).detach().numpy()[:, 0]
    np.testing.assert_allclose(Network(arrays, "net").logits(inputs.numpy()), expected, atol=1e-5)


def test_auto_goes_by_kind_then_by_fields_and_length(papers):
    post, long = "The water main by the old bridge is broken", PAPER["abstract"] * 3
    as_posts = [post, {"text": post, "title": ""}, PAPER | {"kind": "Post"}, None]
    as_papers = [PAPER, long, {"text": post, "kind": "paper"}, PAPER | {"kind": "other"}]
    mixed = [document for pair in zip(as_posts, as_papers, strict=True) for document in pair]
    found = kpe_spark.load().extract(mixed)
    assert found[::2] == kpe_spark.load("posts").extract(as_posts)
    assert found[1::2] == papers.extract(as_papers)


@pytest.mark.parametrize("name", sorted(it.name for it in BUNDLED.glob("[a-z]*")))
def test_each_bundled_model_is_small_and_has_a_card(name):
    assert sum(file.stat().st_size for file in (BUNDLED / name).iterdir()) < 25e6
    assert "## Sources" in (BUNDLED / name / "README.md").read_text("utf-8")
