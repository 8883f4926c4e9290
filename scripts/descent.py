"""The training loop of the bundled models."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

_LARGEST_GRADIENT = 2.0


def minimise(
    network: torch.nn.Module,
    loss_of: Callable[[Any], torch.Tensor],
    batches: Sequence[Any],
    rate: float,
    weight_decay: float,
) -> None:
    """One AdamW step a batch, at a rate that rises to `rate` and falls back to nothing."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, len(batches), pct_start=0.1, anneal_strategy="linear"
    )
    network.train()
    for batch in batches:
        optimiser.zero_grad()
        loss_of(batch).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), _LARGEST_GRADIENT)
        optimiser.step()
        schedule.step()
    network.eval()
