"""Copies, periods and the test for a rise, each on its own."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kpe_spark.columnar import strings
from kpe_spark.report import rising
from kpe_spark.report.copies import signatures
from kpe_spark.report.periods import timelines

POST = "Win a trip to the coast, 3 days left @ana https://example.org/a"


def signature(text):
    return signatures(strings.from_list(["", text, "after"]))[1]


@pytest.mark.parametrize(
    "copy",
    [
        f"RT @harbour_desk: {POST}",
        "Win a trip to the coast, 1,250 days left @bo @cy@example.social http://t.example/Zq",
        "WIN a trip to the coast!!\n12 days left 🎉❤️ … www.example.org",
        "@bo Win a trip to the coast (7) days left example.org/other",
        f"#Eurovision {POST} #deals #free_stuff",
    ],
)
def test_a_near_copy_has_the_same_signature(copy):
    assert signature(copy) == signature(POST)


def test_other_words_in_any_script_make_another_text():
    texts = [
        POST,
        POST.replace("coast", "hills"),
        "港に3隻",
        "港に3人",
        "سوق 5",
        "ميناء 5",
        "é",
        "è",
    ]
    assert len({signature(text) for text in texts} - {0}) == len(texts)
    assert signature("@ana 12 https://example.org 🎉") == 0


def test_the_score_and_p_value_agree_with_scipy():
    counts = rising.Counts(np.array([9, 40, 6]), np.array([0, 200, 31]), 300, 8000)
    for at, (latest, before) in enumerate(zip(counts.latest, counts.before, strict=True)):
        table = [[latest, 300 - latest], [before, 8000 - before]]
        g = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
        p = stats.binomtest(latest, latest + before, 300 / 8300, "greater").pvalue
        assert (counts.scores[at], counts.p_values[at]) == pytest.approx((g, p))


def test_discoveries_agree_with_scipy():
    p_values = np.random.default_rng(0).random(200) ** 4
    expected = stats.false_discovery_control(p_values) <= rising.FALSE_DISCOVERIES
    assert 0 < expected.sum() < 200
    assert list(rising.discoveries(p_values, 200)) == list(expected)


def timeline(documents: dict[str, int], paper=False):
    days = np.array(list(documents), "M8[D]").view(np.int64)
    rows = {"paper": paper, "day": days, "model": "", "documents": list(documents.values())}
    [found] = timelines(pd.DataFrame(rows))
    return found


def every(first, last, documents, step="D"):
    return dict.fromkeys(pd.date_range(first, last, freq=step).strftime("%Y-%m-%d"), documents)


MAY = every("2024-05-01", "2024-05-31", 100)


@pytest.mark.parametrize(
    ("documents", "latest", "earlier", "shown", "strays"),
    [
        (MAY, "2024-05-31", "2024-05-03 to 2024-05-30", "day", 0),
        (MAY | {"2024-06-01": 40}, "2024-06-01", "2024-05-04 to 2024-05-31", "day", 0),
        (MAY | {"2024-06-01": 3}, "2024-05-31 to 2024-06-01", "2024-05-03 to 2024-05-30", "day", 0),
        (
            MAY | {"1987-03-02": 4, "2025-05-09": 9},
            "2024-05-31",
            "2024-05-03 to 2024-05-30",
            "day",
            13,
        ),
        (
            MAY | {"1970-01-01": 9000, "2099-12-31": 9000},
            "2024-05-31",
            "2024-05-03 to 2024-05-30",
            "day",
            18000,
        ),
        (
            every("2024-05-01", "2024-05-31", 24) | {"2024-06-01": 8},
            "2024-05-31 to 2024-06-01",
            "2024-05-03 to 2024-05-30",
            "day",
            0,
        ),
        # Collecting stopped, and began again.
        (MAY | {"2024-11-05": 90}, "2024-11-05", "2024-05-04 to 2024-11-04", "day", 0),
        (
            every("2020-01-01", "2024-05-31", 500),
            "2024-05-31",
            "2024-05-03 to 2024-05-30",
            "week",
            0,
        ),
        (
            every("2024-01-01", "2024-05-26", 4),
            "2024-05-20 to 2024-05-26",
            "2024-02-26 to 2024-05-19",
            "week",
            0,
        ),
        (every("2009-01-01", "2024-05-31", 1), "2024-05", "2023-05 to 2024-04", "month", 0),
    ],
)
def test_the_periods_of_posts(documents, latest, earlier, shown, strays):
    found = timeline(documents)
    assert (found.comparison.latest_days, found.comparison.earlier_days) == (latest, earlier)
    assert (found.unit, found.strays) == (shown, strays)


def test_the_periods_of_papers():
    years = every("2005-01-01", "2024-01-01", 50, "YS")
    found = timeline(years | {"1900-01-01": 30, "2025-01-01": 2, "2099-01-01": 1}, paper=True)
    assert (found.comparison.latest_days, found.comparison.earlier_days) == (
        "2024 to 2025",
        "2014 to 2023",
    )
    assert (len(found.edges) - 1, found.strays) == (21, 31)


def test_one_day_is_compared_with_nothing():
    found = timeline({"2024-05-01": 500})
    assert (found.comparison, found.why_not) == (None, "All the dated posts are from one day.")
