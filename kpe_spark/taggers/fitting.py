"""The training loop of the torch taggers."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from kpe_spark.errors import KpeError
from kpe_spark.training.corpus import Progress, Training

_POOL_BATCHES = 20
_LARGEST_GRADIENT = 10.0
_OPTIMISERS: dict[str, Any] = {
    "adam": partial(torch.optim.Adam, fused=True),
    "rmsprop": partial(torch.optim.RMSprop, alpha=0.9, foreach=True),
}


class Fitting(Training):
    """After more than `patience` epochs with no lower loss, the rate is times `slow_by`."""

    epochs: int = Field(20, ge=1, le=100_000)
    batch_size: int = Field(128, ge=1)
    optimiser: Literal["adam", "rmsprop"] = "adam"
    learning_rate: float = Field(0.01, gt=0, allow_inf_nan=False)
    weight_decay: float = Field(1e-4, ge=0, allow_inf_nan=False)
    slow_by: float = Field(0.1, gt=0, lt=1)
    patience: int = Field(1, ge=0)


def fit(
    network: nn.Module,
    loss_of: Callable[[np.ndarray], Tensor],
    lengths: np.ndarray,
    settings: Fitting,
    progress: Progress,
) -> None:
    """`loss_of` gives the mean loss of some sentences, by their indices."""
    optimiser = _OPTIMISERS[settings.optimiser](
        network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay
    )
    scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimiser, factor=settings.slow_by, patience=settings.patience
    )
    random, last = np.random.default_rng(settings.seed), ""
    network.train()
    for epoch in range(1, settings.epochs + 1):
        progress.step(f"Epoch {epoch} of {settings.epochs}{last}")
        batches, total = list(_batches(lengths, settings.batch_size, random)), 0.0
        for done, number in enumerate(random.permutation(len(batches)), 1):
            optimiser.zero_grad()
            loss = loss_of(batches[number])
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), _LARGEST_GRADIENT)
            optimiser.step()
            total += loss.item() * len(batches[number]) / len(lengths)
            progress.tasks(done, len(batches))
        if not math.isfinite(total):
            raise KpeError(f"training diverged in epoch {epoch}. Set a lower learning_rate.")
        scheduler.step(total)
        last = f", last loss {total:.3f}"
    network.eval()


def _batches(lengths: np.ndarray, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Sentences of like length, from a shuffled pool, so that little is padding."""
    shuffled = random.permutation(len(lengths))
    for pool in np.array_split(shuffled, math.ceil(len(lengths) / (size * _POOL_BATCHES))):
        by_length = pool[np.argsort(lengths[pool], kind="stable")]
        yield from np.array_split(by_length, math.ceil(len(pool) / size))
