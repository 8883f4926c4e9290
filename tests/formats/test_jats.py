import csv
import gzip
import random

import pytest

from kpe_spark.formats import lines, xml_elements
from kpe_spark.formats.source import Span
from kpe_spark.sections import BODY_FIELDS

DOCTYPE = '<!DOCTYPE article PUBLIC "-//NLM//DTD JATS v1.2//EN" "JATS-archivearticle1.dtd">'
FULL = f"""<?xml version="1.0" encoding="UTF-8"?>{DOCTYPE}
<article xml:lang="EN"><front><article-meta>
<article-id pub-id-type="doi">10.5555/Seals.1</article-id>
<article-id pub-id-type="pmc">70</article-id><article-id pub-id-type="pmid">007</article-id>
<title-group><article-title>Haul-outs of <italic>Phoca
  vitulina</italic><xref ref-type="fn">*</xref></article-title>
<subtitle>a survey</subtitle></title-group>
<pub-date pub-type="pmc-release"><year>2021</year></pub-date>
<pub-date pub-type="epub"><year>2019</year></pub-date>
<abstract abstract-type="graphical"><p>A picture.</p></abstract>
<abstract><sec><title>Aims</title><p>We count seals.</p></sec>
<sec><title>Results</title><p>CO<sub>2</sub> rose.</p></sec></abstract>
<kwd-group kwd-group-type="abbreviations"><kwd>GPS</kwd></kwd-group>
<kwd-group><title>Keywords</title><kwd><italic>Phoca</italic> pups</kwd><kwd>tides</kwd></kwd-group>
<kwd-group xml:lang="fr"><kwd>phoques</kwd></kwd-group>
</article-meta></front>
<body><p>An opening.</p>
<sec><label>1.</label><title>Introduction</title>
<p>Seals rest.<sup><xref ref-type="bibr">1</xref></sup> They also<fig><caption><p>Map.</p>
</caption></fig> swim:<list><list-item><p>far</p></list-item></list>and fast.</p>
<sec><title>Genetic background</title><p>Little is known.</p></sec></sec>
<sec><title>Discussion</title><p>Counts vary.</p>
<sec><title>Conclusions</title><p>Count at low tide.</p></sec></sec></body>
<back><ref-list>
<ref><element-citation><article-title>Tides of the <italic>Wadden</italic> Sea</article-title>
<source>Tide Letters</source><pub-id pub-id-type="pmid">11</pub-id>
<pub-id pub-id-type="doi">10.5555/tides</pub-id></element-citation></ref>
<ref><mixed-citation publication-type="book"><source>The Seal Book</source></mixed-citation></ref>
<ref><mixed-citation publication-type="journal"><source>Tide Letters</source>
<pub-id pub-id-type="pmid">12</pub-id></mixed-citation></ref>
<ref><mixed-citation>Quill N. <ext-link xlink:href="https://doi.org/10.5555/q"/></mixed-citation>
</ref></ref-list></back>
<sub-article><front-stub><kwd-group><kwd>review</kwd></kwd-group></front-stub>
<body><p>Dear editor.</p></body><back><ref-list><ref><element-citation>
<article-title>Reviewing</article-title></element-citation></ref></ref-list></back></sub-article>
</article>"""


def article(title="Seals", meta=""):
    return (
        f"<article><front><article-meta><title-group><article-title>{title}</article-title>"
        f"</title-group>{meta}</article-meta></front></article>\n"
    )


def article_set(*articles):
    return f"<pmc-articleset>\n{''.join(articles)}</pmc-articleset>"


def test_an_article_gives_the_record(read):
    assert read("any-name", FULL).records == [
        {
            "id": "PMC70",
            "title": "Haul-outs of Phoca vitulina: a survey",
            "abstract": "We count seals.\nCO2 rose.",
            "keywords": ["Phoca pups", "tides"],
            "sections": [
                {"heading": None, "text": "An opening."},
                {
                    "heading": "Introduction",
                    "text": "Seals rest. They also swim:\nfar\nand fast.\n"
                    "Genetic background\nLittle is known.",
                },
                {"heading": "Discussion", "text": "Counts vary."},
                {"heading": "Conclusions", "text": "Count at low tide."},
            ],
            "references": ["Tides of the Wadden Sea", "The Seal Book"],
            "reference_ids": ["10.5555/tides", "pmid:12", "10.5555/q"],
            "year": 2019,
            "lang": "en",
            "kind": "paper",
            "doi": "10.5555/Seals.1",
            "pmid": "007",
        }
    ]


def test_the_conclusion_is_found_inside_the_discussion(read):
    [sections] = read("a.xml", FULL).column("sections")
    assert [it.text for it in BODY_FIELDS["conclusion"](sections)] == ["Count at low tide."]


@pytest.mark.parametrize(
    ("group", "expected"),
    [
        ("><kwd>tides; seals;</kwd><kwd>ferries</kwd>", ["tides", "seals", "ferries"]),
        ("><kwd>Keywords: tides, seals, ferries</kwd>", ["tides", "seals", "ferries"]),
        ("><kwd>sand, silt, and clay</kwd><kwd>2,4-D</kwd>", ["sand, silt, and clay", "2,4-D"]),
        ("><nested-kwd><kwd>tides</kwd></nested-kwd>", ["tides"]),
        (' kwd-group-type="JEL"><kwd>Q22</kwd>', []),
        ("><title>Subject terms</title><kwd>Ecology</kwd>", []),
    ],
)
def test_keyword_groups(read, group, expected):
    meta = f"<kwd-group{group}</kwd-group>"
    assert read("a.xml", article(meta=meta)).column("keywords") == [expected]


def test_named_entities_need_no_dtd(read):
    doctype = '<!DOCTYPE article SYSTEM "jats.dtd" [<!ENTITY sea "Wadden Sea">]>'
    title = "&alpha;&nbsp;&LT; &sea; &amp; &unheard; <![CDATA[&beta;]]>"
    outcome = read("a.xml", doctype + article(title))
    assert outcome.column("title") == ["α < Wadden Sea & \ufffd &beta;"]


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE article [<!ENTITY x SYSTEM "{text}">]>',
        '<!DOCTYPE article SYSTEM "{dtd}">',
        '<!DOCTYPE article [<!ENTITY % outer SYSTEM "{dtd}"> %outer;]>',
    ],
)
def test_no_other_file_is_opened(read, tmp_path, doctype):
    (text := tmp_path / "private.txt").write_text("private")
    (dtd := tmp_path / "private.dtd").write_text('<!ENTITY x "private">')
    content = doctype.format(text=text.as_uri(), dtd=dtd.as_uri()) + article("Seals &x;")
    assert read("a.xml", content).column("title") == ["Seals \ufffd"]


def test_entities_that_multiply_are_refused(read):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    outcome = read("a.xml", f'<!DOCTYPE article [<!ENTITY e0 "ha">{entities}]>' + article("&e10;"))
    assert (outcome.records, outcome.reasons) == ([], ["broken XML"])


@pytest.mark.parametrize(
    "broken",
    [
        article("<italic>Open"),
        article("Cut")[:60] + "\n",
        article("No start").replace("<article>", ""),
        article("<italic>" * 300 + "</italic>" * 300),
    ],
)
@pytest.mark.parametrize("place", range(3))
def test_a_broken_article_costs_itself_alone(read, broken, place):
    articles = [article("One"), article("Two")]
    articles.insert(place, broken)
    outcome = read("set.xml", article_set(*articles))
    assert (outcome.column("title"), outcome.reasons) == (["One", "Two"], ["broken XML"])


def test_an_article_past_the_limit_is_set_aside(read, monkeypatch):
    monkeypatch.setattr(xml_elements, "MAX_RECORD_BYTES", 1 << 20)
    outcome = read("set.xml", article_set(article("One"), article("x" * 3_000_000), article("Two")))
    assert (outcome.column("title"), outcome.reasons) == (["One", "Two"], ["too long"])
    assert outcome.set_aside[0].line == 3


def test_articles_are_cut_alike_wherever_a_block_ends(read, monkeypatch):
    content = article_set("<!-- <article> -->", article("<![CDATA[</article>]]>"), article("Two"))
    for size in (1, 7, 64):
        monkeypatch.setattr(lines, "BATCH_BYTES", size)
        outcome = read("set.xml", content, spans=[Span(0, 50), Span(50)])
        assert (outcome.column("title"), outcome.reasons) == (["</article>", "Two"], [])


def test_an_oai_wrapper_and_its_namespaces(read):
    inner = article("<m:mi>x</m:mi>").replace("<article>", '<article xmlns="urn:jats">')
    content = f'<OAI-PMH xmlns="urn:oai" xmlns:m="urn:m"><metadata>{inner}</metadata></OAI-PMH>'
    assert read("oai.xml", content).column("title") == ["x"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1", "shift_jis"])
def test_encodings(read, encoding):
    content = f'<?xml version="1.0" encoding="{encoding}"?>' + article("5 ± 2")
    assert read("a.xml", content.encode(encoding)).column("title") == ["5 ± 2"]


def test_other_xml_is_not_taken_for_an_article(read):
    assert read("page.xml", "<html><article><p>Hi</p></article></html>").reasons == [
        "unknown format"
    ]
    assert read("page.xml", "<html/>", format="jats").reasons == ["not a record"]


def test_cut_or_garbled_files_give_a_record_or_a_reason(read):
    chance = random.Random(3)
    for _ in range(150):
        content = bytearray(FULL.encode())
        at = chance.randrange(1, len(content))
        content[at : at + chance.choice([1, 9, 9999])] = chance.randbytes(chance.randrange(3))
        stored = chance.choice([bytes(content), gzip.compress(content)[:-20]])
        outcome = read("a.nxml", stored)
        assert len(outcome.records) + len(outcome.set_aside) >= 1


def test_publishers_samples(read, shared_data):
    files = {it.name: it.read_bytes() for it in (shared_data / "formats/jats").glob("*xml")}
    outcome = read(files)
    found = {it["id"]: (len(it["keywords"]), len(it["references"])) for it in outcome.records}
    assert (len(found), outcome.reasons) == (6, [])
    assert (found["PMC5828200"], found["10.7554/eLife.00013"]) == ((5, 52), (4, 105))
    assert all(it["title"] and it["abstract"] and it["sections"] for it in outcome.records)


def test_pubmed_central_agrees_with_its_index(read, shared_data):
    folder = shared_data / "papers/pmc"
    rows = csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t")
    index = {row["pmcid"]: row for row in rows if row["split"] == "dev"}
    records = read("dev.tar.xz", (folder / "dev.tar.xz").read_bytes()).records
    assert {it["id"] for it in records} == set(index)
    for record in records:
        assert len(record["references"]) >= int(index[record["id"]]["n_reference_titles"])
    same = sum(len(it["keywords"]) == int(index[it["id"]]["n_keywords"]) for it in records)
    assert same >= len(records) - 2  # the index counts a packed list as one
