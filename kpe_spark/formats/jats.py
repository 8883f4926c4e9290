"""JATS and its NLM forerunners: the XML of PubMed Central, bioRxiv and many publishers."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from lxml import etree

from kpe_spark.formats import xml_elements
from kpe_spark.formats.batch import Batch, Reason
from kpe_spark.formats.converting import Outcomes, convert_entries
from kpe_spark.formats.languages import language_code
from kpe_spark.formats.lines import Unreadable
from kpe_spark.formats.markup import single_spaced
from kpe_spark.formats.papers.notices import without_copyright
from kpe_spark.formats.source import Source
from kpe_spark.formats.xml_elements import XML_LANG, Node, raw_text, text_of

_ARTICLE = re.compile(r"<article[\s>][^<]*(<\?[^<]*)*<(front|processing-meta)[\s>]")
_LINK = "{http://www.w3.org/1999/xlink}href"

_NOT_PROSE = (
    *"fig fig-group table-wrap table-wrap-group table array supplementary-material media".split(),
    *"disp-formula tex-math {*}annotation {*}annotation-xml alt-text long-desc".split(),
    *"fn label object-id sec-meta".split(),
)
_PARAGRAPHS = ("p", "title", "term", "verse-line", "preformat")
_PARAGRAPH_MARK = "\u2029"
_HTML_PARAGRAPH = re.compile(r"<p[\s>]", re.I)
# Raised citation marks would join the word before them: "yield.12 The".
_RAISED_MARKS = etree.XPath("descendant::xref[sup] | descendant::xref/parent::sup")

_NOT_KEYWORDS = re.compile(
    r"abbr|acronym|organism|subject|heading|classif|categor|discipline|nomenclature|glossary"
    r"|(^|[^a-z])(jel|pacs|msc|ams|ocis|ccs|mesh|codes?)([^a-z]|$)",
    re.I,
)
_KEYWORD_LABEL = re.compile(r"^(key ?words?|index terms)\s*[:—]\s*", re.I)
_SIDE_ABSTRACT = re.compile(r"graphic|teaser|toc|highlight|precis|summary|lay|key|video|editor")
_ABSTRACT_NOTICE = re.compile(r"(electronic )?supplementary (material|information)", re.I)
_CONCLUSION = re.compile(r"[\d. ]*(conclusions?|concluding remarks)\b", re.I)
_REFERENCE_PARTS = (
    *"article-title chapter-title part-title data-title source".split(),
    *"pub-id ext-link".split(),
)
_TITLED_BY_SOURCE = {"book", "thesis", "report"}
_DOI_LINK = re.compile(r"doi\.org/(10\..+)")


def recognises(source: Source) -> bool:
    return source.suffix == ".nxml" or bool(_ARTICLE.search(xml_elements.opening(source)))


def read(source: Source) -> Iterator[Batch]:
    return convert_entries(source, xml_elements.read_elements(source, "article"), _convert)


def _convert(article: Node) -> Outcomes:
    if (meta := article.find("front/article-meta")) is None:
        raise Unreadable(Reason.NOT_A_RECORD, "the article has no <article-meta>")
    return [_record(article, meta)]


def _record(article: Node, meta: Node) -> dict[str, Any]:
    etree.strip_elements(article, "sub-article", "response", *_NOT_PROSE, with_tail=False)
    for line_break in article.iter("break"):
        line_break.text = " "
    ids = {it.get("pub-id-type"): text_of(it) for it in meta.findall("article-id")[::-1]}
    title = meta.find("title-group/article-title")
    language = _language(article) or (None if title is None else _language(title))
    cited = [_reference(reference) for reference in article.iter("ref")]
    etree.strip_elements(article, "ref-list", with_tail=False)
    years = [it.text or "" for it in meta.iterfind("pub-date/year")]
    return {
        "id": _pmcid(ids) or ids.get("doi") or _pmid(ids),
        "title": _title(meta),
        "keywords": _keywords(meta, language),
        "abstract": without_copyright(_abstract(meta, language) or "") or None,
        "sections": _sections(article),
        "references": [title for title, _ in cited if title],
        "reference_ids": [id for _, id in cited if id],
        "year": min((int(it) for it in years if re.fullmatch(r"\s*\d{4}\s*", it)), default=None),
        "lang": language,
        "kind": "paper",
        "doi": ids.get("doi") or None,
        "pmid": ids.get("pmid") or None,
    }


def _pmcid(ids: dict[str | None, str]) -> str | None:
    number = ids.get("pmcid") or ids.get("pmc")
    return "PMC" + number.upper().removeprefix("PMC") if number else None


def _pmid(ids: dict[str | None, str]) -> str | None:
    return f"pmid:{ids['pmid']}" if ids.get("pmid") else None


def _title(meta: Node) -> str | None:
    parts = meta.findall("title-group/article-title")[:1] + meta.findall("title-group/subtitle")[:1]
    for part in parts:
        etree.strip_elements(part, "xref", with_tail=False)
    return ": ".join(filter(None, map(text_of, parts))) or None


def _abstract(meta: Node, language: str | None) -> str | None:
    """The main abstract, without headings such as "Methods"."""
    abstracts = _in_language(meta.findall("abstract"), language)
    for abstract in sorted(abstracts, key=_distance_from_main):
        for part in abstract.findall("sec"):
            if _ABSTRACT_NOTICE.match(part.findtext("title") or ""):
                part.clear()
        etree.strip_elements(abstract, "title", "kwd-group", with_tail=False)
        if text := _prose([abstract]):
            return text
    return None


def _distance_from_main(abstract: Node) -> tuple[bool, bool]:
    kind = abstract.get("abstract-type", "").lower()
    return bool(_SIDE_ABSTRACT.search(kind)), bool(kind)


def _keywords(meta: Node, language: str | None) -> list[str]:
    entries = [
        entry
        for group in meta.iter("kwd-group", "unstructured-kwd-group")
        if not _NOT_KEYWORDS.search(_group_label(group))
        for entry in group.findall(".//kwd") or ([] if group.tag == "kwd-group" else [group])
    ]
    texts = [_KEYWORD_LABEL.sub("", text_of(it)) for it in _in_language(entries, language)]
    # A comma also stands inside keywords, so it splits only what is plainly the whole list.
    is_list = len(texts) == 1 and ";" not in texts[0] and texts[0].count(", ") > 1
    separator = ", " if is_list else r"[;•]| · "
    keywords = (keyword.strip(" ,") for text in texts for keyword in re.split(separator, text))
    return list(dict.fromkeys(filter(None, keywords)))


def _group_label(group: Node) -> str:
    return " ".join([group.get("kwd-group-type", ""), *map(text_of, group.findall("title"))])


def _sections(article: Node) -> list[dict[str, str | None]]:
    """A section for each top-level one, with its subsections, whose headings are lines in it.

    A closing subsection headed "Conclusions" is a section of its own, so that it can be found.
    """
    parts: list[tuple[str | None, list[Node]]] = []
    loose: list[Node] | None = None
    for body in article.iterfind("body"):
        for node in _children(body):
            if node.tag != "sec":
                if loose is None:
                    parts.append((None, loose := []))
                loose.append(node)
                continue
            loose = None
            parts.append((_take_heading(node), [node]))
            for last in node.findall("sec")[-1:]:
                if _CONCLUSION.match(last.findtext("title") or ""):
                    node.remove(last)
                    parts.append((_take_heading(last), [last]))
    sections = ({"heading": heading, "text": _prose(nodes)} for heading, nodes in parts)
    return [section for section in sections if section["text"]]


def _children(body: Node) -> list[Node]:
    if len(body) or not _HTML_PARAGRAPH.search(body.text or ""):
        return list(body) or [body]
    page = etree.HTML(body.text.encode(), etree.HTMLParser(encoding="utf-8"))  # SciELO's way
    if page is None:
        return []
    etree.strip_elements(page, "table", "script", "style", with_tail=False)
    text = etree.Element("p")
    for paragraph in page.iter("p", "li"):
        etree.SubElement(text, "p").text = "".join(filter(str.isprintable, text_of(paragraph)))
    return [text]


def _take_heading(section: Node) -> str | None:
    title = section.find("title")
    if title is None:
        return None
    heading = text_of(title)
    title.clear(keep_tail=True)
    return heading or None


def _reference(reference: Node) -> tuple[str | None, str | None]:
    """A reference's title and its best id."""
    title = source = None
    ids: dict[str | None, str] = {}
    for part in reference.iter(_REFERENCE_PARTS):
        tag = part.tag
        if tag == "pub-id":
            ids.setdefault(part.get("pub-id-type"), (part.text or "").strip())
        elif tag == "source":
            source = part
        elif tag != "ext-link":
            title = title or text_of(part)
        elif link := _DOI_LINK.search(part.get(_LINK, "")):
            ids.setdefault("doi", link[1])
    if not title and source is not None:
        citation = source.getparent()
        if citation.get("publication-type", citation.get("citation-type")) in _TITLED_BY_SOURCE:
            title = text_of(source)
    return title, ids.get("doi") or _pmid(ids) or _pmcid(ids)


def _language(node: Node) -> str | None:
    return language_code(node.get(XML_LANG) or node.get("lng"))


def _in_language(nodes: list[Node], language: str | None) -> list[Node]:
    """Those in the article's language, or else in the first one's."""
    own = (language or "en")[:2]
    languages = [(_language(it) or _language(it.getparent()) or own)[:2] for it in nodes]
    wanted = own if own in languages or not nodes else languages[0]
    return [node for node, it in zip(nodes, languages, strict=True) if it == wanted]


def _prose(nodes: Iterable[Node]) -> str:
    """The text of `nodes`, a line a paragraph."""
    texts = []
    for node in nodes:
        for mark in _RAISED_MARKS(node):
            mark.clear(keep_tail=True)
        for paragraph in node.iter(_PARAGRAPHS):
            paragraph.text = _PARAGRAPH_MARK + (paragraph.text or "")
            paragraph.tail = _PARAGRAPH_MARK + (paragraph.tail or "")
        texts += raw_text(node).split(_PARAGRAPH_MARK)
    return "\n".join(filter(None, map(single_spaced, texts)))
