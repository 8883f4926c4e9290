"""What Web of Science exports: tagged plain text, or a tab-delimited table with the same tags."""

import re
from collections.abc import Iterator
from typing import Any

from kpe_spark.formats import delimited
from kpe_spark.formats.batch import Batch
from kpe_spark.formats.converting import Outcomes, convert_entries
from kpe_spark.formats.papers.entries import read_entries, tagged_fields
from kpe_spark.formats.papers.paper import doi_in, paper
from kpe_spark.formats.source import Source

_PLAIN_TEXT = re.compile(r"\s*(FN .*\s+VR \d|PT [A-Z]\s+(AU|AF|TI|BE|CA|GP) )")
_TABLE = re.compile(r"PT\t([A-Z][A-Z\d]\t)*TI\t")
_START = re.compile(rb"PT [A-Z]")
_END = re.compile(rb"ER\s*$")
_TAGS = ("PT", "UT", "TI", "AB", "DE", "CR", "PY", "EA", "DI", "PM")


def recognises(source: Source) -> bool:
    return bool(_PLAIN_TEXT.match(source.opening) or _TABLE.match(source.opening))


def read(source: Source) -> Iterator[Batch]:
    if _TABLE.match(source.opening) and (header := delimited.find_header(source, {"ti"})):
        rows = delimited.read_entries(source, header)
        return convert_entries(source, rows, lambda row: _from_row(header.names, row))

    from rispy import WokParser

    entries = read_entries(source, _START, _END)
    return convert_entries(
        source, entries, lambda it: _convert(tagged_fields(WokParser, _TAGS, it))
    )


def _from_row(tags: list[str], row: list[str]) -> Outcomes:
    fields = {tag: [cell] for tag, cell in zip(tags, row, strict=True)}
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
