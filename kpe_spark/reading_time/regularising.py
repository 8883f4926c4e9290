"""From corpora's average times to one value a word, between 0 and 1."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from kpe_spark.errors import KpeError

Combination = Literal["shared", "union"]
Regularisation = Literal["both", "frequency", "length", "none"]

_COST_OF_A_LETTER = 1.08


def combined(corpora: Sequence[pd.DataFrame], rule: Combination) -> pd.DataFrame:
    """The mean of the corpora's times, in the unit of the corpus with the longest text.

    Each is first scaled to the same mean over the words that all share, since units differ.
    """
    times = pd.concat([corpus["mean_time"] for corpus in corpora], axis=1, ignore_index=True)
    occurrences = pd.concat([it["occurrences"] for it in corpora], axis=1, ignore_index=True)
    shared = times.dropna()
    if rule == "shared" and shared.empty:
        raise KpeError("no word is in all the corpora. To keep every word, add --combine union.")
    scales = shared.mean() if (shared.sum() > 0).all() else times.mean()
    scaled = (shared if rule == "shared" else times) * (scales[occurrences.sum().idxmax()] / scales)
    totals = occurrences.sum(axis=1)[scaled.index].astype(int)
    return pd.DataFrame({"mean_time": scaled.mean(axis=1), "occurrences": totals}).sort_index()


def regularised(words: pd.DataFrame, which: Regularisation) -> np.ndarray:
    """`words` has `word`, `mean_time` and `l_bnc`. One that is not listed takes the mean L-BNC."""
    times = words["mean_time"].to_numpy()
    if which in ("both", "frequency") and words["l_bnc"].notna().any():
        times = times * words["l_bnc"].fillna(words["l_bnc"].mean()).to_numpy()
    if which in ("both", "length"):
        letters = np.array([sum(map(str.isalnum, word)) for word in words["word"]], float)
        times = times * _COST_OF_A_LETTER**-letters
    return min_max(times)


def min_max(times: np.ndarray) -> np.ndarray:
    spread = np.ptp(times)
    return (times - times.min()) / spread if spread else np.full(len(times), 0.5)
