import json
from pathlib import Path

import pytest

import kpe_spark

FILES = ["hard-texts.jsonl", "more-hard-texts.jsonl"]
CASES = [
    json.loads(line)
    for name in FILES
    for line in (Path(__file__).parent / name).read_text("utf-8").split("\n")
    if line
]


@pytest.fixture(scope="module")
def textrank():
    return kpe_spark.load("textrank")


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_hard_text(textrank, case):
    phrases = {keyphrase.phrase for keyphrase in textrank.extract([case["text"]])[0]}
    assert not (case.get("none") and phrases)
    assert phrases >= set(case.get("has", []))
    assert phrases.isdisjoint(case.get("never", []))
    assert "one_of" not in case or len(phrases & set(case["one_of"])) == 1
