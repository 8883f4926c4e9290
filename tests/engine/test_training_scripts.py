from pathlib import Path

import numpy as np
import pytest

from kpe_spark.rankers.papers.statistics import Statistics
from kpe_spark.text.parts_of_speech import english_tagger


@pytest.fixture(autouse=True)
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")


def test_keyword_counts_leave_out_a_papers_own_group():
    from paper_counts import Gold, KeywordCounts

    def paper(topic, keyword):
        return {"title": f"On {topic}", "abstract": "", "keywords": [keyword], "stemmed": False}

    papers = [
        paper("tidal power", "Tidal Power"),
        paper("tidal power", "turbines"),
        paper("tides", "tidal-power"),
        paper("kelp farming", "kelp farms"),
    ]
    gold = Gold(papers)
    counts = KeywordCounts(papers, gold, groups=np.array([0, 1, 1, 0], np.uint8))

    def rows(groups):
        phrases = Statistics.of(counts.arrays(np.array(groups))).phrases
        found = phrases.rows[phrases.find(gold.hashes[[0, 3]])]
        return found[["papers", "keywords", "chosen"]].tolist()

    assert rows([True, True]) == [(2, 2, 1), (1, 1, 1)]
    assert rows([False, True]) == [(1, 1, 0), (0, 0, 0)]


@pytest.mark.parametrize(("corpus", "least"), [("ewt", 0.93), ("ark", 0.9), ("craft", 0.96)])
def test_the_bundled_tagger_is_accurate(shared_data, corpus, least):
    from treebanks import READERS, accuracy

    assert accuracy(english_tagger(), READERS[corpus](shared_data / "pos", "test")) >= least
