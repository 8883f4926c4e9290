"""A document as HTML, with its phrases marked."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from kpe_spark.record import Keyphrase

# Of a longer passage, only this much is shown on either side of a phrase.
_LONG_PASSAGE = 5000
_CONTEXT = 200
# Without these classes, Jupyter would typeset the text between two dollar signs.
_OPENING = '<div class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap">'


def document_html(record: Mapping[str, Any], keyphrases: Sequence[Keyphrase]) -> str:
    """A list's items are shown only if they hold a phrase."""
    paragraphs = []
    for field, item, text in _passages(record):
        held = [it for it in keyphrases if (it.field, it.item) == (field, item)]
        if held or item is None:
            name = field if item is None else f"{field}[{item}]"
            label = "" if name == "text" else f"<b>{escape(name)}</b> "
            paragraphs.append(f"<p>{label}{_marked(text, held)}</p>")
    ranked = " · ".join(escape(getattr(it, "term", it.phrase)) for it in keyphrases)
    return f"{_OPENING}{''.join(paragraphs)}<p><small>{ranked or 'No phrases'}</small></p></div>"


def results_html(documents: Sequence[str], total: int) -> str:
    more = total - len(documents)
    return "<hr>".join([*documents, *([f"<p>and {more:,} more</p>"] if more else [])])


def _passages(record: Mapping[str, Any]) -> Iterator[tuple[str, int | None, str]]:
    for field, value in record.items():
        for item, part in enumerate(value) if isinstance(value, list) else [(None, value)]:
            text = part.get("text") if isinstance(part, dict) else part
            if isinstance(text, str) and text:
                yield field, item, text


def _marked(text: str, keyphrases: Sequence[Keyphrase]) -> str:
    """Phrases that overlap share a mark."""
    runs: list[list[Keyphrase]] = []
    for keyphrase in sorted(keyphrases, key=lambda it: it.start):
        if runs and keyphrase.start < max(it.end for it in runs[-1]):
            runs[-1].append(keyphrase)
        else:
            runs.append([keyphrase])
    plain = _shortened if len(text) > _LONG_PASSAGE else escape
    parts, at = [], 0
    for run in runs:
        start, end = run[0].start, max(it.end for it in run)
        title = escape(", ".join(f"{getattr(it, 'term', it.phrase)} {it.score:g}" for it in run))
        parts += [plain(text[at:start]), f'<mark title="{title}">{escape(text[start:end])}</mark>']
        at = end
    return "".join([*parts, plain(text[at:])])


def _shortened(text: str) -> str:
    return escape(f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}" if len(text) > 3 * _CONTEXT else text)
