"""The manual's examples, its links, and the package's list of folders."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("kpe_spark/models/*/README.md")]
EXAMPLES = ["README.md", "docs/python.md", "docs/vocabulary.md", "docs/spark-ml.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("code", [code for page in EXAMPLES for code in blocks(page, "python")])
def test_a_python_example_prints_its_closing_comment(code, spark, capsys):
    exec(code, {})
    assert f"# {capsys.readouterr().out}" == code.splitlines(keepends=True)[-1]


def test_the_readmes_commands(tmp_path):
    for folder in ("samples", "jobs"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    _, commands = blocks("README.md", "sh")
    done = subprocess.run(
        ["bash", "-ec", commands],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
    assert b"morning ferry" in done.stdout
    for name in ("tagged.jsonl", "tagged.csv"):
        assert "ferry terminal" in (tmp_path / "out" / name).read_text("utf-8")
    assert list((tmp_path / "out" / "tagged").glob("*.parquet"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(it.parent.relative_to(ROOT).parts) for it in ROOT.glob("kpe_spark/**/*.py")}
    assert set(listed) == found | {"kpe_spark.udfs"}
