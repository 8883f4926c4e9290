"""Supervised discretisation, which splits a range while the split pays for its own description.

Fayyad and Irani, "Multi-Interval Discretization of Continuous-Valued Attributes for Classification
Learning", IJCAI 1993.
"""

import numpy as np


def cut_points(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The rising bounds between the bins of `values`, given true or false `labels`."""
    levels, level_of = np.unique(values, return_inverse=True)
    counts = np.stack([np.bincount(level_of, side) for side in (labels, ~labels)])
    cuts, waiting = [], [(0, len(levels))]
    while waiting:
        first, end = waiting.pop()
        if size := _best_split(counts[:, first:end]):
            cuts.append(levels[first + size - 1 : first + size + 1].mean())
            waiting += [(first, first + size), (first + size, end)]
    return np.sort(np.array(cuts, np.float64))


def _best_split(counts: np.ndarray) -> int:
    """How many of the levels, a column each, go to the left: 0 if no split is worth making."""
    if counts.shape[1] < 2:
        return 0
    whole = counts.sum(axis=1)
    left = counts.cumsum(axis=1)[:, :-1]
    right = whole[:, None] - left
    bits = left.sum(axis=0) * _entropy(left) + right.sum(axis=0) * _entropy(right)
    best = int(bits.argmin())
    before, *after = (
        np.count_nonzero(it) * _entropy(it) for it in (whole, left[:, best], right[:, best])
    )
    cost = (
        np.log2(whole.sum() - 1) + np.log2(3.0 ** np.count_nonzero(whole) - 2) - before + sum(after)
    )
    return best + 1 if whole.sum() * _entropy(whole) - bits[best] > cost else 0


def _entropy(counts: np.ndarray) -> np.ndarray:
    shares = counts / counts.sum(axis=0)
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=0)
