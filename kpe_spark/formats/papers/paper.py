"""The record that every format of papers gives."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby

from kpe_spark.formats.converting import Record
from kpe_spark.formats.languages import language_code
from kpe_spark.formats.markup import single_spaced
from kpe_spark.formats.papers.notices import without_copyright

_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_PMID = re.compile(r"(?<!\d)(\d+)/?$")
_DOI = re.compile(r"10\.\d{4,9}/\S+")


def paper(
    namespace: str | None,
    id: object,
    title: str | None,
    abstract: str | None,
    *,
    keywords: Iterable[str | None] = (),
    references: Iterable[str | None] = (),
    reference_ids: Iterable[object] = (),
    paragraphs: Iterable[tuple[str | None, str]] = (),
    year: object = None,
    lang: str | None = None,
    doi: str | None = None,
    pmid: object = None,
) -> Record:
    """`paragraphs` come each with its section's heading. `year` may be a whole date."""
    found_year, found_pmid = _YEAR.search(str(year)), _PMID.search(str(pmid))
    return {
        "id": None if id in (None, "") else str(id),
        "title": single_spaced(title or "") or None,
        "abstract": without_copyright((abstract or "").strip()) or None,
        "keywords": list(dict.fromkeys(_tidy(keywords))),
        "sections": _sections(paragraphs),
        "references": _tidy(references),
        "reference_ids": [str(it) for it in reference_ids if it not in (None, "")],
        "year": int(found_year[0]) if found_year else None,
        "lang": language_code(lang),
        "kind": "paper",
        "namespace": namespace,
        "doi": doi_in(doi or ""),
        "pmid": found_pmid[1] if found_pmid else None,
    }


def doi_in(text: str) -> str | None:
    return doi[0].rstrip(".,;]") if (doi := _DOI.search(text)) else None


def from_inverted_index(positions: Mapping[str, list[int]]) -> str:
    """The text whose words stand at these positions."""
    words = {position: word for word, places in positions.items() for position in places}
    return " ".join(map(words.__getitem__, sorted(words)))


def _tidy(texts: Iterable[str | None]) -> list[str]:
    return list(filter(None, map(single_spaced, filter(None, texts))))


def _sections(paragraphs: Iterable[tuple[str | None, str]]) -> list[dict[str, str | None]]:
    return [
        {"heading": heading, "text": text}
        for heading, group in groupby(paragraphs, lambda paragraph: paragraph[0] or None)
        if (text := "\n".join(_tidy(text for _, text in group)))
    ]
