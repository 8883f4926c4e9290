"""OpenAlex's works, from its snapshot or its API."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from kpe_spark.formats.batch import Batch
from kpe_spark.formats.converting import Outcomes
from kpe_spark.formats.json_shapes import holds, read_shapes
from kpe_spark.formats.markup import inline_text
from kpe_spark.formats.papers.paper import from_inverted_index, paper
from kpe_spark.formats.source import Source

_OWN_MEMBERS = ("abstract_inverted_index", "referenced_works", "publication_year", "display_name")


class _Work(Struct):
    """Its `keywords` are a model's guesses, so they are not taken for the authors'."""

    id: str
    title: str | None = None
    display_name: str | None = None
    abstract: str | None = None
    abstract_inverted_index: dict[str, list[int]] | None = None
    referenced_works: list[str] | None = None
    publication_year: int | None = None
    language: str | None = None
    doi: str | None = None
    ids: dict[str, Any] | None = None


def recognises(source: Source) -> bool:
    return holds(source, _is_work)


def read(source: Source) -> Iterator[Batch]:
    return read_shapes(source, _Work, _convert)


def _is_work(members: dict[str, Any]) -> bool:
    has_id = "openalex.org/W" in str(members.get("id"))
    keywords = members.get("keywords")
    has_gold = bool(keywords) and isinstance(keywords, list) and isinstance(keywords[0], str)
    is_ours = has_gold or not {"text", "references", "reference_ids"}.isdisjoint(members)
    return has_id and not is_ours and any(name in members for name in _OWN_MEMBERS)


def _convert(work: _Work) -> Outcomes:
    record = paper(
        "openalex",
        work.id,
        inline_text(work.title or work.display_name or ""),
        inline_text(from_inverted_index(work.abstract_inverted_index or {})) or work.abstract,
        reference_ids=work.referenced_works or (),
        year=work.publication_year,
        lang=work.language,
        doi=work.doi,
        pmid=(work.ids or {}).get("pmid"),
    )
    return [record]
