"""The TEI that GROBID makes from a paper's PDF."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from lxml import etree

from kpe_spark.formats import xml_elements
from kpe_spark.formats.batch import Batch, Reason
from kpe_spark.formats.converting import Outcomes, convert_entries
from kpe_spark.formats.lines import Unreadable
from kpe_spark.formats.papers.paper import paper
from kpe_spark.formats.source import Source
from kpe_spark.formats.xml_elements import XML_LANG, Node, text_of

_FILE_SUFFIX = re.compile(r"(\.(grobid|tei|xml|gz))+$")
_OPENING = re.compile(r"<TEI[\s>]")


def recognises(source: Source) -> bool:
    return bool(_OPENING.search(xml_elements.opening(source)))


def read(source: Source) -> Iterator[Batch]:
    convert = partial(_convert, _FILE_SUFFIX.sub("", posixpath.basename(source.name)))
    return convert_entries(source, xml_elements.read_elements(source, "TEI"), convert)


def _convert(file_name: str, document: Node) -> Outcomes:
    if (header := document.find("{*}teiHeader")) is None:
        raise Unreadable(Reason.NOT_A_RECORD, "the document has no <teiHeader>")
    etree.strip_elements(document, "{*}figure", "{*}formula", "{*}note", with_tail=False)
    for sentence in document.iter("{*}s"):
        sentence.tail = " " + (sentence.tail or "")
    ids = _ids(header.find(".//{*}sourceDesc"))
    date = header.find(".//{*}date[@when]")
    abstract = map(text_of, header.iterfind(".//{*}abstract//{*}p"))
    cited = document.findall("{*}text//{*}listBibl/{*}biblStruct")
    record = paper(
        None,
        ids.get("doi") or ids.get("arxiv") or file_name,
        _text_at(header, ".//{*}titleStmt/{*}title"),
        "\n".join(filter(None, abstract)) or _text_at(header, ".//{*}abstract"),
        keywords=_keywords(header),
        paragraphs=_paragraphs(document),
        references=map(_cited_title, cited),
        reference_ids=[_best_id(_ids(it)) for it in cited],
        year=None if date is None else date.get("when"),
        lang=header.get(XML_LANG),
        doi=ids.get("doi"),
        pmid=ids.get("pmid"),
    )
    return [record]


def _keywords(header: Node) -> Iterator[str]:
    for listed in header.iter("{*}keywords"):
        yield from map(text_of, listed) if len(listed) else re.split("[;,·•]", text_of(listed))


def _paragraphs(document: Node) -> Iterator[tuple[str | None, str]]:
    """GROBID's sections do not nest. A number such as 2.1 shows a subsection, as a line in 2."""
    heading = section_number = None
    for node in document.iterfind("{*}text/{*}body//*"):
        name = node.tag.rpartition("}")[2]
        if name == "head":
            number, _, subsection = node.get("n", "").partition(".")
            if not subsection or number != section_number:
                heading, section_number = text_of(node), number
                continue
        if name in ("head", "p"):
            yield heading, text_of(node)


def _cited_title(reference: Node) -> str:
    """An article's title, or else a book's. Never a journal's."""
    return _text_at(reference, "{*}analytic/{*}title") or _text_at(
        reference, "{*}monogr/{*}title[@level='m']"
    )


def _ids(node: Node | None) -> dict[str, str]:
    found = () if node is None else node.iter("{*}idno")
    return {it.get("type", "").lower(): text_of(it) for it in found}


def _best_id(ids: dict[str, str]) -> str | None:
    return ids.get("doi") or (ids.get("pmid") and f"pmid:{ids['pmid']}") or ids.get("pmcid")


def _text_at(node: Node, path: str) -> str:
    found = node.find(path)
    return "" if found is None else text_of(found)
