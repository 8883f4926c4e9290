"""Where each document's keywords stand in its text."""

import numpy as np
import pyarrow as pa

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.columnar.jit import kernel
from kpe_spark.evaluation.matching import Gold, stems
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.passages import Passages
from kpe_spark.text.spans import Spans
from kpe_spark.text.tokens import OPENS_SENTENCE
from kpe_spark.text.words import Words


def find_keywords(batch: Analysis, keywords: pa.ListArray) -> Spans:
    """Every run of tokens with a keyword's Porter stems, by start. Runs may overlap.

    A keyword is tried both stemmed and as it is, since some sets give stems, and stemming a stem
    can change it.
    """
    gold = Analysis(_as_passages(keywords), batch.table)
    forms = batch.table.derive(_stems_and_spellings)
    lengths = np.diff(gold.tokens.offsets)
    phrases = Spans(gold.tokens.offsets[:-1], gold.tokens.offsets[1:], gold.passages.offsets)
    room = np.diff(batch.documents) @ np.minimum(np.diff(phrases.offsets), lengths.max(initial=0))
    text = forms[batch.ids, 0]
    return _match(text, batch.tokens.flags, batch.documents, forms[gold.ids], phrases, room)


def _as_passages(keywords: pa.ListArray) -> Passages:
    golds = [Gold(given).phrases for given in keywords.to_pylist()]
    texts = [phrase.strip(" .,;") for phrases in golds for phrase in phrases]
    offsets = np.cumsum([0, *map(len, golds)], dtype=np.int32)
    zeros = np.zeros(len(texts), np.int32)
    return Passages(strings.from_list(texts), offsets, zeros, zeros, zeros, ("keywords",))


def _stems_and_spellings(words: Words) -> np.ndarray:
    stemmed = [stems(word).replace(" ", "") or word for word in strings.to_list(words.lower)]
    return np.stack([hash_strings(strings.from_list(stemmed)), hash_strings(words.lower)], axis=1)


@kernel
def _match(
    text: np.ndarray,
    flags: np.ndarray,
    documents: np.ndarray,
    gold: np.ndarray,
    keywords: Spans,
    room: int,
) -> Spans:
    """`text` has a stem a token. `gold` has a stem and a spelling for each of the keywords'."""
    starts, ends = np.empty(room, np.int32), np.empty(room, np.int32)
    offsets = np.zeros(len(documents), np.int32)
    count = 0
    for document in range(len(documents) - 1):
        last = documents[document + 1]
        for start in range(documents[document], last):
            earlier = count
            for keyword in range(keywords.offsets[document], keywords.offsets[document + 1]):
                end, word = start, keywords.starts[keyword]
                while word < keywords.ends[keyword] and end < last:
                    if text[end] != gold[word, 0] and text[end] != gold[word, 1]:
                        break
                    if end > start and flags[end] & OPENS_SENTENCE:
                        break
                    end, word = end + 1, word + 1
                whole = end > start and word == keywords.ends[keyword]
                if whole and end not in ends[earlier:count]:
                    starts[count], ends[count] = start, end
                    count += 1
        offsets[document + 1] = count
    return Spans(starts[:count].copy(), ends[:count].copy(), offsets)
