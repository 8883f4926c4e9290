"""The encoder of the torch taggers: word and character embeddings and features, into a BiLSTM.

Tensors have a row a token, one sentence after another, with no padding.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.columnar.strings import Strings
from kpe_spark.options import Settings
from kpe_spark.taggers.tags import Sentences
from kpe_spark.text.tokens import NUMBER, Tokens
from kpe_spark.text.words import LONGEST_NUMBER, Words
from kpe_spark.training.corpus import Arrays, stored

Module = TypeVar("Module", bound=nn.Module)


class Sizes(Settings):
    """`hidden` is each direction's size."""

    word_size: int = Field(128, ge=1, le=2048)
    character_size: int = Field(32, ge=1, le=512)
    hidden: int = Field(128, ge=1, le=2048)
    longest_word: int = Field(32, ge=1, le=256)
    dropout: float = Field(0.5, ge=0, lt=1)


class Spelt(NamedTuple):
    """Distinct words: each one's row of the embedding (0 if unknown), and its lower-case bytes."""

    rows: np.ndarray
    letters: Strings

    def take(self, chosen: np.ndarray) -> "Spelt":
        letters = strings.take(self.letters, chosen)
        return Spelt(self.rows[chosen], letters)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def restored(build: Callable[[], Module], arrays: Arrays, prefix: str = "") -> Module:
    """A module with its stored weights, ready to run. The caller's random state stays as it was."""
    with torch.random.fork_rng(devices=[]):
        module = build()
    for name, weights in module.state_dict().items():
        weights.copy_(torch.tensor(stored(arrays, prefix + name, np.float32, *weights.shape)))
    return module.requires_grad_(False).eval()


def lower_case_hashes(words: Words) -> np.ndarray:
    return hash_strings(words.lower)


def plain_ids(tokens: Tokens, ids: np.ndarray) -> np.ndarray:
    """Word ids that betray no hashtag, within which alone a long number has an id of its own."""
    long_number = (tokens.kinds == NUMBER) & (tokens.ends - tokens.starts > LONGEST_NUMBER)
    return np.where(long_number, NUMBER, ids)


class BiLstm(nn.Module):
    """Two LSTMs, of which the second reads each sequence reversed.

    Padding then always comes last and changes nothing, so torch can use its fused kernel, which it
    has not for packed sequences on a CPU.
    """

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.directions = nn.ModuleList(nn.LSTM(inputs, hidden) for _ in range(2))

    def forward(self, inputs: Tensor, lengths: np.ndarray) -> Tensor:
        sequences = Sentences.end_to_end(lengths)
        # Within a group, none is half as long as another.
        groups = np.frexp(lengths - 1)[1]
        grids = [_grids(sequences.take(groups == group)) for group in np.unique(groups)]
        both = []
        for direction, lstm in enumerate(self.directions):
            cells = np.concatenate([grid[direction].ravel() for grid in grids])
            states = [lstm(rows_of(inputs, grid[direction].clip(0)))[0] for grid in grids]
            places = np.empty(len(inputs), np.int64)
            places[cells[cells >= 0]] = np.flatnonzero(cells >= 0)
            both.append(rows_of(torch.cat([it.flatten(0, 1) for it in states]), places))
        return torch.cat(both, dim=1)


class Speller(nn.Module):
    """A BiLSTM over a word's bytes."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self._longest_word = sizes.longest_word
        self.characters = nn.Embedding(256, sizes.character_size)
        self.spelling = BiLstm(sizes.character_size, sizes.character_size)

    def spell(self, letters: Strings) -> Tensor:
        """Each word's last state in either direction."""
        data, offsets = letters
        # A word that has no letters in lower case reads as one, which is NUL.
        data, sizes = np.append(data, 0), np.diff(offsets)
        starts = np.where(sizes > 0, offsets[:-1], len(data) - 1)
        spans = Sentences(starts, sizes.clip(1, self._longest_word))
        characters = rows_of(self.characters.weight, data[spans.tokens()])
        forward, backward = self.spelling(characters, spans.lengths).chunk(2, dim=1)
        ends = spans.lengths.cumsum()
        lasts = rows_of(forward, ends - 1), rows_of(backward, ends - spans.lengths)
        return torch.cat(lasts, dim=1)


class Encoder(Speller):
    def __init__(self, sizes: Sizes, words: int, features: int, dropout: float = 0.0) -> None:
        embedding = nn.Embedding(words + 1, sizes.word_size)  # first to draw from the seed
        super().__init__(sizes)
        self.words, self.dropout = embedding, nn.Dropout(dropout)
        self.lstm = BiLstm(sizes.word_size + 2 * sizes.character_size + features, sizes.hidden)

    def embed(self, words: Spelt) -> Tensor:
        """All that depends on the word alone: its embedding, and its characters' last states."""
        return torch.cat([rows_of(self.words.weight, words.rows), self.spell(words.letters)], dim=1)

    def forward(
        self, words: Spelt, ids: np.ndarray, features: Tensor, lengths: np.ndarray
    ) -> Tensor:
        """Each token's two states. `ids` indexes `words`, and each that is used is spelt once."""
        used, ids = np.unique(ids, return_inverse=True)
        embedded = rows_of(self.embed(words.take(used)), ids)
        return self.lstm(torch.cat([self.dropout(embedded), features], dim=1), lengths)


def rows_of(table: Tensor, rows: np.ndarray) -> Tensor:
    """`table[rows]`, with a gradient that adds up in the same order on any number of threads."""
    return nn.functional.embedding(torch.as_tensor(rows, dtype=torch.long).to(table.device), table)


def _grids(sequences: Sentences) -> np.ndarray:
    """The tokens by direction, step and sequence, with -1 after each sequence's end."""
    starts, lengths = sequences
    steps = np.arange(lengths.max())[:, None]
    return np.where(steps < lengths, [starts + steps, starts + lengths - 1 - steps], -1)
