"""An XML file as a stream of one kind of element, each parsed alone so that a fault costs one.

The parser never sees the file's DOCTYPE, only declarations that hold their own text, so nothing
in a file can name another file or an address.
"""

import codecs
import json
import re
from collections.abc import Iterator
from functools import partial
from html.entities import html5
from typing import NamedTuple, TypeAlias

from lxml import etree

from kpe_spark.formats.batch import (
    MAX_RAW_BYTES,
    MAX_RECORD_BYTES,
    Place,
    Reason,
    SetAside,
    set_aside,
)
from kpe_spark.formats.lines import utf8_chunks
from kpe_spark.formats.markup import single_spaced
from kpe_spark.formats.source import Source

Node: TypeAlias = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_OWN_ENTITY = re.compile(rb"""<!ENTITY\s+[\w.-]+\s+(?:"[^"%]*"|'[^'%]*')\s*>""")
_NAMED_ENTITY = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z][\w.-]*);")
_PREFIX = re.compile(rb"""\sxmlns:([\w.-]+)\s*=\s*("[^"<&]+"|'[^'<&]+')""")
_DEFAULT_NAMESPACE = re.compile(rb"""(<[^>]*?)\sxmlns\s*=\s*(?:"[^"]*"|'[^']*')""")
# DTDs declare these, so files use them without a declaration of their own.
_USUAL_PREFIXES = {
    b"ali": b'"http://www.niso.org/schemas/ali/1.0/"',
    b"mml": b'"http://www.w3.org/1998/Math/MathML"',
    b"xlink": b'"http://www.w3.org/1999/xlink"',
    b"xsi": b'"http://www.w3.org/2001/XMLSchema-instance"',
}
_LITERAL_MARKS = ((b"<!--", b"-->"), (b"<![CDATA[", b"]]>"))


class Element(NamedTuple):
    root: etree._Element
    place: Place
    markup: bytes


class _Piece(NamedTuple):
    """An element, or what lies between two. Past the size limit, `markup` is only its beginning."""

    markup: bytes
    place: Place
    is_whole: bool


def opening(source: Source, size: int = 1 << 16) -> str:
    """The start of an XML file without its comments, or nothing if the file is not XML."""
    encoding = json.detect_encoding(source.head)
    if not source.head[:256].decode(encoding, "replace").lstrip().startswith("<"):
        return ""
    return re.sub(r"(?s)<!--.*?(-->|\Z)", "", source.head[:size].decode(encoding, "replace"))


def read_elements(source: Source, tag: str) -> Iterator[Element | SetAside]:
    """Each `tag`, or each of `one|another`. They must not nest. The first span takes the file."""
    if source.span.start:
        return
    parser: _Parser | None = None
    outcome: Element | SetAside | None = None
    element = re.compile(rb"<(?:%s)[\s>]" % tag.encode())
    end_tags = tuple(f"</{name}".encode() for name in tag.split("|"))
    for markup, place, is_whole in _split(utf8_chunks(source.stream, _encoding(source)), tag):
        has_start = element.match(markup)
        parser = parser or _Parser(prologue=b"" if has_start else markup)
        if not has_start and not markup.rstrip(b"> \t\r\n").endswith(end_tags):
            continue  # what stands between the elements
        fault = partial(set_aside, source.name, place, raw=markup)
        if not is_whole:
            outcome = fault(Reason.TOO_LONG, f"the limit is {MAX_RECORD_BYTES >> 20} MB a record")
        else:
            try:
                outcome = Element(parser.parse(markup), place, markup)
            except etree.XMLSyntaxError as error:
                outcome = fault(Reason.BROKEN_XML, error.msg.partition(", line")[0].strip())
        yield outcome
    if source.damage and not isinstance(outcome, SetAside):
        place = outcome.place if outcome else Place(0)
        yield set_aside(source.name, place, Reason.DAMAGED_FILE, source.damage)
    elif outcome is None:
        detail = f"it has no <{tag.partition('|')[0]}> element"
        yield set_aside(source.name, Place(0), Reason.NOT_A_RECORD, detail, source.head)


def text_of(node: Node) -> str:
    return single_spaced(raw_text(node) if len(node) else node.text or "")


def raw_text(node: Node) -> str:
    return etree.tostring(node, method="text", encoding=str, with_tail=False)


class _Parser:
    """Parses an element with the entities and prefixes that the file's prologue declares."""

    def __init__(self, prologue: bytes) -> None:
        self._entities = b"".join(_OWN_ENTITY.findall(prologue))
        prefixes = _USUAL_PREFIXES | dict(_PREFIX.findall(prologue))
        self._prefixes = b"".join(b" xmlns:%s=%s" % pair for pair in prefixes.items())
        self._parser = etree.XMLParser(
            resolve_entities="internal",
            no_network=True,
            remove_comments=True,
            remove_pis=True,
            collect_ids=False,
        )

    def parse(self, markup: bytes) -> etree._Element:
        if namespace := _DEFAULT_NAMESPACE.match(markup):
            markup = namespace[1] + markup[namespace.end() :]
        # The first declaration of a name counts, so the file's own go before the standard ones.
        entities = self._entities + b"".join(map(_declare, set(_NAMED_ENTITY.findall(markup))))
        document = b"<!DOCTYPE file [%s]><file%s>%s</file>" % (entities, self._prefixes, markup)
        return etree.fromstring(document, self._parser)[0]


def _declare(name: bytes) -> bytes:
    characters = html5.get(name.decode() + ";", "\ufffd")
    return b'<!ENTITY %s "%s">' % (name, b"".join(b"&#38;#%d;" % ord(it) for it in characters))


def _encoding(source: Source) -> str:
    if source.options.encoding:
        return source.options.encoding
    declared = _DECLARED_ENCODING.match(source.head)
    try:
        # A declaration that could be read as ASCII, and says otherwise, is wrong.
        if declared and b"<?xml".decode(name := declared[1].decode()) == "<?xml":
            name = codecs.lookup(name).name
            return "cp1252" if name == "iso8859-1" else name  # as browsers do
    except (LookupError, UnicodeError):
        pass
    return json.detect_encoding(source.head)


def _split(blocks: Iterator[bytes], tag: str) -> Iterator[_Piece]:
    """The file in pieces, cut before each start tag and after each end tag."""
    boundary = re.compile(rb"<(?:(?:%s)[\s>]|(/)(?:%s)\s{0,16}>)" % (tag.encode(), tag.encode()))
    longest_boundary = len(tag) + 19
    held = bytearray()
    position, line, searched = 0, 1, 0
    overflow: _Piece | None = None
    for block in blocks:
        held += block
        while found := boundary.search(held, searched):
            searched = found.end()
            if _ends_in_literal(held, found.start()):
                continue
            markup = bytes(held[: found.end() if found[1] else found.start()])
            yield overflow or _Piece(markup, Place(position, line), True)
            position, line = position + len(markup), line + markup.count(b"\n")
            del held[: len(markup)]
            searched, overflow = searched - len(markup), None
        searched = max(searched, len(held) - longest_boundary)
        if overflow or len(held) > MAX_RECORD_BYTES:
            overflow = overflow or _Piece(bytes(held[:MAX_RAW_BYTES]), Place(position, line), False)
            position, line = position + searched, line + held.count(b"\n", 0, searched)
            del held[:searched]
            searched = 0
    yield overflow or _Piece(bytes(held), Place(position, line), True)


def _ends_in_literal(held: bytearray, end: int) -> bool:
    """Whether `end` lies in a comment or CDATA section that opened shortly before."""
    start = max(0, end - (1 << 14))
    return any(
        (opened := held.rfind(opener, start, end)) >= 0 and held.find(closer, opened, end) < 0
        for opener, closer in _LITERAL_MARKS
    )
