import json
import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "vocabulary.md"


def test_the_commands(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-ec", *re.findall("```sh\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PATH": path})
    assert {it["term"]: it["phrase"] for it in json.loads(printed)["keyphrases"]} == {
        "Lung Neoplasms": "cancer of the lung",
        "Vitamin B 12": "vitamin B12",
    }
