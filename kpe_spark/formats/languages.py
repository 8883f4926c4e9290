"""One spelling for each language: its code in lower case, with no region or script."""

import re
from functools import lru_cache

_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z\d]+)+")
# A code, then its library codes, its names in indexes and babel, and any withdrawn code.
_SPELLINGS = """
    ar ara arabic, bg bul bulgarian, ca cat catalan, cs cze ces czech, da dan danish,
    de ger deu german ngerman austrian naustrian swissgerman nswissgerman, el gre ell greek,
    en eng english american british usenglish ukenglish canadian australian newzealand,
    es spa spanish, et est estonian, eu baq eus basque, fa per fas persian, fi fin finnish,
    fr fre fra french francais, he heb hebrew iw, hi hin hindi, hr hrv croatian,
    hu hun hungarian magyar, id ind indonesian in, it ita italian, ja jpn japanese, ko kor korean,
    la lat latin, lt lit lithuanian, lv lav latvian, nl dut nld dutch, nn nno nynorsk,
    no nor norwegian norsk nb nob, pl pol polish, pt por portuguese portuges brazil brazilian,
    ro rum ron romanian, ru rus russian, sk slo slk slovak, sl slv slovene slovenian,
    sr srp serbian, sv swe swedish, th tha thai, tr tur turkish, uk ukr ukrainian,
    vi vie vietnamese, zh chi zho chinese
"""
_CODES = {name: code for code, *names in map(str.split, _SPELLINGS.split(",")) for name in names}


@lru_cache(maxsize=1024)
def language_code(written: str | None) -> str | None:
    """A spelling that we do not know is kept, in lower case."""
    first = re.split("[;,]", written or "", maxsplit=1)[0].strip().lower()
    language = tag[1] if (tag := _TAG.fullmatch(first)) else first
    return _CODES.get(language, language) or None
