"""AMiner's DBLP citation network, from version 10 on. References are ids within the file."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from kpe_spark.formats.batch import Batch
from kpe_spark.formats.converting import Outcomes
from kpe_spark.formats.json_shapes import holds, not_a, read_shapes
from kpe_spark.formats.json_values import layout
from kpe_spark.formats.papers.paper import from_inverted_index, paper
from kpe_spark.formats.source import Source


class _IndexedAbstract(Struct, rename="pascal"):
    inverted_index: dict[str, list[int]] = {}


class _Paper(Struct):
    id: str | int | None = None
    mongo_id: str | None = field(default=None, name="_id")
    title: str | None = None
    abstract: str | None = None
    indexed_abstract: _IndexedAbstract | None = None
    keywords: list[str | None] | None = None
    references: list[str | int | None] | None = None
    year: Any = None
    lang: str | None = None
    doi: str | None = None


def recognises(source: Source) -> bool:
    """Its names are nearly ours, but our `references` are titles."""
    is_alike = holds(source, lambda it: "n_citation" in it or "indexed_abstract" in it)
    return is_alike and not any(map(_is_ours, layout(source).sample))


def read(source: Source) -> Iterator[Batch]:
    return read_shapes(source, _Paper, _convert)


def _is_ours(members: dict[str, Any]) -> bool:
    references = members.get("references")
    titles = isinstance(references, list) and any(" " in str(it) for it in references)
    return titles or not {"text", "reference_ids", "cited_by", "sections"}.isdisjoint(members)


def _convert(entry: _Paper) -> Outcomes:
    if (id := entry.mongo_id if entry.id is None else entry.id) is None and not entry.title:
        raise not_a("a paper")
    indexed = entry.indexed_abstract
    record = paper(
        "aminer",
        id,
        entry.title,
        entry.abstract or (from_inverted_index(indexed.inverted_index) if indexed else None),
        keywords=entry.keywords or (),
        reference_ids=entry.references or (),
        year=entry.year,
        lang=entry.lang,
        doi=entry.doi,
    )
    return [record]
