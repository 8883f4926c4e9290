"""arXiv's metadata snapshot."""

import re
from collections.abc import Iterator

from msgspec import Struct

from kpe_spark.formats.batch import Batch
from kpe_spark.formats.converting import Outcomes
from kpe_spark.formats.json_shapes import holds, read_shapes
from kpe_spark.formats.markup import single_spaced
from kpe_spark.formats.papers.paper import paper
from kpe_spark.formats.papers.tex import with_accents
from kpe_spark.formats.source import Source

_INDENT = re.compile(r"\n  ")  # lines are wrapped, and a paragraph's first is indented


class _Version(Struct):
    created: str | None = None


class _Paper(Struct):
    id: str
    title: str | None = None
    abstract: str | None = None
    doi: str | None = None
    categories: str | list[str] | None = None
    versions: list[_Version | str] | None = None
    update_date: str | None = None


def recognises(source: Source) -> bool:
    return holds(source, lambda it: {"abstract", "categories", "versions"} <= it.keys())


def read(source: Source) -> Iterator[Batch]:
    return read_shapes(source, _Paper, _convert)


def _convert(entry: _Paper) -> Outcomes:
    first = entry.versions[0] if entry.versions else None
    paragraphs = _INDENT.split(with_accents(entry.abstract or ""))
    record = paper(
        "arxiv",
        entry.id,
        with_accents(entry.title or ""),
        "\n".join(map(single_spaced, paragraphs)),
        year=first.created if isinstance(first, _Version) else entry.update_date,
        doi=entry.doi,
    )
    categories = entry.categories or ""
    listed = categories if isinstance(categories, str) else " ".join(categories)
    return [record | {"categories": listed}]
