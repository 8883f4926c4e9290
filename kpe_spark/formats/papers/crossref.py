"""Crossref's works, from its API or its public data file."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from kpe_spark.formats.batch import Batch
from kpe_spark.formats.converting import Outcomes
from kpe_spark.formats.json_shapes import holds, not_a, read_shapes
from kpe_spark.formats.markup import html_text, inline_text, single_spaced
from kpe_spark.formats.papers.citations import cited_title
from kpe_spark.formats.papers.paper import paper
from kpe_spark.formats.source import Source

_HEADING = re.compile(r"<title>[^<]*</title>")
_VENUE = re.compile(r"\bproc(\.|eedings)|conference|symposium|workshop|congress", re.I)
_JATS_PREFIX = re.compile(r"(?<=[</])jats:")


class _Reference(Struct, rename="kebab"):
    doi: str | None = field(default=None, name="DOI")
    article_title: str | None = None
    volume_title: str | None = None
    unstructured: str | None = None

    @property
    def title(self) -> str | None:
        given = self.article_title or cited_title(inline_text(self.unstructured or ""))
        book = self.volume_title or ""
        return inline_text(given or ("" if _VENUE.search(book) else book))


class _Work(Struct):
    """Its `subject` is the journal's, so it gives no keywords."""

    doi: str | None = field(default=None, name="DOI")
    title: list[str | None] | str | None = None
    subtitle: list[str | None] | str | None = None
    abstract: str | None = None
    reference: list[_Reference] | None = None
    issued: Any = None
    published: Any = None
    language: str | None = None
    message: "_Work | None" = None


def recognises(source: Source) -> bool:
    return holds(source, _is_work)


def read(source: Source) -> Iterator[Batch]:
    return read_shapes(source, _Work, _convert)


def _is_work(members: dict[str, Any]) -> bool:
    has_own_members = isinstance(members.get("title"), list) or "reference-count" in members
    return members.get("message-type") == "work" or ("DOI" in members and has_own_members)


def _convert(work: _Work) -> Outcomes:
    work = work.message or work
    if not work.doi:
        raise not_a("a work with a DOI")
    titles = [it[0] if isinstance(it, list) else it for it in (work.title, work.subtitle) if it]
    abstract = _HEADING.sub("", _JATS_PREFIX.sub("", single_spaced(work.abstract or "")))
    references = work.reference or []
    record = paper(
        "doi",
        work.doi,
        inline_text(": ".join(filter(None, titles))),
        inline_text(html_text(abstract)),
        references=[it.title for it in references],
        reference_ids=[it.doi for it in references],
        year=(work.issued, work.published),
        lang=work.language,
        doi=work.doi,
    )
    return [record]
