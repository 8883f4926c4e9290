"""PubMed's XML: the baseline and update files, and what E-utilities return."""

import re
from collections.abc import Iterator

from kpe_spark.formats import xml_elements
from kpe_spark.formats.batch import DELETION, Batch, Reason
from kpe_spark.formats.converting import Notice, Outcomes, convert_entries
from kpe_spark.formats.lines import Unreadable
from kpe_spark.formats.papers.citations import cited_title
from kpe_spark.formats.papers.paper import paper
from kpe_spark.formats.source import Source
from kpe_spark.formats.xml_elements import Node, text_of

NAMESPACE = "pubmed"

_ENTRIES = "PubmedArticle|PubmedBookArticle|DeleteCitation"
_PARTS = (
    *"PMID ArticleTitle BookTitle VernacularTitle Abstract OtherAbstract KeywordList".split(),
    *"PubDate Language ELocationID ArticleIdList Reference Citation".split(),
)
_OPENING = re.compile(r"<Pubmed(Book)?Article(Set)?[\s>]")
_TRANSLATED = re.compile(r"\[(.*)\]\.?")


def recognises(source: Source) -> bool:
    return bool(_OPENING.search(xml_elements.opening(source)))


def read(source: Source) -> Iterator[Batch]:
    return convert_entries(source, xml_elements.read_elements(source, _ENTRIES), _convert)


def _convert(entry: Node) -> Outcomes:
    if entry.tag == "DeleteCitation":
        return [Notice(DELETION, id=text_of(it), namespace=NAMESPACE) for it in entry.iter("PMID")]
    parts: dict[str, list[Node]] = {}
    for node in entry.iter(_PARTS):
        parts.setdefault(node.tag, []).append(node)

    def first(*tags: str) -> str:
        return next(filter(None, (text_of(parts[tag][0]) for tag in tags if tag in parts)), "")

    if not (pmid := first("PMID")):
        raise Unreadable(Reason.NOT_A_RECORD, "the article has no <PMID>")
    title = english_title(first("ArticleTitle", "BookTitle"))
    abstracts = parts.get("Abstract") or [
        it for it in parts.get("OtherAbstract", ()) if it.get("Language", "eng") == "eng"
    ]
    abstract = [text_of(it) for node in abstracts[:1] for it in node.iter("AbstractText")]
    ids = _ids([it for it in parts.get("ArticleIdList", ()) if it.getparent().tag != "Reference"])
    locations = {it.get("EIdType"): it.text for it in parts.get("ELocationID", ())}
    references = parts.get("Reference", ())
    record = paper(
        NAMESPACE,
        pmid,
        title or first("VernacularTitle"),
        "\n".join(filter(None, abstract)),
        keywords=[
            text_of(keyword)
            for listed in parts.get("KeywordList", ())
            if listed.get("Owner", "NOTNLM") == "NOTNLM"  # the others are indexers' terms
            for keyword in listed
        ],
        references=[cited_title(text_of(it)) for it in parts.get("Citation", ())],
        reference_ids=[_best_id(_ids([reference])) for reference in references],
        year=next((" ".join(it.itertext()) for it in parts.get("PubDate", ())), None),
        # <Language> is the article's, but PubMed gives titles and abstracts in English.
        lang="en" if title or abstract else first("Language"),
        doi=ids.get("doi") or locations.get("doi"),
        pmid=pmid,
    )
    return [record | {"pmcid": ids.get("pmc")}]


def english_title(written: str) -> str:
    """Without the brackets that mark a translation. Empty if PubMed has none."""
    if written.startswith("[Not Available]"):
        return ""
    return translated[1] if (translated := _TRANSLATED.fullmatch(written)) else written


def _ids(nodes: list[Node]) -> dict[str, str]:
    found = (it for node in nodes for it in node.iter("ArticleId"))
    return {it.get("IdType", "pubmed"): (it.text or "").strip() for it in found}


def _best_id(ids: dict[str, str]) -> str | None:
    if pmid := ids.get("pubmed"):
        return f"pmid:{pmid}"
    pmcid = ids.get("pmc") or ids.get("pmcid")
    return ids.get("doi") or (pmcid and "PMC" + pmcid.removeprefix("PMC"))
