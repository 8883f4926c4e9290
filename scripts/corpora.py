"""The public data sets, as lists of records."""

import gzip
import json
from pathlib import Path
from typing import Any


def read_records(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_raw_posts(data: Path) -> list[dict[str, Any]]:
    return [post for path in sorted(data.glob("posts/raw/*.gz")) for post in read_records(path)]
