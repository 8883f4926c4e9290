"""The title in a reference that is given as one string. A doubtful one gives no title."""

import re

_LONGEST = 2_000
_CAPITAL = "[A-ZÀ-ÞĀ-ſ]"
_PARTICLE = r"(?:v[ao]n|d[aeiu]|de[lnr]|dos|l[ae]|te[nr]|al|el)[ -]"
_SURNAME = (
    rf"(?:{_PARTICLE}){{0,2}}{_CAPITAL}[\w'’-]++(?: (?:{_PARTICLE})?{_CAPITAL}[\w'’-]+){{0,2}}"
)
_INITIALS = rf"{_CAPITAL}(?:(?:\.?-|\. ?)?{_CAPITAL}){{0,3}}"
_AFTER_NAME = r"(?= ?[.,;:(](?!\w\.)| (?:and|&|et al|\d{4})\b| & |$)"
_AUTHOR = (
    rf"(?:{_SURNAME}(?: Jr\.?)?,{{0,2}} {_INITIALS}(?:\.?,? (?:Jr|2nd|3rd))?"
    rf"|{_INITIALS}\. ?{_SURNAME}){_AFTER_NAME}"
)
_AUTHORS = re.compile(
    rf"(?>{_AUTHOR})(?:\.? ?(?:,? ?(?:and|&)|[,;]) (?>{_AUTHOR}))*+"
    rf"(?:,? & {_SURNAME} {_CAPITAL}{{1,3}}(?= ))?"  # some styles put no stop after the last
    r"(?:\.?[,;]? et al)?\.?(?: \([Ee]ds?\.?\))? ?[.,:]? ?"
)
_NUMBERING = re.compile(r"\[?\d{1,3}[].] ?")
_YEAR = re.compile(r"\(?[12]\d{3}[a-z]?(?:, \w+)?(?:\)[.,:]?|[.,:]) ")
_NAMES_AND_YEAR = re.compile(r"\D{5,400}?\.? \(?[12]\d{3}[a-z]?(?:\)\.?|\.) ")
_WORD_OF_A_TITLE = re.compile(r"(?<!\S)[a-z]{4}")
_QUOTED = re.compile(r'[,.:)] [“"]([^“”"]{10,}?)[,.]?[”"]')
_TITLE_END = re.compile(r"(?<!\b[A-Z])(?<!\bvs)(?<!\bspp)(?<!\b[ei]\.[ge])(?:\.|(?<=[?!]))(?: |$)")
_VOLUME_AND_PAGE = re.compile(r"\d ?[;:(] ?\d|\d, \d|https?:|\bpp?\. ?\d")
_SMALL_WORD = re.compile(r"(?<!\S)[a-zß-ÿ]{2}")


def after_authors(citation: str) -> str | None:
    """What follows the authors, or None if it does not begin with any."""
    authors = _AUTHORS.match(citation, 0, _LONGEST)
    return citation[authors.end() :] if authors else None


def cited_title(citation: str) -> str | None:
    citation = " ".join(citation[:_LONGEST].split())
    if number := _NUMBERING.match(citation):
        citation = citation[number.end() :]
    names = _NAMES_AND_YEAR.match(citation)
    if names and not _WORD_OF_A_TITLE.search(names[0]) and citation[names.end() :][:1].isalpha():
        rest = citation[names.end() :]
    elif (rest := after_authors(citation) or "") and (year := _YEAR.match(rest)):
        rest = rest[year.end() :]
    elif not rest:
        return quoted[1] if (quoted := _QUOTED.search(citation)) else None
    if quoted := _QUOTED.match(f", {rest}"):
        return quoted[1]
    title, *source = _TITLE_END.split(rest, maxsplit=1)
    words = title.count(" ") + 1
    # With no title there, this is the journal: "J Biol Chem. 1999;274:1".
    is_before_numbers = bool(source) and source[0][:1].isdigit()
    is_journal = not _SMALL_WORD.search(title) and (words < 3 or is_before_numbers)
    return None if words < 2 or is_journal or _VOLUME_AND_PAGE.search(title) else title
