"""Publishers' copyright notices, whose names would else be among an abstract's keyphrases."""

import re

_SIGN = r"(?:(?:Crown )?Copyright:? ?)?[©ⓒ]"
_YEAR = r"(?:19|20)\d\d\b"
_RESERVED = r"All [Rr]ights [Rr]eserved"
# A notice begins a sentence and runs to the end of its paragraph. One with no sign is short.
_CLOSING = re.compile(
    rf"""(?:(?<=[.?!])|(?<=[.?!][)\]"”’])|(?<=\n)) *(?:{_SIGN}.{{0,600}}|(?:"""
    rf"(?:(?:Crown )?Copyright:? ?)?\([Cc]\) ?{_YEAR}(?! [a-z])|(?:Crown )?Copyright:? \([Cc]\)"
    rf"|Copyright:? {_YEAR}|Published by Elsevier|This article is protected by copyright"
    rf"|\(Psyc(?:INFO|Info) Database Record|{_RESERVED}"
    rf").{{0,200}})$| {_SIGN} ?{_YEAR}(?! [a-z]).{{0,100}}$"
    rf"""|(?<=[)"”]) {_SIGN}.{{0,600}}$""",
    re.M,
)
# Nothing but its last word shows where a notice before the abstract ends.
_OPENING = re.compile(
    rf"{_SIGN} ?{_YEAR}[^\n]{{0,80}}?\b(?:B\.V|Ltd|Inc|LLC|GmbH|IEEE|ACM|Authors?(?:\(s\))?|"
    rf"(?:Society|Press|{_RESERVED})(?=\.))\.?(?: {_RESERVED}\.?)?\s*(?=[A-Z])"
)
_MARKS = ("©", "ⓒ", "(c)", "(C)", "opyright", "eserved", "by Elsevier", "Database Record")


def without_copyright(abstract: str) -> str:
    if not any(mark in abstract for mark in _MARKS):  # far quicker than the patterns
        return abstract
    if opening := _OPENING.match(abstract):
        abstract = abstract[opening.end() :]
    return _CLOSING.sub("", abstract).strip()
