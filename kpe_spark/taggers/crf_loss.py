"""The loss of a CRF layer, for torch."""

import numpy as np
import torch
from torch import Tensor

from kpe_spark.taggers.chain import Chain, lattice_of
from kpe_spark.taggers.tags import Sentences


def crf_loss(
    emissions: Tensor, transitions: Tensor, lengths: np.ndarray, tags: np.ndarray
) -> Tensor:
    """Minus the log probability of the `tags`, summed over sentences that lie end to end.

    The gradient is the expected counts less the right ones. A kernel gives those at once, where
    autograd would go back through several small operations a step.
    """
    scores, moves = (it.detach().cpu().double().numpy() for it in (emissions, transitions))
    sentences = Sentences.end_to_end(lengths)
    lattice = lattice_of(Chain(scores, moves, sentences))
    right = np.eye(len(moves))[tags]
    later = np.delete(np.arange(len(tags)), sentences.starts)
    right_moves = right[later - 1].T @ right[later]
    onward = lattice.weights * lattice.backward
    expected_moves = lattice.forward[later - 1].T @ onward[later] * lattice.moves

    loss = lattice.log_total - (right * scores).sum() - (right_moves * moves).sum()
    return (
        float(loss)
        + _zero_with_gradient(emissions, lattice.forward * lattice.backward - right)
        + _zero_with_gradient(transitions, expected_moves - right_moves)
    )


def _zero_with_gradient(values: Tensor, gradient: np.ndarray) -> Tensor:
    return ((values - values.detach()) * torch.from_numpy(gradient).to(values)).sum()
