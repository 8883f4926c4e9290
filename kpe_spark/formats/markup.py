"""Plain text from the entities and HTML that platforms put in theirs."""

import html
import re
from html.entities import html5

from lxml import etree

# Only with its semicolon: `html.unescape` alone would read the "&copy" in "?a=1&copy=2".
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z]\w{1,31});")
_INLINE_TAG = re.compile(
    r"</?(?:[ibu]|em|strong|su[bp]|inf|italic|bold|sc|scp|span|tt|p|br|(?:mml|jats):[\w-]+)"
    r"(?:\s+[\w:-]+=[^<>]*)?\s*/?>",
    re.I,
)
_BLOCKS = ("p", "br", "div", "li", "blockquote", "pre", "tr", "h1", "h2", "h3", "h4", "h5", "h6")


def unescape(text: str) -> str:
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    name = entity[0]
    return html.unescape(name) if name[1] == "#" else html5.get(name[1:], name)


def html_text(markup: str) -> str:
    """A line for each paragraph or line break."""
    if "<" not in markup:
        return unescape(markup).strip()
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, target=_Text())
    text: str = etree.fromstring(markup.encode(), parser)
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


class _Text(list[str]):
    """A parser's target that keeps what a browser would show."""

    _is_code = False

    def start(self, tag: str, attributes: object) -> None:
        self.end(tag)
        self._is_code = tag in ("script", "style")

    def end(self, tag: str) -> None:
        self._is_code = False
        if tag in _BLOCKS:
            self.append("\n")

    def data(self, text: str) -> None:
        if not self._is_code:
            self.append(text)

    def close(self) -> str:
        return "".join(self)


def inline_text(text: str) -> str:
    """For text that may hold tags such as `<i>`, and may as well hold `a < b`."""
    text = unescape(text)
    return unescape(_INLINE_TAG.sub("", text) if "<" in text else text)


def single_spaced(text: str) -> str:
    # Of all white space only the plain space is printable, and most text needs no change.
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(text.split())
