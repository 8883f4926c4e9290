"""What Web of Science exports: tagged plain text, or a table headed by the tags or their names."""

import re
from collections.abc import Iterator
from typing import Any

from kpe_spark.formats import delimited
from kpe_spark.formats.batch import Batch
from kpe_spark.formats.converting import Outcomes, convert_entries
from kpe_spark.formats.names import marks_of_our_own, plain
from kpe_spark.formats.papers.entries import read_entries, tagged_fields
from kpe_spark.formats.papers.paper import doi_in, paper
from kpe_spark.formats.source import Source

_PLAIN_TEXT = re.compile(r"\s*(FN .*\s+VR \d|PT [A-Z]\s+(AU|AF|TI|BE|CA|GP) )")
_TABLE = re.compile(r"PT\t([A-Z][A-Z\d]\t)*TI\t")
_START = re.compile(rb"PT [A-Z]")
_END = re.compile(rb"ER\s*$")
_TAGS = ("PT", "UT", "TI", "AB", "DE", "CR", "PY", "EA", "DI", "PM")
_TAGS_BY_HEADING = {
    "ut_unique_wos_id": "UT",
    "article_title": "TI",
    "abstract": "AB",
    "author_keywords": "DE",
    "cited_references": "CR",
    "publication_year": "PY",
    "early_access_date": "EA",
    "doi": "DI",
    "pubmed_id": "PM",
}


def recognises(source: Source) -> bool:
    if _PLAIN_TEXT.match(source.opening) or _TABLE.match(source.opening):
        return True
    if "unique wos id" not in source.opening.lower():
        return False
    header = delimited.find_header(source, {"article_title"})
    return bool(header and has_long_headings(source, header.names))


def has_long_headings(source: Source, headings: list[str]) -> bool:
    """As in the export for Excel."""
    is_ours = not marks_of_our_own(source.options).isdisjoint(headings)
    return {"article_title", "ut_unique_wos_id"} <= set(map(plain, headings)) and not is_ours


def read(source: Source) -> Iterator[Batch]:
    is_tagged = _PLAIN_TEXT.match(source.opening)
    if not is_tagged and (header := delimited.find_header(source, {"ti", "article_title"})):
        return read_table(source, header.names, delimited.read_rows(source, header))

    from rispy import WokParser

    entries = read_entries(source, _START, _END)
    return convert_entries(
        source, entries, lambda it: _convert(tagged_fields(WokParser, _TAGS, it))
    )


def read_table(source: Source, headings: list[str], blocks: delimited.Blocks) -> Iterator[Batch]:
    tags = [_TAGS_BY_HEADING.get(plain(it), it) for it in headings]
    return convert_entries(source, delimited.to_entries(blocks), lambda row: _from_row(tags, row))


def _from_row(tags: list[str], row: list[str]) -> Outcomes:
    fields = {tag: [cell] for tag, cell in zip(tags, row, strict=False)}
    return _convert(fields | {"CR": fields.get("CR", [""])[0].split("; ")})


def _convert(fields: dict[str, Any]) -> Outcomes:
    text = {tag: " ".join(fields.get(tag, ())) for tag in _TAGS}
    record = paper(
        "wos",
        text["UT"] or text["DI"],
        text["TI"],
        text["AB"],
        keywords=text["DE"].split(";"),  # the authors'; those under ID are a program's
        reference_ids=map(doi_in, fields.get("CR", ())),  # a reference names no title
        year=text["PY"] or text["EA"],  # an early access paper may have no issue yet
        lang="en",  # titles and abstracts are translated, whatever LA says
        doi=text["DI"],
        pmid=text["PM"],
    )
    return [record]
