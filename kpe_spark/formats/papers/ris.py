"""RIS, from reference managers and publishers' sites."""

import re
from collections.abc import Iterator

from kpe_spark.formats.batch import Batch
from kpe_spark.formats.converting import Outcomes, convert_entries
from kpe_spark.formats.markup import inline_text
from kpe_spark.formats.papers.entries import read_entries, tagged_fields
from kpe_spark.formats.papers.paper import doi_in, paper
from kpe_spark.formats.source import Source

_OPENING = re.compile(r"(?:.*\n){0,10}?TY  - \w+\s+[A-Z][A-Z\d]  -")
_START = re.compile(rb"TY  - ")
_END = re.compile(rb"ER  -")
_TAGS = tuple("TY ID AN DO TI T1 CT BT AB N2 KW PY Y1 DA LA CR".split())
_TITLED_BY_BT = ("BOOK", "EBOOK", "EDBOOK", "UNPB")  # in others, BT is the book that holds the work


def recognises(source: Source) -> bool:
    return source.suffix == ".ris" or bool(_OPENING.match(source.opening))


def read(source: Source) -> Iterator[Batch]:
    return convert_entries(source, read_entries(source, _START, _END), _convert)


def _convert(entry: str) -> Outcomes:
    from rispy import RisParser

    fields = tagged_fields(RisParser, _TAGS, entry)

    def first(*tags: str) -> str:
        return next(filter(None, (" ".join(fields.get(tag, ())).strip() for tag in tags)), "")

    record = paper(
        None,
        first("ID") or doi_in(first("DO")) or first("AN"),
        inline_text(
            first("TI", "T1", "CT") or (first("BT") if fields["TY"] in _TITLED_BY_BT else "")
        ),
        inline_text(first("AB", "N2")),
        keywords=";".join(fields.get("KW", ())).split(";"),
        reference_ids=map(doi_in, fields.get("CR", ())),
        year=first("PY", "Y1", "DA"),
        lang=first("LA"),
        doi=first("DO"),
    )
    return [record]
