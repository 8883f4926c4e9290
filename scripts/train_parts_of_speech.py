"""Train the bundled part-of-speech tagger, and print its accuracy.

python scripts/train_parts_of_speech.py DATA [--without ewt]
"""

import argparse
import random
from pathlib import Path

import numpy as np
import torch
from corpora import read_papers, read_raw_posts
from descent import minimise
from safetensors.numpy import save
from teacher import Teacher, split_sentences
from torch.nn.functional import pad
from treebanks import (
    NOUNS,
    READERS,
    Sentence,
    accuracy,
    as_examples,
    join_hyphens,
    loss_over_allowed,
)

from kpe_spark.columnar.hashing import NO_HASH, look_up
from kpe_spark.text import parts_of_speech as pos
from kpe_spark.text.words import STAND_INS

EPOCHS, BATCH = 10, 2048
# The share of each corpus that an epoch sees: CRAFT is large and narrow, ARK small.
SHARES = {"ewt": 1.5, "ark": 2.0, "craft": 0.3, "acm-cr": 0.5, "posts": 0.5}
TEACHER_SHARES = {"ewt": 2.0, "ark": 2.0, "craft": 0.2}
HIDDEN_SCALE, OUTPUT_SCALE = 128, 256


def vary(sentence: Sentence, chance: random.Random) -> Sentence:
    """The sentence as it might be typed: in another case, or cut to a heading or a list item."""
    if chance.random() < 0.75:
        sentence = join_hyphens(sentence)
    if chance.random() < 0.2 and len(sentence) > 1 and sentence[-1].form == ".":
        sentence = sentence[:-1]
    ends = [i + 1 for i, word in enumerate(sentence) if word.tags & NOUNS]
    if chance.random() < 0.15 and ends:
        end = chance.choice(ends)
        start = end - 1
        while start and sentence[start - 1].tags & (NOUNS | {"ADJ", "PARTICIPLE"}):
            start -= 1
        sentence = sentence[start:end]
    recase = chance.choices([None, str.lower, str.upper, _title_case], [76, 11, 4, 9])[0]
    if recase is None:
        return sentence
    return [
        word._replace(
            form=recase(word.form), tags=word.tags | NOUNS if word.tags & NOUNS else word.tags
        )
        for word in sentence
    ]


def _title_case(form: str) -> str:
    small = form in ("a", "an", "and", "by", "for", "in", "of", "on", "the", "to", "with", "n't")
    return form if small else form[0].upper() + form[1:]


class Network(torch.nn.Module):
    def __init__(self, attributes: int) -> None:
        super().__init__()
        self.vectors = torch.nn.EmbeddingBag(attributes + 1, pos.VECTOR, mode="sum", padding_idx=0)
        torch.nn.init.normal_(self.vectors.weight, std=0.02)
        self.projection = torch.nn.Linear(pos.WINDOW * pos.VECTOR, pos.HIDDEN)
        self.output = torch.nn.Linear(pos.HIDDEN, len(pos.TAGS))

    def forward(self, attributes: torch.Tensor, windows: torch.Tensor) -> torch.Tensor:
        vectors = torch.nn.functional.embedding(windows, self.vectors(attributes)).flatten(1)
        kept = torch.rand(vectors.shape) > 0.15
        return self.output(torch.relu(self.projection(vectors * kept / 0.85)))


def sample(
    corpora: dict[str, list[Sentence]], shares: dict[str, float], chance: random.Random
) -> list[Sentence]:
    return [
        vary(sentence, chance)
        for name, sentences in corpora.items()
        for sentence in chance.sample(sentences * 2, int(shares[name] * len(sentences)))
    ]


def paper_texts(data: Path, chance: random.Random) -> list[str]:
    papers = read_papers(data, "acm-cr", "train")
    titles = [paper["title"] for paper in chance.sample(papers, 15_000)]
    return titles + [paper["abstract"] for paper in chance.sample(papers, 8_000)]


def post_texts(data: Path, chance: random.Random) -> list[str]:
    return [post["text"] for post in chance.sample(read_raw_posts(data), 90_000)]


PLAIN_TEXTS = {"acm-cr": paper_texts, "posts": post_texts}


def gather(data: Path, without: list[str]) -> dict[str, list[Sentence]]:
    """The treebanks' training splits, and plain text as a teacher trained on them tags it."""
    chance = random.Random(0)
    torch.manual_seed(0)
    corpora = {
        name: read(data / "pos", "train") for name, read in READERS.items() if name not in without
    }
    plain = {name: read for name, read in PLAIN_TEXTS.items() if name not in without}
    if plain:
        teacher = Teacher()
        teacher.learn(sample(corpora, TEACHER_SHARES, chance))
        for name, read in plain.items():
            print(f"labelling {name}", flush=True)
            corpora[name] = teacher.label(split_sentences(read(data, chance)))
    return corpora


def train(corpora: dict[str, list[Sentence]]) -> pos.Weights:
    chance = random.Random(0)
    torch.manual_seed(0)
    plain = as_examples([join_hyphens(s) for sentences in corpora.values() for s in sentences])
    found = pos.attributes(plain.words)
    known, counts = np.unique(found[plain.ids], return_counts=True)
    kept = (known != NO_HASH) & (counts >= 3)
    kept |= np.isin(known, found[: len(STAND_INS), 0])
    known, counts = known[kept], np.append(1, counts[kept])
    # Rare attributes are often hidden, so that the rest learn to tag unknown words.
    hiding = torch.tensor(0.05 + 2 / (2 + counts), dtype=torch.float32)

    def loss_of(batch: tuple[torch.Tensor, ...]) -> torch.Tensor:
        rows, windows, allowed = batch
        words, places = windows.unique(return_inverse=True)
        shown = rows[words] * (torch.rand(rows[words].shape) > hiding[rows[words]])
        return loss_over_allowed(network(shown, places), allowed)

    network, batches = Network(len(known)), []
    for _ in range(EPOCHS):
        examples = as_examples(sample(corpora, SHARES, chance))
        found = pos.attributes(examples.words)
        rows = torch.tensor(look_up(known, found.ravel()).reshape(found.shape) + 1)
        windows = torch.tensor(pos.windows(examples.ids, examples.flags))
        allowed = torch.tensor(examples.allowed)
        batches += [
            (rows, windows[it], allowed[it]) for it in torch.randperm(len(windows)).split(BATCH)
        ]
    minimise(network, loss_of, batches, rate=0.006, weight_decay=0.05)
    return as_integers(network, known)


def as_integers(network: Network, attributes: np.ndarray) -> pos.Weights:
    def scaled(weights: torch.Tensor, scale: float, integer: type) -> np.ndarray:
        return np.ascontiguousarray((weights * scale).round().detach().numpy().astype(integer))

    vectors = network.vectors.weight[1:]
    vector_scale = 127 / vectors.abs().max().item()
    by_place = network.projection.weight.view(pos.HIDDEN, pos.WINDOW, pos.VECTOR).transpose(0, 1)
    projection_scale = HIDDEN_SCALE * 2**pos.PROJECTION_SHIFT / vector_scale
    spare = (0, pos.TAG_LANES - len(pos.TAGS))
    return pos.Weights(
        attributes,
        scaled(vectors, vector_scale, np.int8),
        scaled(by_place.flatten(0, 1).T, projection_scale, np.int16),
        scaled(network.projection.bias, HIDDEN_SCALE, np.int16),
        scaled(pad(network.output.weight.T, spare), OUTPUT_SCALE, np.int32),
        scaled(pad(network.output.bias, spare), HIDDEN_SCALE * OUTPUT_SCALE, np.int32),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", action="append", default=[], choices=SHARES)
    parser.add_argument("--report", default="test", choices=["dev", "test"])
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    weights = train(gather(arguments.data, arguments.without))
    pos.WEIGHTS_FILE.write_bytes(save(weights._asdict()))
    for name, read in READERS.items():
        score = accuracy(pos.Tagger(weights), read(arguments.data / "pos", arguments.report))
        print(f"{name} {arguments.report}: {score:.2%}")


if __name__ == "__main__":
    main()
