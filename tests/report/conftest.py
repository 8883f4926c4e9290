import csv
import json
import random
import string
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

from kpe_spark.pipelines import report as pipeline

FIRST_DAY = datetime(2024, 5, 1, 12, tzinfo=UTC)
USUAL = [f"{a} {b}" for a in ("tide", "ferry", "seal", "kelp") for b in ("walk", "chart", "song")]


class Writer:
    """Writes results by hand, so that no test depends on what a model finds."""

    def __init__(self) -> None:
        self.chance = random.Random(0)

    def word(self) -> str:
        return "".join(self.chance.choices(string.ascii_lowercase, k=8))

    def mentions(self, text: str, phrases, field="text", item=None) -> list[dict]:
        return [
            {"phrase": it, "key": it.lower(), "score": 1.0, "field": field, "item": item}
            | {"start": text.index(it), "end": text.index(it) + len(it)}
            for it in phrases
        ]

    def post(self, day: int | None, *phrases: str, text: str | None = None) -> dict:
        text = text or f"{self.word()} {', '.join(phrases)}"
        time = None if day is None else (FIRST_DAY + timedelta(days=day)).isoformat()
        found = self.mentions(text, phrases)
        return {"id": self.word(), "text": text, "created_at": time, "keyphrases": found}

    def posts(self, count: int, day: int | None, *phrases: str) -> list[dict]:
        return [self.post(day, *phrases) for _ in range(count)]

    def usual(self, days, a_day: int = 60) -> list[dict]:
        return [self.post(day, *self.chance.sample(USUAL, 2)) for day in days for _ in range(a_day)]

    def paper(self, year: int | None, in_title: str, cited: str | None = None) -> dict:
        title, references = f"On {in_title} {self.word()}", ["Other work", f"A survey of {cited}"]
        found = self.mentions(title, [in_title], "title")
        found += self.mentions(references[1], [cited] if cited else [], "references", 1)
        return {"title": title, "references": references, "year": year, "keyphrases": found}


class Report(NamedTuple):
    page: Path
    tables: Path
    notes: str

    def __getattr__(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.tables / f"{name.replace('_', '-')}.csv")

    def total(self, what: str) -> int:
        return self.totals.set_index("what")["count"][what]

    def cells(self, name: str) -> list[list[str]]:
        with (self.tables / name).open(newline="", encoding="utf-8") as file:
            return list(csv.reader(file))


@pytest.fixture
def write() -> Writer:
    return Writer()


@pytest.fixture
def saved(tmp_path_factory):
    def save(records: list[dict], name: str = "results.jsonl") -> Path:
        file = tmp_path_factory.mktemp("results") / name
        file.write_text("".join(json.dumps(it) + "\n" for it in records))
        return file

    return save


@pytest.fixture
def report(tmp_path_factory, saved):
    """Each input is a path, or a list of records."""

    def run(*inputs, **options) -> Report:
        folder = tmp_path_factory.mktemp("report")
        paths = [saved(it) if isinstance(it, list) else it for it in inputs]
        places = {"inputs": paths, "output": folder / "report.html", "tables": folder / "tables"}
        _, notes = pipeline.run(pipeline.ReportSettings.parse(places | options))
        return Report(folder / "report.html", folder / "tables", "\n".join(notes))

    return run
