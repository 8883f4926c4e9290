"""A trained encoder, run fast: a table row a word, and packed batches of sentences."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

from kpe_spark.columnar.growing import Numbering
from kpe_spark.taggers.encoder import Encoder, Spelt, lower_case_hashes, plain_ids, rows_of
from kpe_spark.taggers.tags import Sentences
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.words import Words

# A row takes kilobytes, so these rows get a table of their own, which starts afresh sooner.
MOST_TABLE_BYTES = 256 << 20
_GROUP_TOKENS = 6000
_GROUP_WORDS = 2000
_MANY_ROWS = 48


class FoldedEncoder:
    """Gives what `Encoder` does, but for rounding.

    A word's embedding, character BiLSTM and share of the LSTM's gates are worked out once. That
    leaves one product a step, of the last state and the features, for both directions together.
    """

    def __init__(self, encoder: Encoder, spell: Callable[[Words], Spelt]) -> None:
        self._encoder, self._spell = encoder, spell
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
        self._of_word = inputs[:, :, :word_size].flatten(0, 1).contiguous()
        self._of_step = torch.cat([states, inputs[:, :, word_size:]], dim=2).flatten(0, 1)
        self._table = self._bias.new_empty(0, len(self._bias))
        self._folded = Numbering()  # the table's rows, by lower-case spelling

    def encode(
        self, batch: Analysis, sentences: Sentences, features: Tensor
    ) -> Iterator[tuple[Sentences, Tensor]]:
        """Groups of sentences of like length, each with its tokens' states."""
        rows = self._fold(batch)
        sentences = sentences.take(np.argsort(-sentences.lengths, kind="stable"))
        group_of = Sentences.end_to_end(sentences.lengths).starts // _GROUP_TOKENS
        for number in np.unique(group_of):
            group = sentences.take(group_of == number)
            yield group, self._run(group, rows, features)

    def _fold(self, batch: Analysis) -> np.ndarray:
        """Each token's row of the table, which gains the words that it lacks."""
        ids = plain_ids(batch.tokens, batch.ids)
        hashes = batch.table.derive(lower_case_hashes)[ids]
        # Taken away meanwhile, so that an interrupt leaves no half-updated table behind.
        folded, self._folded = self._folded, Numbering()
        rows, new = folded.add(hashes)
        if len(folded) > len(self._table):
            folded = Numbering()
            rows, new = folded.add(hashes)
        if len(folded) > len(self._table):
            size = max(len(folded), MOST_TABLE_BYTES // self._bias.nbytes)
            self._table = self._bias.new_empty(size, len(self._bias))  # takes memory as it fills
        if len(new):
            self._fill(self._table[len(folded) - len(new) :], self._spell(batch.words), ids[new])
        self._folded = folded
        return rows

    def _fill(self, rows: Tensor, words: Spelt, ids: np.ndarray) -> None:
        for first in range(0, len(ids), _GROUP_WORDS):
            embedded = self._encoder.embed(words.take(ids[first : first + _GROUP_WORDS]))
            gates = _product(embedded, self._of_word)
            torch.add(gates, self._bias, out=rows[first : first + len(gates)])

    def _run(self, group: Sentences, table_rows: np.ndarray, features: Tensor) -> Tensor:
        """The longest sentence comes first, so that each step takes the first few."""
        hidden, (starts, lengths) = self._hidden, group
        running = np.arange(lengths[0])[:, None] < lengths
        step, sentence = running.nonzero()
        places = np.stack([step, lengths[sentence] - 1 - step], axis=1)  # packed, then direction
        tokens = starts[sentence, None] + places
        rows = torch.from_numpy(2 * table_rows[tokens].astype(np.int64) + [0, 1])
        table, given = self._table.view(-1, 4 * hidden), rows_of(features, tokens)
        rows = rows.to(table.device)

        states = table.new_empty(len(step), 2, hidden)
        carried = table.new_zeros(len(lengths), 2, self._of_step.shape[1])
        cells = table.new_zeros(len(lengths), 2, hidden)
        done = 0
        for size in running.sum(axis=1).tolist():
            now, done = slice(done, done + size), done + size
            inputs, cell = carried[:size], cells[:size]
            inputs[:, :, hidden:] = given[now]
            gates = _product(inputs.flatten(1), self._of_step).view(size, 2, -1)
            gates += torch.embedding(table, rows[now])
            # tanh(x) is 2 sigmoid(2 x) - 1, which is several times as fast. Cells are kept doubled.
            enter, keep, new, leave = gates.sigmoid_().chunk(4, dim=2)
            cell.mul_(keep).addcmul_(enter, new, value=4).sub_(enter, alpha=2)
            squashed = cell.sigmoid().mul_(2).sub_(1)
            inputs[:, :, :hidden] = torch.mul(leave, squashed, out=states[now])

        packed = np.empty((len(step), 2), np.int64)
        flat = Sentences.end_to_end(lengths).starts[sentence, None] + places
        packed[flat, [0, 1]] = np.arange(2 * len(step)).reshape(-1, 2)
        return rows_of(states.view(-1, hidden), packed).flatten(1)


def _product(rows: Tensor, weights: Tensor) -> Tensor:
    """`rows @ weights.T`. Rows twice as wide are two halves, each for its half of `weights`.

    As a 1 x 1 convolution, since on an AMD processor torch's are twice as fast as its products. A
    dilation changes nothing here but to choose that kernel, which pays off only for many rows.
    """
    image = rows.view(1, len(rows), 1, -1).permute(0, 3, 1, 2)
    dilation, groups = 1 + (len(rows) >= _MANY_ROWS), rows.shape[1] // weights.shape[1]
    made = nn.functional.conv2d(image, weights[:, :, None, None], dilation=dilation, groups=groups)
    return made.permute(0, 2, 3, 1).reshape(len(rows), -1)
