"""The CSV that Scopus exports."""

import re
from collections.abc import Iterator

from kpe_spark.errors import KpeError
from kpe_spark.formats import delimited
from kpe_spark.formats.batch import Batch
from kpe_spark.formats.converting import Outcomes, convert_entries
from kpe_spark.formats.markup import inline_text
from kpe_spark.formats.names import marks_of_our_own
from kpe_spark.formats.papers.citations import after_authors
from kpe_spark.formats.papers.paper import doi_in, paper
from kpe_spark.formats.source import Source

_OWN_COLUMNS = ("EID", "Source title", "Author(s) ID")
# Scopus adds a cell for each further "Funding Text", and not always a heading for it.
_MOST_UNHEADED_CELLS = 50
_FUNDING_TEXT = re.compile(r"Funding Text", re.I)
_NO_ABSTRACT = "[No abstract available]"
_YEAR_THEN_SOURCE = re.compile(r"(?:^| )\([12]\d{3}\)(?= ?\S)")
_NUMBERS = re.compile(r"pp?\. .*|\(\d{4}\)|\W*\w{0,6}\d[\w –/-]{0,12}")


def recognises(source: Source) -> bool:
    if not any(name in source.opening for name in _OWN_COLUMNS):
        return False
    header = delimited.find_header(source, {"title"})
    names = set(header.names if header else ())
    is_ours = not names.isdisjoint(marks_of_our_own(source.options))
    return "Title" in names and not names.isdisjoint(_OWN_COLUMNS) and not is_ours


def read(source: Source) -> Iterator[Batch]:
    if not (header := delimited.find_header(source, {"title"})):
        raise KpeError(f"{source.name} has no Title column, so it is not Scopus's CSV.")
    names = header.names
    funding = [index + 1 for index, name in enumerate(names) if _FUNDING_TEXT.match(name)]

    def convert(row: list[str]) -> Outcomes:
        if funding:
            del row[funding[-1] : funding[-1] + len(row) - len(names)]
        return _convert(dict(zip(names, row, strict=True)))

    widened = header._replace(spare_cells=_MOST_UNHEADED_CELLS if funding else 0)
    return convert_entries(source, delimited.read_entries(source, widened), convert)


def _convert(row: dict[str, str]) -> Outcomes:
    references = inline_text(row.get("References", "")).split("; ")
    record = paper(
        "scopus",
        row.get("EID") or row.get("DOI"),
        inline_text(row.get("Title", "")),
        inline_text(row.get("Abstract", "")).removeprefix(_NO_ABSTRACT),
        keywords=inline_text(row.get("Author Keywords", "")).split(";"),
        references=map(_cited_title, references),
        reference_ids=map(doi_in, references),
        year=row.get("Year"),
        # Scopus gives the abstract in English, whatever the article's language.
        lang="en",
        doi=row.get("DOI"),
        pmid=row.get("PubMed ID"),
    )
    return [record]


def _cited_title(reference: str) -> str | None:
    """From `Authors, Title (year) Source, 1`, or since 2023 `Authors, Title, Source, 1, (year)`."""
    rest = after_authors(reference)
    rest = reference if rest is None else rest
    if year := _YEAR_THEN_SOURCE.search(rest):
        title = rest[: year.start()]
        return None if title.endswith(",") else title.strip(" ,")  # a comma ends an author
    parts = rest.split(", ")
    numbers = 0
    while parts and _NUMBERS.fullmatch(parts[-1]):
        numbers += 1
        parts.pop()
    if not numbers:
        return None  # an author, where semicolons part them too
    is_book = numbers == 1 and len(parts) == 1
    return parts[0] if is_book else ", ".join(parts[:-1])
