import json
import random

import pytest
from pyspark.sql import functions as F

from kpe_spark import KpeError
from kpe_spark.pipelines import assemble as job
from kpe_spark.pipelines.assemble_ids import key_of

SPELLINGS = {
    "10.5555/a+b<1>": [
        " 10.5555/A+B<1>\n",
        "DOI: 10.5555/a+b<1>",
        "doi.org/10.5555/A+b<1>",
        "http://dx.doi.org/10.5555%2Fa+b%3C1%3E",
        "HTTPS://DOI.ORG/10.5555/a%2Bb%3c1%3e",
        "info:doi/10.5555/a+b<1>",
    ],
    "10.5555/100%": ["https://doi.org/10.5555/100%"],
    "pmid:12": ["PMID: 12", "https://pubmed.ncbi.nlm.nih.gov/12/", "ncbi.nlm.nih.gov/pubmed/12"],
    "PMC12": ["pmc12", "PMCID: PMC12", "https://pmc.ncbi.nlm.nih.gov/articles/PMC12/"],
    "W12": ["w12", "https://openalex.org/W12", "https://api.openalex.org/works/W12"],
    "Conf/X-012": ["Conf/X-012"],
    "012": ["012"],
    None: ["", " ", None],
}


def run(tmp_path, papers, **settings):
    (tmp_path / "papers.jsonl").write_text("\n".join(map(json.dumps, papers)))
    output = tmp_path / "corpus.jsonl"
    summary = job.run(
        job.AssembleSettings(inputs=tmp_path / "papers.jsonl", output=output, **settings)
    )
    return [json.loads(line) for line in output.read_text().splitlines()], summary


def test_ids_have_one_key_however_they_are_written(spark):
    pairs = [(id, key) for key, ids in SPELLINGS.items() for id in ids]
    ids = spark.range(1).select(F.explode(F.lit([id for id, _ in pairs])).alias("id"))
    assert [tuple(row) for row in ids.select("id", key_of(F.col("id"))).collect()] == pairs


def test_titles_come_from_the_input_and_the_table(spark, tmp_path):
    (tmp_path / "titles.csv").write_text("DOI,Title\n10.5555/OUT,Kelp\n10.5555/a,Old name\n")
    papers = [
        {"id": "PMC1", "doi": "10.5555/A", "pmid": "71", "title": "Seals", "a.b": 1},
        {"id": "8", "pmid": "72", "doi": "n/a", "title": "Tides", "cited_by": ["Held"]},
        {
            "title": "No id",
            "reference_ids": ["10.5555/out", "n/a", "pmid:72", "72", None, "doi:10.5555/a", "pmc1"],
        },
        {"id": "x", "title": "Gulls", "reference_ids": ["71", "8", "8"], "references": ["SEALS."]},
        {"id": "x", "title": " ", "reference_ids": ["x"]},
    ]
    records, summary = run(tmp_path, papers, titles=tmp_path / "titles.csv")
    assert [(it["references"], it["cited_by"]) for it in records] == [
        ([], ["Gulls", "No id"]),
        ([], ["Held", "Gulls", "No id"]),
        (["Kelp", "Tides", "Seals", "Seals"], []),
        (["SEALS.", "Tides"], []),
        (["Gulls"], []),
    ]
    assert [{name: it[name] for name in papers[0]} for it in records][0] == papers[0]
    assert summary.counts == {job.RESOLVED: 7, job.UNRESOLVED: 2}


def test_hubs_change_nothing_but_their_own_sample(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "HUB_CITATIONS", 8)
    chance = random.Random(0)
    cites = [[0, *chance.sample(range(1, 330), 5)] for _ in range(300)]
    papers = [
        {"id": f"p{n}", "title": f"Title {n}", "reference_ids": [f"p{it}" for it in cited]}
        for n, cited in enumerate(cites)
    ]
    records, summary = run(tmp_path, papers, max_cited_by=40)
    for n, record in enumerate(records):
        citing = sorted(f"Title {it}" for it, cited in enumerate(cites) if n in cited)
        assert record["references"] == [f"Title {it}" for it in cites[n] if it < 300]
        assert record["cited_by"] == citing or n == 0
    assert len(set(records[0]["cited_by"]) & {it["title"] for it in papers}) == 40
    unresolved = sum(it >= 300 for cited in cites for it in cited)
    assert summary.counts == {
        job.RESOLVED: 1800 - unresolved,
        job.UNRESOLVED: unresolved,
        job.CAPPED: 1,
    }


@pytest.mark.parametrize(
    ("header", "message"),
    [("id,title", "--column reference_ids=NAME"), ("title,reference_ids", "--titles")],
)
def test_missing_columns_are_named_before_spark_starts(tmp_path, header, message):
    (papers := tmp_path / "papers.csv").write_text(f"{header}\na,b\n")
    with pytest.raises(KpeError, match=message):
        job.run(job.AssembleSettings(inputs=papers, output=tmp_path / "corpus"))


def test_a_sources_own_ids_match_only_within_its_namespace(spark, tmp_path):
    table = "id,namespace,title\n7,a,Seven of a\n7,b,Seven of b\n8,b,Eight of b\n9,,Nine\n"
    (tmp_path / "titles.csv").write_text(table)
    cited = {"title": "Citing", "reference_ids": ["1", "2", "10.5555/b", "7", "8", "9"]}
    papers = [
        {"id": "1", "namespace": "a", "title": "Seals"},
        {"id": "1", "namespace": "b", "title": "Gulls"},
        {"id": "2", "namespace": "b", "title": "Tides", "doi": "10.5555/b"},
        cited | {"namespace": "a"},
        cited,
    ]
    records, _ = run(tmp_path, papers, titles=tmp_path / "titles.csv")
    assert [it["cited_by"] for it in records[:3]] == [["Citing"], [], ["Citing"] * 2]
    assert [it["references"] for it in records[3:]] == [
        ["Seals", "Tides", "Seven of a", "Nine"],
        ["Tides", "Eight of b", "Nine"],
    ]
