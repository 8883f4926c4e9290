"""PubMed's tagged text, which its site saves as `.nbib` or in the "PubMed" format."""

import re
from collections.abc import Iterator

from kpe_spark.formats.batch import Batch, Reason
from kpe_spark.formats.converting import Outcomes, convert_entries
from kpe_spark.formats.lines import Unreadable
from kpe_spark.formats.markup import single_spaced
from kpe_spark.formats.papers.entries import read_entries
from kpe_spark.formats.papers.paper import paper
from kpe_spark.formats.papers.pubmed import NAMESPACE, english_title
from kpe_spark.formats.source import Source

_OPENING = re.compile(r"\s*PMID- \d+\s+[A-Z][A-Z ]{3}- ")
_START = re.compile(rb"PMID- ")
_FIELD = re.compile(r"^([A-Z][A-Z\d ]{3})- (.*(?:\n .*)*)", re.M)  # an indented line continues it


def recognises(source: Source) -> bool:
    return source.suffix == ".nbib" or bool(_OPENING.match(source.opening))


def read(source: Source) -> Iterator[Batch]:
    return convert_entries(source, read_entries(source, _START), _convert)


def _convert(entry: str) -> Outcomes:
    if entry.isspace():  # E-utilities put an empty line first
        return []
    fields: dict[str, list[str]] = {}
    keywords, owner = [], "NOTNLM"
    for tag, written in _FIELD.findall(re.sub(r"\r\n?", "\n", entry)):
        tag, value = tag.rstrip(), single_spaced(written)
        fields.setdefault(tag, []).append(value)
        if tag == "OTO":
            owner = value
        elif tag == "OT" and owner == "NOTNLM":  # other owners' terms are indexers'
            keywords.append(value.removeprefix("*"))

    def first(*tags: str) -> str:
        return next((fields[tag][0] for tag in tags if tag in fields), "")

    if not (pmid := first("PMID")).isdigit() or len(fields.get("DP", ())) > 1:
        raise Unreadable(Reason.BROKEN_ENTRY, "a citation lacks its opening PMID line")
    title, abstract = english_title(first("TI", "BTI")), first("AB")
    if not abstract and first("OABL") in ("", "eng"):
        abstract = first("OAB")
    ids = [*fields.get("AID", ()), *fields.get("LID", ())]
    record = paper(
        NAMESPACE,
        pmid,
        title or first("TT"),
        abstract,
        keywords=keywords,
        year=first("DP"),
        lang="en" if title or abstract else first("LA"),
        doi=next((it for it in ids if it.endswith("[doi]")), None),
        pmid=pmid,
    )
    return [record | {"pmcid": first("PMC") or None}]
