import json
from pathlib import Path

import pytest

TOPICS = ["Tide tables", "Harbour seals", "Ferry timetables", "Lighthouse keepers", "Sea glass"]


@pytest.fixture
def posts() -> list[dict]:
    return [
        {
            "id": f"{number:03}",
            "text": f"{TOPICS[number % 5]} delight the coastal village, says {TOPICS[number % 3]}",
            "likes": number,
        }
        for number in range(60)
    ]


@pytest.fixture
def posts_file(tmp_path: Path, posts: list[dict]) -> Path:
    path = tmp_path / "posts.jsonl"
    path.write_text("".join(json.dumps(post) + "\n" for post in posts))
    return path


@pytest.fixture(params=["in-process", "spark"])
def engine(request: pytest.FixtureRequest) -> dict:
    """The settings that choose each way of running. On Spark a job joins the tests' session."""
    if request.param == "in-process":
        return {}
    request.getfixturevalue("spark")
    return {"master": "local[2]"}
