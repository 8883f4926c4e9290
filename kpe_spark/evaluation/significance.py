"""Whether two columns of scores differ by more than chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kpe_spark.errors import KpeError


class TTest(NamedTuple):
    difference: float  # the mean of second minus first
    t: float
    p: float  # two-sided
    p_one_sided: float  # that the second is the higher; the references paper prints this one


def paired_t_test(first: Sequence[float], second: Sequence[float]) -> TTest:
    """Pairs are two systems' scores on one document, or under one setting."""
    from scipy.stats import ttest_rel  # slow to import, and only this needs it

    if len(first) != len(second) or len(first) < 2:
        raise KpeError(
            "a paired test needs two columns of one length, with two or more scores each, "
            f"but got {len(first)} and {len(second)}."
        )
    differences = np.subtract(second, first)
    if not differences.any():
        return TTest(0.0, 0.0, 1.0, 0.5)
    t, p = map(float, ttest_rel(second, first))
    return TTest(float(differences.mean()), t, p, p / 2 if t > 0 else 1 - p / 2)
