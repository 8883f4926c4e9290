"""Where gold phrases stand in their documents, and how long they are."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kpe_spark.errors import KpeError
from kpe_spark.evaluation.matching import Gold, stemmed_text
from kpe_spark.fields import field_names
from kpe_spark.sections import BODY_FIELDS

Record = Mapping[str, Any]

PAPER_FIELDS = ("title", "abstract", *BODY_FIELDS, "references")
LONGEST = 4


def coverage(
    records: Iterable[Record],
    fields: Sequence[str] = PAPER_FIELDS,
    *,
    stemmed_gold: bool | None = None,
) -> dict[str, float]:
    """The share of all `keywords` that stand in each field, or corpus such as `TAR`."""
    parts = {name: field_names([name]) for name in fields}
    found = dict.fromkeys(fields, 0)
    total = 0
    for record in records:
        gold = Gold(record.get("keywords"), stemmed_gold)
        total += len(gold)
        within = {it: present(gold, record, [it]) for it in field_names(fields)}
        for name in found:
            found[name] += len(set().union(*(within[part] for part in parts[name])))
    if not total:
        raise KpeError("no record has keywords, so there is nothing to look for.")
    return {name: count / total for name, count in found.items()}


def phrase_lengths(gold: Iterable[Iterable[str] | None]) -> dict[int, int]:
    """How many gold phrases have 1, 2, 3, and 4 or more words."""
    lengths = Counter(length for keywords in gold for length in lengths_of(Gold(keywords)))
    return {length: lengths[length] for length in range(1, LONGEST + 1)}


def lengths_of(gold: Gold) -> list[int]:
    return [min(len(phrase.split()), LONGEST) for phrase in gold.phrases]


def present(gold: Gold, record: Record, fields: Iterable[str]) -> set[int]:
    """The indices of the gold phrases that stand in one of the record's fields."""
    return gold.present_in(stemmed_text(text for it in fields for text in _texts(record, it)))


def _texts(record: Record, field: str) -> list[str]:
    value = record.get(field)
    if value is None and field in BODY_FIELDS:
        return [excerpt.text for excerpt in BODY_FIELDS[field](record.get("sections") or [])]
    items = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
    texts = (item.get("text") if isinstance(item, Mapping) else item for item in items)
    return [text for text in texts if isinstance(text, str)]
