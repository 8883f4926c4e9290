"""Small static word vectors: each word alone through a pretrained encoder, then PCA."""

import numpy as np
import torch
from paper_counts import Paper, as_batch
from teacher import ENCODER
from transformers import AutoModel, AutoTokenizer

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.idf.counter import DocumentCounter
from kpe_spark.rankers.papers.shortlist import VECTOR
from kpe_spark.record import DEFAULT_FIELDS
from kpe_spark.text.keys import keys_of

WORDS = 70_000


def commonest_words(papers: list[Paper]) -> list[str]:
    counter = DocumentCounter(phrases=False)
    counter.add(as_batch(papers, DEFAULT_FIELDS))
    return (
        counter.drain()
        .sort_by([("documents", "descending"), ("key", "ascending")])["key"]
        .to_pylist()
    )


@torch.inference_mode()
def word_vectors(papers: list[Paper]) -> dict[str, np.ndarray]:
    tokeniser, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    general = keys_of(
        sorted(word for word in tokeniser.get_vocab() if word.isalpha() and word.isascii())
    )
    words = list(dict.fromkeys([*general, *commonest_words(papers)]))[:WORDS]
    words.sort(key=lambda word: len(tokeniser.tokenize(word)))
    encoded = []
    for start in range(0, len(words), 512):
        pieces = tokeniser(words[start : start + 512], padding=True, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16):
            states = encoder(**pieces).last_hidden_state.float()
        encoded.append(
            torch.nn.functional.normalize((states * pieces.attention_mask[..., None]).sum(1))
        )
    centred = torch.cat(encoded) - torch.cat(encoded).mean(0)
    axes = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -VECTOR:]
    vectors = centred @ axes
    return {
        "vectors.hashes": hash_strings(strings.from_list(words)),
        "vectors.values": (vectors * 127 / vectors.abs().max()).round().to(torch.int8).numpy(),
    }
