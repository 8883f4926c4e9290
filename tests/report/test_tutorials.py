"""Each tutorial's commands, in order, as a reader would type them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def follow(tmp_path):
    def run(name: str) -> Path:
        page = ROOT / "docs" / "tutorials" / name
        text = page.read_text("utf-8")
        assert all((page.parent / it).exists() for it in re.findall(r"\]\(([^)#]+)", text))
        (tmp_path / "samples").symlink_to(ROOT / "samples")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            command = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}[language]
            done = subprocess.run(
                [*command, code], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True
            )
            assert done.returncode == 0, done.stderr.decode()
        return tmp_path / "out"

    return run


def test_from_a_twitter_archive_to_a_report(follow):
    out = follow("twitter-archive.md")
    assert (out / "town-desk.html").stat().st_size < 5_000_000
    top, rising = (pd.read_csv(out / "town-desk-tables" / it) for it in ("top.csv", "rising.csv"))
    assert top.key.head(10).str.contains("ferry|terminal").any()
    assert re.search("flood|warning|river|power|bridge|shelter|sand|rescue", rising.key[0])
    assert not rising.key.str.contains("prize|draw").any()


def test_from_a_folder_of_papers_to_keywords_and_scores(follow):
    out = follow("papers.md")
    assert pd.read_csv(out / "keywords.csv").found.count() == 240
    assert pd.read_csv(out / "scores.csv").f1.max() > 0.5
    assert "papers got a phrase from the titles" in (out / "papers.html").read_text("utf-8")
