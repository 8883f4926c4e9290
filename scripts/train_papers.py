"""Train the bundled papers model.

python scripts/train_papers.py DATA [--without pmc] [--hide FEATURE...] [--output FOLDER]
"""

import argparse
import random
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from corpora import read_papers
from descent import minimise
from paper_counts import Gold, KeywordCounts, Paper, analyse
from word_vectors import word_vectors

from kpe_spark.model import Model, ModelInfo
from kpe_spark.models import BUNDLED
from kpe_spark.rankers.papers.features import FEATURES, describe_candidates
from kpe_spark.rankers.papers.network import logarithms
from kpe_spark.rankers.papers.ranker import FirstStage
from kpe_spark.rankers.papers.shortlist import VECTOR
from kpe_spark.rankers.papers.statistics import Statistics
from kpe_spark.text.analysis import Analysis

# How often an epoch shows each of a source's papers. Only the small sets have references.
SOURCES = {"acm-cr": 1, "krapivin": 3, "pmc": 4, "semeval2010": 4}
LIFE_SCIENCES = "pmc"
FOLDS = 10
FIELDS = ("text", "title", "abstract", "references", "cited_by", "sections")
NEGATIVES_KEPT = 0.2
VECTOR_NOISE = 0.5


class View(NamedTuple):
    """A paper as a user might bring it. If `foreign`, the counts know nothing of its field."""

    paper: int
    record: Paper
    foreign: bool
    repeats: int


class Examples(NamedTuple):
    inputs: np.ndarray
    labels: np.ndarray
    repeats: np.ndarray


def is_held_out(paper: Paper) -> bool:
    """ACM-CR has no dev split, so one paper in 32 serves as one."""
    return paper["source"] == "acm-cr" and title_hash(paper) // FOLDS % 32 == 0


def title_hash(paper: Paper) -> int:
    return zlib.crc32("".join(filter(str.isalnum, paper["title"].lower())).encode())


def views(papers: list[Paper]) -> Iterator[View]:
    chance = random.Random(0)
    for i, paper in enumerate(papers):
        repeats = SOURCES[paper["source"]]
        short = {"title": paper["title"], "abstract": paper.get("abstract") or ""}
        whole = short | {"references": paper.get("references")}
        untitled = chance.choice([{"text": "\n".join(short.values())}, {"text": short["abstract"]}])
        if repeats == 1:
            yield View(i, untitled if chance.random() < 0.1 else short, chance.random() < 0.03, 1)
            continue
        yield View(i, whole, False, repeats)
        yield View(i, whole, True, 1)
        yield View(i, short, chance.random() < 0.3, 1)
        yield View(i, chance.choice([untitled, whole | {"title": None}]), chance.random() < 0.3, 1)
        if paper.get("cited_by"):
            yield View(i, whole | {"cited_by": paper["cited_by"]}, False, 1)
        if paper.get("sections") and chance.random() < 0.25:
            yield View(i, whole | {"sections": paper["sections"]}, False, 1)


class Training:
    """A paper's features come from counts that leave out its fold, and with it any copy of it."""

    def __init__(self, papers: list[Paper]) -> None:
        self.gold = Gold(papers)
        science = np.array([paper["source"] == LIFE_SCIENCES for paper in papers])
        groups = np.array([title_hash(paper) % FOLDS for paper in papers]) + FOLDS * science
        self.counts = KeywordCounts(papers, self.gold, groups.astype(np.uint8))
        self._lots: dict[tuple[bool, int], list[View]] = {}
        for view in views(papers):
            lot = science[view.paper] if view.foreign else groups[view.paper] % FOLDS
            self._lots.setdefault((view.foreign, int(lot)), []).append(view)

    def lots(self) -> Iterator[tuple[dict[str, np.ndarray], list[View]]]:
        sciences, folds = np.divmod(np.arange(2 * FOLDS), FOLDS)
        for (foreign, lot), lot_views in sorted(self._lots.items()):
            yield self.counts.arrays((sciences if foreign else folds) != lot), lot_views

    def label(self, lot: list[View], rows: np.ndarray, offsets: np.ndarray, hashes: np.ndarray):
        """Each candidate's label, and how often an epoch shows it."""
        papers, repeats = np.array([(lot[row].paper, lot[row].repeats) for row in rows]).T
        sizes = np.diff(offsets)
        return self.gold.has(hashes, papers.repeat(sizes)), repeats.repeat(sizes)

    def first_examples(self) -> Iterator[Examples]:
        chance = np.random.default_rng(0)
        for arrays, lot in self.lots():
            statistics = Statistics.of(arrays)
            for batch, rows in _batches(lot):
                found, _ = describe_candidates(batch, statistics)
                labels, repeats = self.label(lot, rows, found.spans.offsets, found.hashes)
                kept = labels | (chance.random(len(labels)) < NEGATIVES_KEPT)
                inputs = logarithms(found.features[kept]).astype(np.float16)
                yield Examples(inputs, labels[kept], repeats[kept])

    def second_examples(self, trained: dict[str, np.ndarray]) -> Iterator[Examples]:
        for arrays, lot in self.lots():
            stage = FirstStage(arrays | trained)
            for batch, rows in _batches(lot):
                found, _, best, inputs = stage.look(batch)
                labelled = self.label(lot, rows, best.offsets, found.hashes[best.chosen])
                yield Examples(inputs.astype(np.float16), *labelled)


def _batches(lot: list[View]) -> Iterator[tuple[Analysis, np.ndarray]]:
    return analyse([view.record for view in lot], FIELDS)


def gathered(examples: Iterator[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*examples, strict=True)))


def fit(
    name: str, examples: Examples, hidden: list[str], widths: list[int], epochs: int, vectors: int
) -> dict[str, np.ndarray]:
    """A network's arrays. The last `vectors` inputs get noise, lest it learn topics by heart."""
    torch.manual_seed(0)
    inputs, labels, repeats = map(torch.from_numpy, examples)
    sample = inputs[torch.randperm(len(inputs))[:200_000]].float()
    mean, spread = sample.mean(0), sample.std(0).clamp(min=0.05)
    spread[[FEATURES.names.index(feature) for feature in hidden]] = torch.inf
    sizes = [inputs.shape[1], *widths, 1]
    layers = torch.nn.ModuleList(map(torch.nn.Linear, sizes, sizes[1:]))
    shown = torch.arange(len(inputs)).repeat_interleave(repeats)
    batches = [b for _ in range(epochs) for b in shown[torch.randperm(len(shown))].split(1024)]
    noise = torch.randn(1 << 16, vectors) * VECTOR_NOISE

    def loss_of(step: int) -> torch.Tensor:
        batch = batches[step]
        values = (inputs[batch].float() - mean) / spread
        values[:, values.shape[1] - vectors :] += noise[step * 61 % 64_000 :][: len(batch)]
        with torch.autocast("cpu", torch.bfloat16):
            for layer in layers[:-1]:
                values = layer(values).relu()
        logits = layers[-1](values.float())[:, 0]
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, labels[batch].float())

    minimise(layers, loss_of, range(len(batches)), rate=4e-3, weight_decay=0.3)
    with torch.no_grad():
        layers[0].weight /= spread
        layers[0].bias -= layers[0].weight @ mean
    return {
        f"{name}.{i}.{part}": getattr(layer, part).detach().t().contiguous().numpy()
        for i, layer in enumerate(layers)
        for part in ("weight", "bias")
    }


def train(papers: list[Paper], hidden: list[str]) -> Model:
    training = Training(papers)
    print("word vectors", flush=True)
    arrays = word_vectors(papers)
    print("first stage", flush=True)
    arrays |= fit("first", gathered(training.first_examples()), hidden, [64], 2, 0)
    arrays["first.1.bias"] += np.log(NEGATIVES_KEPT)
    print("second stage", flush=True)
    arrays |= fit(
        "second", gathered(training.second_examples(arrays)), hidden, [128, 64], 5, 2 * VECTOR
    )
    counts = training.counts.arrays(np.ones(2 * FOLDS, bool))
    return Model(ModelInfo(method="papers"), arrays | counts)


def training_papers(data: Path, without: list[str]) -> list[Paper]:
    papers = [
        paper | {"source": source, "stemmed": source == "semeval2010"}
        for source in SOURCES
        if source not in without
        for paper in read_papers(data, source, "train")
    ]
    return [paper for paper in papers if paper.get("keywords") and not is_held_out(paper)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", action="append", default=[], choices=SOURCES)
    parser.add_argument("--hide", nargs="+", default=[], choices=FEATURES.names, metavar="FEATURE")
    parser.add_argument("--output", type=Path, default=BUNDLED / "papers")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    train(training_papers(arguments.data, arguments.without), arguments.hide).write(
        arguments.output
    )


if __name__ == "__main__":
    main()
