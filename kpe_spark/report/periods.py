"""Which dates are believed, which periods they fall in, and which of those are compared.

Days are numbers that count from 1970. A `calendar` counts documents by `paper`, `day` and `model`.
"""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

Unit = Literal["day", "week", "month", "year"]
Kind = Literal["posts", "papers"]

UNDATED = np.iinfo(np.int32).min
KINDS: tuple[Kind, Kind] = ("posts", "papers")

# How many earlier periods the latest is compared with.
_BASELINE: dict[Unit, int] = {"day": 28, "week": 12, "month": 12, "year": 10}
_MOST_PERIODS = 400  # in a chart
_ENOUGH_DOCUMENTS = 20  # in a usual period, and in a baseline
_FEWEST_LATEST = 10
_ENOUGH_PERIODS = 4
# In days. Beyond the first a few dates are stray, and beyond the second even many.
_GAPS: dict[Kind, tuple[int, int]] = {"posts": (30, 20 * 365), "papers": (5 * 366, 50 * 365)}
_FAR_AHEAD = 20 * 365
_THURSDAY = 3  # 1 January 1970


class Comparison(NamedTuple):
    """The latest period is `edges[-2]:edges[-1]`, and the others come before it."""

    unit: Unit
    edges: np.ndarray
    model: str
    other_models: int  # documents in these periods that are left out

    @property
    def latest(self) -> int:
        return len(self.edges) - 2

    @property
    def latest_days(self) -> str:
        return span(self.edges[-2], self.edges[-1] - 1, self.unit)

    @property
    def earlier_days(self) -> str:
        return span(self.edges[0], self.edges[-2] - 1, self.unit)


class Timeline(NamedTuple):
    """The dates of posts or of papers. Period `p` of a chart is `edges[p]:edges[p + 1]`."""

    kind: Kind
    unit: Unit
    edges: np.ndarray
    dated: pd.DataFrame  # the calendar's rows that are believed
    strays: int
    comparison: Comparison | None
    why_not: str  # there is no comparison

    def periods(self, papers: np.ndarray, days: np.ndarray) -> np.ndarray:
        """Each document's period, or -1."""
        return np.where(self._holds(papers, days), _between(self.edges, days), -1)

    def compared(self, papers: np.ndarray, days: np.ndarray, alike: np.ndarray) -> np.ndarray:
        """Each document's period in the comparison, or -1. `alike` says which have its model."""
        assert self.comparison
        return np.where(
            self._holds(papers, days) & alike, _between(self.comparison.edges, days), -1
        )

    def _holds(self, papers: np.ndarray, days: np.ndarray) -> np.ndarray:
        first, last = self.dated.day.min(), self.dated.day.max()
        return (papers == (self.kind == "papers")) & (days >= first) & (days <= last)


def timelines(calendar: pd.DataFrame, unit: Unit | None = None) -> list[Timeline]:
    """One for posts and one for papers, where any are dated. `unit` is for posts."""
    dated = calendar[calendar.day != UNDATED].astype({"day": np.int64})
    return [
        _timeline(KINDS[bool(paper)], rows, "year" if paper else unit)
        for paper, rows in dated.groupby("paper")
    ]


def label(day: int, unit: Unit) -> str:
    """A week goes by its Monday."""
    return str(np.datetime64(int(day), "D").astype(f"M8[{_numpy_unit(unit)}]"))


def span(first: int, last: int, unit: Unit) -> str:
    return " to ".join(dict.fromkeys([label(first, unit), label(last, unit)]))


def _timeline(kind: Kind, rows: pd.DataFrame, unit: Unit | None) -> Timeline:
    # A post of 1 January 1970, or anything decades ahead, has a stand-in for its date.
    today = np.datetime64("today", "D").astype(np.int64)
    is_stand_in = (rows.day > today + _FAR_AHEAD) | ((rows.day == 0) & (kind == "posts"))
    possible = rows if is_stand_in.all() else rows[~is_stand_in]
    first, last = _believed(possible.groupby("day").documents.sum(), *_GAPS[kind])
    dated = rows[rows.day.between(first, last)]
    unit = unit or _unit_for(dated)
    coarser = list(_BASELINE)[list(_BASELINE).index(unit) :]
    for shown in coarser:
        start, end = _numbers(np.array([first, last]), shown)
        if end - start < _MOST_PERIODS:
            break
    edges = _first_days(np.arange(start, end + 2)[-1 - _MOST_PERIODS :], shown)
    strays = int(rows.documents.sum() - dated.documents.sum())
    return Timeline(kind, shown, edges, dated, strays, *_comparison(kind, dated, unit))


def _believed(by_day: pd.Series, near: int, far: int) -> tuple[int, int]:
    """The first and last day, without the outliers that a gap cuts off from the rest."""
    days, counts = by_day.index.to_numpy(), by_day.to_numpy()
    low, middle, high = np.searchsorted(counts.cumsum(), np.array([0.2, 0.5, 0.8]) * counts.sum())
    usual = np.median(counts[low : high + 1])
    near = max(near, (days[high] - days[low]) // 2)

    def end(outwards: np.ndarray) -> int:
        gaps = np.abs(np.diff(days[outwards]))
        for before in np.flatnonzero(gaps > min(near, far)):
            beyond = counts[outwards[before + 1 :]]
            share = beyond.sum() / counts.sum()
            is_thin = beyond.sum() <= 2 or (beyond.max() < usual / 2 and share <= 0.05)
            if share <= 1 / 3 and (is_thin or gaps[before] > far):
                return int(days[outwards[before]])
        return int(days[outwards[-1]])

    return end(np.arange(middle, -1, -1)), end(np.arange(middle, len(days)))


def _unit_for(dated: pd.DataFrame) -> Unit:
    """The shortest that usually holds enough documents, as long as some periods remain."""
    chosen: Unit = "day"
    for unit, baseline in _BASELINE.items():
        volumes = _volumes(dated, unit)
        if len(volumes) < _ENOUGH_PERIODS:
            break
        chosen = unit
        if volumes.tail(baseline).median() >= _ENOUGH_DOCUMENTS:
            break
    return chosen


def _comparison(kind: Kind, dated: pd.DataFrame, unit: Unit) -> tuple[Comparison | None, str]:
    volumes = _volumes(dated, unit)
    if len(volumes) == 1:
        return None, f"All the dated {kind} are from one {unit}."
    # A period that has barely begun says little, so it joins the one before it.
    enough = max(_FEWEST_LATEST, volumes.iloc[:-1].tail(_BASELINE[unit]).median() / 4)
    taken = 1 + np.searchsorted(volumes.to_numpy()[::-1].cumsum(), enough)
    start = volumes.index[-min(taken, len(volumes) - 1)]
    is_latest = _numbers(dated.day.to_numpy(), unit) >= start
    latest, earlier = dated[is_latest], dated[~is_latest]
    if earlier.documents.sum() < _ENOUGH_DOCUMENTS:
        return None, f"Fewer than {_ENOUGH_DOCUMENTS} {kind} come before the latest {unit}."

    by_model = latest.groupby("model").documents.sum().sort_values(ascending=False, kind="stable")
    for model in by_model.index:
        baseline = _volumes(earlier[earlier.model == model], unit).tail(_BASELINE[unit])
        if baseline.sum() >= _ENOUGH_DOCUMENTS:
            edges = _first_days(np.array([*baseline.index, start, volumes.index[-1] + 1]), unit)
            others = dated[(dated.day >= edges[0]) & (dated.model != model)]
            return Comparison(unit, edges, model, int(others.documents.sum())), ""
    if dated.model.nunique() == 1:
        return None, f"Too few {kind} come shortly before the latest {unit}."
    return None, (
        f"The {kind} of the latest {unit} are not known to have been tagged by the same model as "
        "earlier ones, and a change of model would look like a trend. Tag them all again, with "
        "one kpe extract or with kpe nightly --retag."
    )


def _volumes(dated: pd.DataFrame, unit: Unit) -> pd.Series:
    """Documents by period. Empty periods are missing, and so no baseline is spent on a gap."""
    return dated.documents.groupby(_numbers(dated.day.to_numpy(), unit)).sum()


def _numbers(days: np.ndarray, unit: Unit) -> np.ndarray:
    if unit == "week":
        return (days + _THURSDAY) // 7
    return days.astype("M8[D]").astype(f"M8[{_numpy_unit(unit)}]").view(np.int64)


def _first_days(numbers: np.ndarray, unit: Unit) -> np.ndarray:
    if unit == "week":
        return 7 * numbers - _THURSDAY
    return numbers.astype(f"M8[{_numpy_unit(unit)}]").astype("M8[D]").view(np.int64)


def _numpy_unit(unit: Unit) -> str:
    return {"month": "M", "year": "Y"}.get(unit, "D")


def _between(edges: np.ndarray, days: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges, days, "right") - 1
