"""A trained encoder, run fast: a table row a word, and packed batches of sentences."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from kpe_spark.taggers.encoder import Encoder, Spelt, rows_of
from kpe_spark.taggers.tags import Sentences
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.words import Words, WordTable

# A row takes kilobytes, so these rows get a word table of their own, which starts afresh sooner.
MOST_TABLE_BYTES = 400 << 20
_GROUP_TOKENS = 6000
_GROUP_WORDS = 4000


class FoldedEncoder:
    """Gives what `Encoder` does, but for rounding.

    A word's embedding, character BiLSTM and share of the LSTM's gates are worked out once. That
    leaves one product a step, of the last state and the features, for both directions together.
    """

    def __init__(self, encoder: Encoder, spell: Callable[[Words], Spelt]) -> None:
        self._encoder, self._spell = encoder, spell
        self._table: WordTable | None = None
        lstms = [dict(lstm.named_parameters()) for lstm in encoder.lstm.directions]

        def both(name: str) -> Tensor:
            """By direction, with the rows of the gate that takes a tanh doubled."""
            weights = torch.stack([lstm[f"{name}_l0"].detach() for lstm in lstms])
            weights.chunk(4, dim=1)[2].mul_(2)
            return weights

        word_size = encoder.words.embedding_dim + 2 * encoder.characters.embedding_dim
        inputs, states = both("weight_ih"), both("weight_hh")
        self._hidden = states.shape[2]
        self._bias = (both("bias_ih") + both("bias_hh")).flatten()
        self._of_word = inputs[:, :, :word_size].flatten(0, 1).T.contiguous()
        self._of_step = torch.cat([states, inputs[:, :, word_size:]], dim=2).mT.contiguous()

    def encode(
        self, batch: Analysis, sentences: Sentences, features: Tensor
    ) -> Iterator[tuple[Sentences, Tensor]]:
        """Groups of sentences of like length, each with its tokens' states."""
        # Taken away meanwhile, so that an interrupt leaves no half-updated table behind.
        table, self._table = self._table, None
        if table is None or len(table) * self._bias.nbytes > MOST_TABLE_BYTES:
            table = WordTable()
        ids = table.identify(batch.text, batch.tokens)
        folded = torch.from_numpy(table.derive(self._fold))
        self._table = table

        sentences = sentences.take(np.argsort(-sentences.lengths, kind="stable"))
        group_of = Sentences.end_to_end(sentences.lengths).starts // _GROUP_TOKENS
        for number in np.unique(group_of):
            group = sentences.take(group_of == number)
            yield group, self._run(group, folded, ids, features)

    def _fold(self, words: Words) -> np.ndarray:
        spelt = self._spell(words)
        folded = np.empty((len(spelt.rows), len(self._bias)), np.float32)
        for first in range(0, len(folded), _GROUP_WORDS):
            chosen = np.arange(first, min(first + _GROUP_WORDS, len(folded)))
            gates = torch.addmm(self._bias, self._encoder.embed(spelt.take(chosen)), self._of_word)
            folded[first : first + _GROUP_WORDS] = gates.cpu().numpy()
        return folded

    def _run(self, group: Sentences, folded: Tensor, ids: np.ndarray, features: Tensor) -> Tensor:
        """The longest sentence comes first, so that each step takes the first few."""
        hidden, device, (starts, lengths) = self._hidden, self._bias.device, group
        running = np.arange(lengths[0])[:, None] < lengths
        step, sentence = running.nonzero()
        places = np.stack([step, lengths[sentence] - 1 - step])  # by direction, then packed
        tokens = starts[sentence] + places
        rows = torch.from_numpy(2 * ids[tokens].astype(np.int64) + [[0], [1]])
        folded, given = folded.view(-1, 4 * hidden), rows_of(features, tokens)

        states = torch.empty(2, len(step), hidden, device=device)
        carried = torch.zeros(2, len(lengths), self._of_step.shape[1], device=device)
        cells = torch.zeros(2, len(lengths), hidden, device=device)
        done = 0
        for size in running.sum(axis=1).tolist():
            now, done = slice(done, done + size), done + size
            inputs, cell = carried[:, :size], cells[:, :size]
            inputs[:, :, hidden:] = given[:, now]
            gates = torch.embedding(folded, rows[:, now]).to(device).baddbmm_(inputs, self._of_step)
            # tanh(x) is 2 sigmoid(2 x) - 1, which is several times as fast. Cells are kept doubled.
            enter, keep, new, leave = gates.sigmoid_().chunk(4, dim=2)
            cell.mul_(keep).addcmul_(enter, new, value=4).sub_(enter, alpha=2)
            squashed = cell.sigmoid().mul_(2).sub_(1)
            inputs[:, :, :hidden] = torch.mul(leave, squashed, out=states[:, now])

        packed = np.empty((len(step), 2), np.int64)
        flat = Sentences.end_to_end(lengths).starts[sentence] + places
        packed[flat, [[0], [1]]] = np.arange(2 * len(step)).reshape(2, -1)
        return rows_of(states.view(-1, hidden), packed).flatten(1)
