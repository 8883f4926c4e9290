import io
from collections import Counter

import openpyxl
import pytest

from kpe_spark.formats.batch import DELETION
from kpe_spark.formats.listing import list_files
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.papers.citations import cited_title
from kpe_spark.formats.reading import read_file

OTTERS = "Otters in kelp forests"
PAPERS = {
    "pubmed.xml": [
        {
            "id": "101",
            "title": "Growth of Laminaria in CO2.",
            "abstract": "Kelp grows.\nIt grows fast.",
            "keywords": ["kelp"],
            "references": [OTTERS],
            "reference_ids": ["10.5555/otters", "pmid:102"],
            "year": 2019,
            "doi": "10.5555/kelp",
        },
        {"id": "102", "title": "Sand dunes", "year": 2002, "lang": "en", "pmid": "102"},
    ],
    "tei.xml": [
        {
            "id": "10.5555/kelp",
            "title": "Kelp growth",
            "abstract": "Kelp grows. It grows fast.",
            "keywords": ["kelp"],
            "sections": [
                {"heading": "Introduction", "text": "Otters [1] eat.\nUrchins\nThey graze."},
                {"heading": "Conclusion", "text": "Done."},
            ],
            "references": [OTTERS, "Sand dunes"],
            "reference_ids": ["10.5555/otters"],
            "year": 2020,
        }
    ],
    "s2orc.jsonl": [
        {
            "id": "201",
            "title": "Kelp growth",
            "abstract": "Kelp grows.",
            "sections": [{"heading": "Introduction", "text": "One.\nTwo."}],
            "references": [OTTERS],
            "reference_ids": ["202"],
            "year": 2020,
        },
        {
            "id": "202",
            "title": "Otters",
            "abstract": "They eat.",
            "sections": [{"heading": "Methods", "text": "We look."}],
            "references": ["Sand dunes"],
            "reference_ids": ["203"],
            "doi": "10.5555/otters",
        },
    ],
    "openalex.json": [
        {
            "title": "Growth of Laminaria",
            "abstract": "Kelp grows and kelp grows",
            "keywords": [],
            "reference_ids": ["https://openalex.org/W2"],
        },
        {"id": "https://openalex.org/W2", "abstract": None, "doi": "10.5555/otters", "pmid": "103"},
    ],
    "crossref.json": [
        {
            "title": "Kelp growth: CO2 & light",
            "abstract": "Kelp grows.\np < 0.05",
            "references": [OTTERS, "How sand moves"],
            "reference_ids": ["10.5555/otters"],
            "year": 2020,
        },
        {"id": "10.5555/bare", "title": None, "year": None},
    ],
    "aminer.json": [
        {"id": "5a1", "title": "The call NumberInt(3), explained", "year": 2020},
        {"id": "302", "abstract": "They eat", "references": [], "reference_ids": ["303"]},
    ],
    "arxiv.jsonl": [
        {
            "id": "0704.0010",
            "title": "Kelp and the Schrödinger equation",
            "abstract": "Kelp grows as $t^2$.\nIt is fast.",
            "year": 2007,
        }
    ],
    "scopus.csv": [
        {
            "id": "2-s2.0-1",
            "abstract": "Kelp grows.",
            "keywords": ["kelp", "CO2"],
            "references": ["Otters, urchins and kelp"],
        },
        {
            "id": "2-s2.0-2",
            "abstract": None,
            "references": ["Sand, wind and dunes", "A book of shores"],
        },
    ],
    "wos.txt": [
        {
            "id": "WOS:0001",
            "title": "Kelp growth in cold water",
            "keywords": ["kelp", "cold water"],
            "reference_ids": ["10.5555/otters"],
            "year": 2020,
        },
        {"title": "Sand dunes", "abstract": None},
    ],
    "ris.ris": [
        {
            "id": "10.5555/kelp",
            "title": "Kelp growth",
            "abstract": "Kelp grows in cold water.",
            "keywords": ["kelp", "cold water", "otters"],
            "year": 2020,
            "lang": "en",
        },
        {"id": "007", "title": "Sand dunes"},
    ],
    "bibtex.bib": [
        {
            "id": "quill2020",
            "title": "Kelp in CO2 near Malmö",
            "abstract": "Kelp grows 5% a day, and more in R&D tanks.",
            "keywords": ["kelp", "cold water"],
            "year": 2020,
        },
        {"id": "dune1999", "title": "Shore dunes", "year": 1999},
    ],
}


@pytest.mark.parametrize("name", PAPERS)
def test_each_format_is_known_by_its_content_and_gives_the_record(read_sample, name):
    outcome = read_sample(name)
    for record, expected in zip(outcome.records, PAPERS[name], strict=True):
        assert {field: record[field] for field in expected} == expected
        assert record["kind"] == "paper"
    assert read_sample(name, format=name.partition(".")[0]).records == outcome.records


@pytest.mark.parametrize("name", PAPERS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_give_the_same(read, read_sample, samples, name, encoding):
    saved = samples[name].decode().replace("\n", "\r\n").encode(encoding)
    assert read("file", saved).records == read_sample(name).records


@pytest.mark.parametrize("format", ["bibtex", "ris", "wos", "pubmed", "tei"])
def test_a_file_with_no_entry_is_set_aside(read, format):
    assert read("a", "some words\nand more\n", format=format).reasons == ["not a record"]


def test_pubmed_update_files_delete_citations(read_sample):
    events = read_sample("pubmed.xml").events
    assert [(it.kind, it.namespace, it.id) for it in events] == [
        (DELETION, "pubmed", "7"),
        (DELETION, "pubmed", "8"),
    ]


@pytest.mark.parametrize(
    ("written", "title"),
    [
        (r"\texttt{kelp} \textsf{and} \mbox{sand} in \LaTeX{}", "kelp and sand in LaTeX"),
        (r"\href{https://shore.example/a_b}{Kelp} in Malm\"o", "Kelp in Malmö"),
        (r"p {\textless} 0.05 in sea{\textunderscore}grass", "p < 0.05 in sea_grass"),
        (r"{\textless}i{\textgreater}Laminaria{\textless}/i{\textgreater}", "Laminaria"),
        ("<i>Kelp</i> &amp; otters", "Kelp & otters"),
    ],
)
def test_bibtex_markup_costs_no_words(read, written, title):
    assert read("a.bib", f"@article{{a, title={{{written}}}}}").column("title") == [title]


@pytest.mark.parametrize("doi", ["{10.5555/a_b}", r"10.5555/a{\_}b", r"10.5555/a\_b"])
def test_a_doi_in_bibtex_loses_its_escapes(read, doi):
    assert read("a.bib", f"@article{{a, doi={{{doi}}}}}").column("doi") == ["10.5555/a_b"]


@pytest.mark.parametrize(
    ("abstract", "notice"),
    [
        ("Kelp grows.", "Copyright: © 2022 Quill et al."),
        ("Kelp “grows.”", "© 2022 Shore Press."),
        ("Kelp grows.", "© 2022 Quill." + " Anyone may copy this." * 20),
    ],
    ids=["colon", "quote", "licence"],
)
def test_scopus_abstracts_lose_the_copyright_notice(read, abstract, notice):
    outcome = read("a.csv", f"Title,Abstract,EID\nKelp,{abstract} {notice},1\n")
    assert outcome.column("abstract") == [abstract]


@pytest.mark.parametrize(
    "abstract",
    [
        "Kelp grows. (C) 2007 Shore Press Ltd. All rights reserved.",
        "Kelp grows.© 2022 The Authors.",
        "Kelp grows. Crown Copyright (c) 2008 Published by Shore Inc.",
        "Kelp grows. Copyright 2001 Shore Press.",
        "Kelp grows. Published by Elsevier B.V.",
        "Kelp grows. This article is protected by copyright. All rights reserved.",
        "Kelp grows. (PsycINFO Database Record (c) 2016 APA, all rights reserved)",
        "© 2018 Shore Science B.V. All rights reserved. Kelp grows.",
    ],
)
def test_every_format_of_papers_drops_copyright_notices(read, abstract):
    meta = f"<article-meta><abstract><p>{abstract}</p></abstract></article-meta>"
    files = {
        "a.ris": f"TY  - JOUR\nAB  - {abstract}\nER  - \n",
        "b.txt": f"PT J\nAU Quill, A\nTI Kelp\nAB {abstract}\nER\n",
        "c.nxml": f"<article><front>{meta}</front></article>",
    }
    assert read(files).column("abstract") == ["Kelp grows."] * 3


@pytest.mark.parametrize(
    "abstract",
    [
        "Kelp is free. Copyright law protects its maps.",
        "We timed it with KelpTool © and Otter©. Both work.",
        "We use (a) maps, (b) dives and (c) 2005 Shore Survey data.",
        "Maps were drawn. (c) 2000 dives were made.",
    ],
)
def test_an_abstract_that_only_looks_like_a_notice_is_whole(read, abstract):
    assert read("a.ris", f"TY  - JOUR\nAB  - {abstract}\nER  - \n").column("abstract") == [abstract]


def test_an_early_access_paper_has_a_year(read):
    assert read("a", "PT J\nTI Kelp\nEA JAN 2021\nER\n").column("year") == [2021]


def test_web_of_science_as_a_table(read):
    table = (
        'PT\tAU\tTI\tDE\tCR\tUT\nJ\tQuill, A\t"Kelp" growth\ta; b\tX, DOI 10.5555/a; Y\tWOS:1\t\n'
    )
    [record] = read("savedrecs.txt", table.encode("utf-16")).records
    assert (record["title"], record["keywords"]) == ('"Kelp" growth', ["a", "b"])
    assert record["reference_ids"] == ["10.5555/a"]


@pytest.mark.parametrize(
    ("name", "sound", "broken"),
    [
        ("pubmed.xml", b"</Abstract>", b""),
        ("scopus.csv", b"Kelp growth", b"Kelp \xff growth"),
        ("wos.txt", b"ER\n", b""),
        ("wos.txt", b"PT J\n", b"\n"),
        ("ris.ris", b"ER  - \n", b""),
        ("bibtex.bib", b'{\\"o}},', b'{\\"o},'),
        ("bibtex.bib", b"@Article", b"Article"),
        ("s2orc.jsonl", b'"201"', b"[201]"),
        ("openalex.json", b"[1, 4]", b"[1, 4"),
        ("crossref.json", b'["Kelp growth"]', b'["Kelp growth]'),
    ],
)
def test_a_broken_paper_costs_that_paper_alone(read, read_sample, samples, name, sound, broken):
    outcome = read(name, samples[name].replace(sound, broken, 1), format=name.partition(".")[0])
    assert outcome.column("id") == read_sample(name).column("id")[1:]
    assert len(outcome.set_aside) == 1


@pytest.mark.parametrize("name", ["pubmed.xml", "tei.xml"])
def test_xml_cannot_name_another_file(read, samples, tmp_path, name):
    (secret := tmp_path / "secret.txt").write_text("a secret")
    root = samples[name].decode().partition("?>")[2].replace("Kelp grows", "&x;")
    outcome = read(name, f'<!DOCTYPE a [<!ENTITY x SYSTEM "{secret.as_uri()}">]>{root}')
    assert outcome.records[0]["abstract"].startswith("\ufffd")


@pytest.mark.parametrize(
    "citation",
    [
        "Marsh B, van Dune CD, et al. Otters in kelp forests. Shore Stud. 2001;1:2-3.",
        "12. Marsh, B., & Dune, C. D. (2001). Otters in kelp forests. Shore Studies, 1, 2-3.",
        "Marsh, B., Dune, C.-D.: Otters in kelp forests. In: Shores, pp. 2-3 (2001)",
        "Marsh B, Dune CD (2001a) Otters in kelp forests. Shore Stud 1:2-3",
        "Marsh B, Quill A & Dune CD Otters in kelp forests. Shore Stud 1, 2-3 (2001).",
        "[3] B. Marsh and C. D. Dune, “Otters in kelp forests,” Shore Stud., vol. 1, 2001.",
        "Bo J. Marsh and Cy Dune. 2001. Otters in kelp forests. In Shores.",
    ],
)
def test_a_citation_gives_its_title(citation):
    assert cited_title(citation) == OTTERS


@pytest.mark.parametrize(
    "citation",
    [
        "Shore Stud. 2002 Mar;2(1):4-5",
        "Biochem J. 2003 Aug 1;31(15):e82",
        "Marsh B. J Shore Stud. 2001;1:2.",
        "Marsh, B. (2001) J. Shore Stud. 1, 2-3",
        "Aa B, " * 5000,
        "",
    ],
    ids=lambda citation: citation[:20],
)
def test_a_citation_without_a_title_gives_none(citation):
    assert cited_title(citation) is None


def test_the_public_samples_are_read_whole(shared_data):
    records, faults = Counter(), []
    for file in list_files([str(shared_data / "formats")]):
        for batch in read_file(file, ReadOptions()):
            if len(batch.records):
                assert batch.records["kind"].null_count == 0
                records[file.location.parent.name] += len(batch.records)
            faults += batch.set_aside
    # As counted by those who published them.
    expected = {"aminer-dblp": 169, "arxiv": 220, "grobid-tei": 5, "openalex": 49, "reddit": 58}
    expected |= {"pubmed-xml": 182, "s2orc": 105, "scopus-csv": 58, "twitter-archive": 116}
    expected |= {"crossref": 22, "twitter-v1": 33, "twitter-v2": 135, "wos": 93}
    assert {name: records[name] for name in expected} == expected
    assert [(it.reason, it.line) for it in faults] == [("broken JSON", 8)]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_medline_gives_a_record_a_citation(read, samples, line_end):
    outcome = read("a.txt", line_end + samples["medline.nbib"].replace(b"\n", line_end))
    assert outcome.column("id") == ["101", "102", "103"]
    assert outcome.column("title") == [
        "Growth of kelp in cold water.",
        "Sand dunes",
        "Les loutres.",
    ]
    assert outcome.column("lang") == ["en", "en", "fr"]
    kelp = outcome.records[0]
    assert kelp["abstract"] == "Kelp grows. It grows fast."
    assert kelp["keywords"] == ["kelp", "cold water"]
    assert (kelp["year"], kelp["doi"], kelp["pmcid"]) == (2019, "10.5555/kelp", "PMC7")
    assert not outcome.set_aside


def test_medline_citations_that_run_together_are_set_aside(read, samples):
    outcome = read("a.nbib", samples["medline.nbib"].replace(b"PMID- 102\n", b""))
    assert (outcome.column("id"), outcome.reasons) == (["103"], ["broken entry"])


@pytest.mark.parametrize("separator", [",", "\t", None], ids=["csv", "tsv", "xlsx"])
def test_web_of_science_with_long_headings(read, separator):
    rows = [
        ["Article Title", "Author Keywords", "Keywords Plus", "Abstract", "UT (Unique WOS ID)"],
        ["Kelp growth", "a; b", "C", "Kelp grows.", "WOS:1"],
    ]
    if separator:
        content = "".join(separator.join(row) + "\n" for row in rows)
    else:
        workbook, saved = openpyxl.Workbook(), io.BytesIO()
        for row in rows:
            workbook.active.append(row)
        workbook.save(saved)
        content = saved.getvalue()
    name = "a.csv" if separator else "a.xlsx"
    [record] = read(name, content).records
    assert (record["id"], record["title"]) == ("WOS:1", "Kelp growth")
    assert (record["abstract"], record["keywords"]) == ("Kelp grows.", ["a", "b"])
    assert read(name, content, format=name[2:]).column("Keywords Plus") == ["C"]


@pytest.mark.parametrize(
    ("written", "title"),
    [
        (r"$5 in Malm\"o", "$5 in Malmö"),
        (r"US$5 in Malm\"o, US$6 or $7-$8", "US$5 in Malmö, US$6 or $7-$8"),
        (r"5$ or 6$ in Malm\"o", "5$ or 6$ in Malmö"),
        (r"$5 for $\alpha$ and \$6 for $2\pi$", "$5 for α and $6 for 2π"),
        (r"$\alpha$5 and 5$\beta$", "α5 and 5β"),
    ],
)
def test_bibtex_tells_dollars_from_formulas(read, written, title):
    assert read("a.bib", f"@article{{a, title={{{written}}}}}").column("title") == [title]


@pytest.mark.parametrize(
    ("kind", "tag", "title"), [("CHAP", "CT", "Kelp"), ("BOOK", "BT", "Kelp"), ("CHAP", "BT", None)]
)
def test_the_title_tag_in_ris_depends_on_the_type(read, kind, tag, title):
    entry = f"TY  - {kind}\n{tag}  - Kelp\nAB  - It grows.\nER  - \n"
    assert read("a.ris", entry).column("title") == [title]
