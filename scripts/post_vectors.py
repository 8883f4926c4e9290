"""What is known of a word before training: a pretrained vector, and the company that it keeps."""

import numpy as np
import scipy.sparse
import wordfreq
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from sklearn.utils.extmath import randomized_svd
from tokenizers import Tokenizer

ENCODER = "google-bert/bert-base-uncased"
_FIRST_PIECE = 1000  # Before it stand the encoder's own marks.
_PIECE_AXES, _COMPANY_AXES = 192, 64
_CONTEXT_WORDS = 3000
_CONTEXTS = [(-1,), (1,), (-3, -2, 2, 3)]


def common_words(most: int) -> list[str]:
    return wordfreq.top_n_list("en", most)


def frequencies(words: list[str]) -> np.ndarray:
    known = wordfreq.get_frequency_dict("en")
    zipf = np.log10([known.get(word, 1e-9) for word in words]) + 9
    return np.stack([zipf > 0, zipf / 3], axis=1)


def piece_vectors(words: list[str]) -> np.ndarray:
    """The encoder's input vector of a word that is one piece, or the mean of a word's pieces."""
    with safe_open(hf_hub_download(ENCODER, "model.safetensors"), "numpy") as file:
        table = file.get_tensor("bert.embeddings.word_embeddings.weight")
    table = _unit(table - table[_FIRST_PIECE:].mean(axis=0))
    table = table @ randomized_svd(table[_FIRST_PIECE:], _PIECE_AXES, random_state=0)[2].T * 16
    encoded = Tokenizer.from_pretrained(ENCODER).encode_batch(words, add_special_tokens=False)
    means = np.stack([table[it.ids or [0]].mean(axis=0) for it in encoded])
    whole = np.array([len(it.ids) == 1 for it in encoded])[:, None]
    return np.hstack([means * whole, (means * ~whole)[:, :_COMPANY_AXES], whole])


def company_vectors(words: np.ndarray, posts: np.ndarray, size: int) -> np.ndarray:
    """An SVD of positive PMI with the commonest words. `words` and `posts` have a row a token."""
    counts = np.bincount(words, minlength=size)
    columns = np.argsort(-counts, kind="stable").argsort()
    blocks = []
    for offsets in _CONTEXTS:
        pairs = scipy.sparse.csr_array((size, _CONTEXT_WORDS), dtype=np.float32)
        for offset in offsets:
            beside = columns[np.roll(words, -offset)]
            kept = (beside < _CONTEXT_WORDS) & (posts == np.roll(posts, -offset))
            cells = np.ones(kept.sum(), np.float32), (words[kept], beside[kept])
            pairs += scipy.sparse.csr_array(cells, pairs.shape)
        met, smoothed = pairs.tocoo(), pairs.sum(axis=0) ** 0.75
        expected = pairs.sum(axis=1)[met.row] * smoothed[met.col] / smoothed.sum()
        met.data = np.log(met.data / expected).clip(0) * (counts[met.row] >= 5)
        blocks.append(met)
    left, sizes, _ = randomized_svd(
        scipy.sparse.hstack(blocks), _COMPANY_AXES, n_iter=3, random_state=0
    )
    return _unit(left * sizes**0.5) * (counts >= 5)[:, None] * 8


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
