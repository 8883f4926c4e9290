"""S2ORC: the releases of 2019 to 2021, doc2json, and the Semantic Scholar datasets."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from kpe_spark.formats.batch import Batch, Reason
from kpe_spark.formats.converting import Outcomes, Record
from kpe_spark.formats.json_shapes import holds, not_a, read_shapes
from kpe_spark.formats.lines import Unreadable
from kpe_spark.formats.papers.paper import paper
from kpe_spark.formats.source import Source

NAMESPACE = "s2orc"

_RELEASE_MEMBERS = ("bib_entries", "grobid_parse", "pdf_parse", "latex_parse", "outbound_citations")
_DATASET_MEMBERS = ("externalids", "openaccessinfo", "bibliography")


class _Paragraph(Struct):
    text: str = ""
    section: str | None = None


class _Cited(Struct):
    title: str | None = None
    link: str | int | None = None
    links: str | int | None = None
    other_ids: dict[str, Any] | None = None

    @property
    def id(self) -> object:
        others = self.other_ids or {}
        dois = others.get("DOI") or others.get("doi")
        return self.link or self.links or (dois[0] if dois and isinstance(dois, list) else None)


class _Part(Struct):
    """Each release puts these members in other places."""

    title: str | None = None
    abstract: str | list[_Paragraph] | None = None
    body_text: list[_Paragraph] | None = None
    bib_entries: dict[str, _Cited] | None = None
    year: Any = None
    doi: str | None = None
    pubmed_id: str | int | None = None


class _Span(Struct):
    start: int
    end: int
    attributes: dict[str, Any] | None = None


class _Annotated(Struct):
    """A text, and for each kind of part in it, its spans as JSON in a string."""

    text: str | None = None
    annotations: dict[str, str | None] | None = None

    def spans(self, *kinds: str) -> list[_Span]:
        listed = next(filter(None, map((self.annotations or {}).get, kinds)), "[]")
        try:
            return msgspec.json.decode(listed, type=list[_Span], strict=False)
        except msgspec.DecodeError as error:
            raise Unreadable(Reason.BROKEN_JSON, f"in the annotations: {error}") from None

    def at(self, span: _Span) -> str:
        return (self.text or "")[span.start : span.end]

    def texts(self, *kinds: str) -> list[str]:
        return list(map(self.at, self.spans(*kinds)))


class _Access(Struct):
    externalids: dict[str, Any] | None = None


class _Paper(_Part):
    paper_id: str | int | None = None
    metadata: _Part | None = None
    pdf_parse: _Part | None = None
    grobid_parse: _Part | None = None
    latex_parse: _Part | None = None
    jats_parse: _Part | None = None
    outbound_citations: list[str | int] | None = None
    corpusid: int | str | None = None
    externalids: dict[str, Any] | None = None
    openaccessinfo: _Access | None = None
    content: _Annotated | None = None
    body: _Annotated | None = None
    bibliography: _Annotated | None = None


def recognises(source: Source) -> bool:
    return holds(source, _is_paper)


def read(source: Source) -> Iterator[Batch]:
    return read_shapes(source, _Paper, _convert)


def _is_paper(members: dict[str, Any]) -> bool:
    if "corpusid" in members:
        return any(name in members for name in _DATASET_MEMBERS)
    return "paper_id" in members and any(it in members for it in (*_RELEASE_MEMBERS, "jats_parse"))


def _convert(entry: _Paper) -> Outcomes:
    if entry.corpusid is None and entry.paper_id is None:
        raise not_a("a paper")
    return [_from_release(entry) if entry.corpusid is None else _from_dataset(entry)]


def _from_release(entry: _Paper) -> Record:
    parses = (entry.pdf_parse, entry.grobid_parse, entry.jats_parse, entry.latex_parse)
    parts = list(filter(None, (entry, entry.metadata, *parses)))

    def first(name: str) -> Any:
        return next(filter(None, (getattr(part, name) for part in parts)), None)

    abstract, cited = first("abstract"), (first("bib_entries") or {}).values()
    return paper(
        NAMESPACE,
        entry.paper_id,
        first("title"),
        "\n".join(it.text for it in abstract) if isinstance(abstract, list) else abstract,
        paragraphs=[(it.section, it.text) for it in first("body_text") or ()],
        references=[it.title for it in cited],
        reference_ids=entry.outbound_citations or [it.id for it in cited],
        year=first("year"),
        doi=first("doi"),
        pmid=first("pubmed_id"),
    )


def _from_dataset(entry: _Paper) -> Record:
    body = entry.content or entry.body or _Annotated()
    cited = entry.bibliography or body
    given = entry.externalids or (entry.openaccessinfo and entry.openaccessinfo.externalids) or {}
    ids = {name.lower(): str(id) for name, id in given.items() if id}
    links = [span.attributes or {} for span in cited.spans("bibentry", "bib_entry")]
    abstract = entry.abstract if isinstance(entry.abstract, str) else None
    return paper(
        NAMESPACE,
        entry.corpusid,
        entry.title or next(iter(body.texts("title")), None),
        abstract or "\n".join(dict.fromkeys(body.texts("abstract"))),
        paragraphs=_paragraphs(body),
        references=cited.texts("bibtitle", "bib_title"),
        reference_ids=[it.get("matched_paper_id") or it.get("doi") for it in links],
        year=entry.year,
        doi=ids.get("doi"),
        pmid=ids.get("pubmed"),
    )


def _paragraphs(body: _Annotated) -> Iterator[tuple[str | None, str]]:
    headings = {it.start: body.at(it) for it in body.spans("sectionheader", "section_header")}
    paragraphs = {it.start: body.at(it) for it in body.spans("paragraph")}
    heading = None
    for start in sorted(headings | paragraphs):
        heading = headings.get(start, heading)
        yield heading, paragraphs.get(start, "")
