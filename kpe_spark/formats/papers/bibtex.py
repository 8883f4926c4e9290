"""BibTeX and BibLaTeX."""

import logging
import re
from collections.abc import Iterator
from functools import partial

from kpe_spark.formats.batch import Batch, Reason
from kpe_spark.formats.converting import Outcomes, Record, convert_entries
from kpe_spark.formats.lines import Unreadable
from kpe_spark.formats.markup import inline_text
from kpe_spark.formats.papers.entries import read_entries
from kpe_spark.formats.papers.paper import doi_in, paper
from kpe_spark.formats.papers.tex import tex_text
from kpe_spark.formats.source import Source

_OPENING = re.compile(r"(?m)^[ \t]*@\w+[ \t]*\{[^,\s]*,\s*[\w-]+\s*=\s*[{\"\w]")
_PART_OF_ENTRY = re.compile(r'(?m)^[ \t]*(@|[\w-]+[ \t]*=[ \t]*[{"])')
_START = re.compile(rb"[ \t]*@\w+[ \t]*[{(]")


def recognises(source: Source) -> bool:
    """A table or JSON may quote an entry in one of its texts."""
    if source.suffix in (".bib", ".bibtex"):
        return True
    entry = _OPENING.search(source.opening)
    preamble = source.opening[: entry.start()].splitlines() if entry else []
    notes = [it for it in preamble if it.strip() and not it.lstrip().startswith(("%", "@"))]
    return bool(entry) and len(notes) <= 2 and not any('"' in it for it in notes)


def read(source: Source) -> Iterator[Batch]:
    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)  # we report its failures
    return convert_entries(source, read_entries(source, _START), partial(_convert, {}))


def _convert(macros: dict[str, str], text: str) -> Outcomes:
    import bibtexparser

    library = bibtexparser.parse_string(text, parse_stack=[])
    macros.update((it.key.lower(), _value(it.value, macros)) for it in library.strings)
    entries: list[object] = list(library.entries)
    for failed in library.failed_blocks:
        if (kept := failed.ignore_error_block) is None:  # it is there if a field is repeated
            detail = getattr(failed.error, "abort_reason", failed.error)
            raise Unreadable(Reason.BROKEN_ENTRY, str(detail))
        entries.append(kept)
    for entry in entries:
        if isinstance(entry, bibtexparser.model.Entry):
            fields = {it.key.lower(): _value(it.value, macros) for it in entry.fields}
            yield _record(entry.key, fields)
    # To BibTeX, all that is outside an entry is a comment, even one whose first line is damaged.
    loose = [it for it in library.comments if isinstance(it, bibtexparser.model.ImplicitComment)]
    if any(_PART_OF_ENTRY.search(it.comment) for it in loose):
        raise Unreadable(Reason.BROKEN_ENTRY, "some of it is outside any @type{key, ...}")


def _value(written: str, macros: dict[str, str]) -> str:
    parts = [part.strip() for part in re.split(r'(?<=[\w}"])\s+#\s+(?=[\w{"])', written)]
    if not all(re.fullmatch(r'(?s)\{.*\}|".*"|[\w:-]+', part) for part in parts):
        parts = [written.strip()]  # the "#" was in the text
    return "".join(it[1:-1] if it[:1] in '{"' else macros.get(it.lower(), it) for it in parts)


def _record(key: str, fields: dict[str, str]) -> Record:
    def text(*names: str) -> str:
        written = next(filter(None, map(fields.get, names)), "")
        return " ".join(inline_text(tex_text(written)).split())  # publishers leave HTML in

    keywords = text("author_keywords", "keywords", "keyword")
    return paper(
        None,
        key,
        ": ".join(filter(None, [text("title"), text("subtitle")])),
        text("abstract"),
        keywords=keywords.split(";" if ";" in keywords else ","),
        reference_ids=map(doi_in, fields.get("cited-references", "").splitlines()),
        year=text("year", "date"),
        lang=text("langid", "language"),
        doi=re.sub(r"[\\{}]", "", fields.get("doi", "")),
        pmid=text("pmid"),
    )
