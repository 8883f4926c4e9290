"""Which phrases a paper would lack without its reference titles."""

import re

import numpy as np

from kpe_spark.report.tagged import PROSE, Tagged, equals

_WORD = re.compile(r"[^\W_]+")


def added_by_references(tagged: Tagged) -> np.ndarray:
    """By mention. A method may take from a reference a phrase that the paper's own words have."""
    is_added = equals(tagged.mentions["field"], "references").copy()
    places = np.flatnonzero(is_added)
    names = [name for name in PROSE if name in tagged.records.schema.names]
    if len(places) and names:
        papers, paper_of = np.unique(tagged.owners[places], return_inverse=True)
        records = tagged.records.select(names).take(papers).to_pylist()
        own = [" | ".join(_words(text or "") for text in it.values()) for it in records]
        mentions = tagged.mentions.select(["phrase", "key"]).take(places).to_pylist()
        for place, paper, mention in zip(places, paper_of, mentions, strict=True):
            singular = _words(mention["key"])
            forms = (_words(mention["phrase"]), singular, f"{singular[:-1]}s ")
            is_added[place] = not any(form in own[paper] for form in forms)
    return is_added


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.lower()))} "
