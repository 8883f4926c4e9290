"""Where each token stands in its paper, and what the paper as a whole says of its word."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.groups import Groups, group_by_document
from kpe_spark.columnar.jit import kernel
from kpe_spark.rankers.papers.statistics import Statistics, columns
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.candidates import whole_noun_phrases
from kpe_spark.text.roles import OTHER_WORD
from kpe_spark.text.tokens import OPENS_SENTENCE, Tokens

# Any field but these three is the paper's own prose.
PROSE, TITLE, REFERENCE, CITING = range(4)
_PARTS = {"title": TITLE, "references": REFERENCE, "cited_by": CITING}

TERM = columns("prose title others idf")
PAPER = columns("prose_tokens title_tokens references citing familiarity")


class Layout(NamedTuple):
    """`likeness` has a row a passage, `term_rows` a row a term, `papers` a row a document.

    The rest have a row a token. `places` and `sentences` count through the prose alone.
    """

    parts: np.ndarray
    passages: np.ndarray
    places: np.ndarray
    sentences: np.ndarray
    opens_noun_phrase: np.ndarray
    closes_noun_phrase: np.ndarray
    word_counts: np.ndarray
    terms: Groups
    term_rows: np.ndarray
    likeness: np.ndarray
    papers: np.ndarray


def token_parts(batch: Analysis) -> np.ndarray:
    by_field = np.array([_PARTS.get(name, PROSE) for name in batch.passages.field_names], np.uint8)
    return by_field.take(batch.passages.fields).take(batch.passage_of)


def lay_out(batch: Analysis, stems: np.ndarray, statistics: Statistics) -> Layout:
    hashes, size = stems["hash"].copy(), len(stems)
    terms = group_by_document(hashes * (batch.roles >= OTHER_WORD), batch.documents)
    noun_phrases = whole_noun_phrases(batch)
    layout = Layout(
        parts=token_parts(batch),
        passages=batch.passage_of,
        places=np.zeros(size, np.int32),
        sentences=np.zeros(size, np.int32),
        opens_noun_phrase=np.zeros(size, bool),
        closes_noun_phrase=np.zeros(size, bool),
        word_counts=statistics.words.rows.take(statistics.words.find(hashes)),
        terms=terms,
        term_rows=np.zeros(len(terms.first), TERM),
        likeness=np.zeros(len(batch.passages.fields), np.float32),
        papers=np.zeros(len(batch.documents) - 1, PAPER),
    )
    layout.opens_noun_phrase[noun_phrases.starts] = True
    layout.closes_noun_phrase[noun_phrases.ends - 1] = True
    _count(layout, batch.tokens, batch.documents, statistics.papers)
    _weigh_references(layout, batch.tokens.offsets)
    return layout


@kernel
def _count(layout: Layout, tokens: Tokens, documents: np.ndarray, corpus: float) -> None:
    for document in range(len(documents) - 1):
        paper, place, sentence, words = layout.papers[document], 0, -1, 1
        for token in range(documents[document], documents[document + 1]):
            part, term = layout.parts[token], layout.terms.of[token]
            opens_passage = token == tokens.offsets[layout.passages[token]]
            paper["title_tokens"] += part == TITLE
            paper["references"] += part == REFERENCE and opens_passage
            paper["citing"] += part == CITING and opens_passage
            if part == PROSE:
                sentence += tokens.flags[token] & OPENS_SENTENCE
                layout.places[token], layout.sentences[token] = place, sentence
                place += 1
            if term >= 0:
                row = layout.term_rows[term]
                row["prose"] += part == PROSE
                row["title"] += part == TITLE
                row["others"] += part >= REFERENCE
                paper["familiarity"] += layout.word_counts[token]["inside"] > 2
                words += 1
        paper["prose_tokens"] = place
        paper["familiarity"] /= words
    for term, token in enumerate(layout.terms.first):
        layout.term_rows[term]["idf"] = np.log(
            (corpus + 2) / (layout.word_counts[token]["papers"] + 1)
        )


@kernel
def _weigh_references(layout: Layout, passages: np.ndarray) -> None:
    """A title's likeness is the share of its words, by IDF, that the paper itself uses."""
    for passage in range(len(passages) - 1):
        shared, total = 0.0, 1.0
        for token in range(passages[passage], passages[passage + 1]):
            if layout.parts[token] >= REFERENCE and layout.terms.of[token] >= 0:
                row = layout.term_rows[layout.terms.of[token]]
                shared += row["idf"] * min(0.5 * row["prose"] + row["title"], 1.0)
                total += row["idf"]
        layout.likeness[passage] = shared / total
