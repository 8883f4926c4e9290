"""Plain text from TeX."""

import logging
import re
from functools import cache, lru_cache
from typing import Any

_ACCENT = re.compile(r"""(\{)?\\(?:["'`^~][A-Za-z]|["'`^~cuvH]\{[A-Za-z]\})(?(1)\})""")
_BARE_SIGN = re.compile(r"(?<!\\)[%&]")  # exports leave them unescaped; "%" would end the text
# Two signs enclose a formula, unless they stand by amounts: "$5 or $6", "5$ or 6$".
_FORMULA_OR_DOLLAR = re.compile(
    r"(\\.|\$\$[^$]+\$\$"
    r"|(?!(?<=\d)\$[\s.,;)])\$(?! ?\d[^$]*(?:[\s(/]\$|\$\d))(?:\\.|[^$\\])++\$)|\$",
    re.S,
)
_LONGEST = 100_000
# pylatexenc drops these with their text, and fails on a link.
_WRAPPER = re.compile(r"\\(?:text(?:tt|sf|up|md)|mbox|href\{[^{}]*\})(?=\{)")
_SYMBOLS = {
    "textless": "<",
    "textgreater": ">",
    "textbar": "|",
    "textunderscore": "_",
    "TeX": "TeX",
    "LaTeX": "LaTeX",
}


def tex_text(tex: str) -> str:
    if "\\" in tex and len(tex) < _LONGEST:
        escaped = _BARE_SIGN.sub(r"\\\g<0>", _WRAPPER.sub("{}", tex))
        escaped = _FORMULA_OR_DOLLAR.sub(lambda it: it[1] or r"\$", escaped)
        try:
            return str(_converter().latex_to_text(escaped))
        except Exception:  # pylatexenc raises errors of many kinds on macros that lack arguments
            pass
    return tex.replace("{", "").replace("}", "")


def with_accents(tex: str) -> str:
    """Only the accents, which would split words. Converting everything is 100 times slower."""
    return _ACCENT.sub(lambda accent: _letter(accent[0]), tex) if "\\" in tex else tex


_letter = lru_cache(maxsize=None)(tex_text)


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

    logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)
    context = get_default_latex_context_db()
    symbols = [MacroTextSpec(name, text) for name, text in _SYMBOLS.items()]
    context.add_context_category("symbols", macros=symbols, prepend=True)
    return LatexNodes2Text(latex_context=context)
