"""The partial tables that one round of tasks hands to the next."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

# All that a task was sent, by name. A name of which it got no rows is missing.
Tables = dict[str, pa.Table]


class Share(NamedTuple):
    """Rows of the table `name` for the next round's task number `task`."""

    name: str
    rows: pa.Table
    task: int = 0


def shared_out(name: str, rows: pa.Table, by: str, tasks: int) -> Iterator[Share]:
    """Rows that agree in the column `by`, which holds evenly spread numbers, go to one task."""
    targets = (rows[by].to_numpy() % tasks).astype(np.uint16)
    if tasks > 1:
        rows = rows.take(np.argsort(targets, kind="stable"))
    start = 0
    for task, size in enumerate(np.bincount(targets).tolist()):
        yield Share(name, rows.slice(start, size), task)
        start += size


def summed(rows: pa.Table, by: Sequence[str]) -> pa.Table:
    """Every other column, added up."""
    counts = [name for name in rows.column_names if name not in by]
    sums = rows.group_by(by, use_threads=False).aggregate([(name, "sum") for name in counts])
    return sums.rename_columns([*by, *counts])


def counted(**columns: np.ndarray | pa.Array) -> pa.Table:
    """How often each row occurs, as `documents`."""
    counts = pa.table(columns).group_by(list(columns), use_threads=False)
    return counts.aggregate([([], "count_all")]).rename_columns([*columns, "documents"])


def best_of_each(
    rows: pa.Table, group: str, order: Sequence[tuple[str, str]], count: int
) -> pa.Table:
    """The first `count` rows of each `group` in that `order`."""
    rows = rows.sort_by([(group, "ascending"), *order])
    groups = rows[group].to_numpy()
    return rows.filter(np.arange(len(rows)) - np.searchsorted(groups, groups) < count)
