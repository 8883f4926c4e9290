"""The record that every reader gives, and the keyphrases that every method adds to it."""

from collections import namedtuple
from typing import NamedTuple

import pyarrow as pa

DEFAULT_FIELDS = ("text", "title", "abstract", "references")

# Counted over all the fields that are read. The longest novels have about half as many.
MAX_CHARACTERS = 20_000_000

_STRINGS = pa.list_(pa.string())
_TIME = pa.timestamp("us", tz="UTC")

RECORD_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),
        "title": pa.string(),
        "abstract": pa.string(),
        "references": _STRINGS,
        "reference_ids": _STRINGS,
        "cited_by": _STRINGS,
        "sections": pa.list_(pa.struct({"heading": pa.string(), "text": pa.string()})),
        "keywords": _STRINGS,
        "created_at": _TIME,
        "updated_at": _TIME,
        "year": pa.int32(),
        "lang": pa.string(),
        "kind": pa.string(),
        "namespace": pa.string(),
    }
)


class Keyphrase(NamedTuple):
    """A phrase and where it stands: `start` and `end` count code points in its field or item."""

    phrase: str
    key: str
    score: float
    field: str
    item: int | None
    start: int
    end: int


_WithTerm = namedtuple("_WithTerm", [*Keyphrase._fields, "term"])  # type: ignore[misc]


class VocabularyKeyphrase(_WithTerm, Keyphrase):  # type: ignore[misc]
    """A keyphrase with an eighth field: `term`, the vocabulary's preferred term for it."""

    __slots__ = ()


KEYPHRASE_TYPE = pa.struct(
    {
        "phrase": pa.string(),
        "key": pa.string(),
        "score": pa.float64(),
        "field": pa.string(),
        "item": pa.int32(),
        "start": pa.int32(),
        "end": pa.int32(),
    }
)
KEYPHRASES_TYPE = pa.list_(KEYPHRASE_TYPE)
VOCABULARY_KEYPHRASES_TYPE = pa.list_(pa.struct([*KEYPHRASE_TYPE, ("term", pa.string())]))
