import gzip
import json
from pathlib import Path

import pytest
from deltalake import DeltaTable

from kpe_spark.nightly import forget, night
from kpe_spark.nightly.settings import ForgetSettings, NightlySettings

TOPICS = ["Tide tables", "Harbour seals", "Ferry timetables", "Lighthouse keepers", "Sea glass"]


class Site:
    """An archive and its table."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.archive, self.table = folder, folder / "archive", folder / "table"
        self.archive.mkdir(parents=True)

    @staticmethod
    def post(number: int, day: int | None = 1, **members: object) -> dict:
        return {
            "id": f"post{number}",
            "text": f"{TOPICS[number % 5]} delight village {number}",
            "created_at": day and f"2024-05-{day:02}T12:00:00Z",
        } | members

    def lines(self, posts) -> bytes:
        """Numbers give posts with no id, which only the ledger can keep from doubling."""
        posts = [self.post(it, id=None) if isinstance(it, int) else it for it in posts]
        return "".join(json.dumps(post) + "\n" for post in posts).encode()

    def write(self, name: str, content, mode: str = "wb") -> Path:
        content = content if isinstance(content, bytes) else self.lines(content)
        path = self.archive / name
        with path.open(mode) as file:
            file.write(gzip.compress(content) if name.endswith(".gz") else content)
        return path

    def append(self, name: str, content) -> Path:
        return self.write(name, content, "ab")

    def run(self, **settings):
        given = {"inputs": self.archive, "output": self.table, "method": "textrank"} | settings
        return night.run(NightlySettings.parse(given))

    def forget(self, *ids: str, **settings):
        (self.folder / "ids.txt").write_text("\n".join(ids))
        given = {"output": self.table, "ids": self.folder / "ids.txt"} | settings
        return forget.run(ForgetSettings.parse(given))

    def rows(self) -> list[dict]:
        rows = DeltaTable(self.table).to_pyarrow_dataset().to_table().to_pylist()
        return sorted(rows, key=lambda row: (row["day"], row["id"] or "", row["text"] or ""))

    def column(self, name: str) -> list:
        return [row[name] for row in self.rows()]

    def numbers(self) -> list[int]:
        return sorted(int(text.split()[-1]) for text in self.column("text"))

    def set_aside(self) -> list[dict]:
        files = sorted(self.table.glob("_set-aside/*"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]


@pytest.fixture
def make_site(tmp_path: Path):
    return lambda name: Site(tmp_path / name)


@pytest.fixture
def site(make_site) -> Site:
    return make_site("a site")
