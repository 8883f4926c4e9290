"""What the model knows of each candidate. Every feature is a count or a share, never below 0."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.groups import Groups, group_by_document
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.rankers.papers.layout import CITING, PROSE, REFERENCE, TITLE, Layout, lay_out
from kpe_spark.rankers.papers.ngrams import Ngrams, find_ngrams, token_stems
from kpe_spark.rankers.papers.statistics import Statistics, columns
from kpe_spark.text import parts_of_speech as pos
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.roles import MODIFIER, NOUN, OTHER_WORD, VERB
from kpe_spark.text.spans import Spans
from kpe_spark.text.tokens import NUMBER, OPENS_SENTENCE, PUNCTUATION

# How it stands, added up over its places and then divided by their number.
_MEANS = """
    whole opens closes after_break before_break well_formed listed before_colon capitalised
    noun_last verb_last name_last modifier_first participle_first verb_first plural
    mean_before mean_after
"""
_PLACES = """
    count title prose references citing like_references like_citing reference_share first_place
    first_share last_share first_sentence opens_title closes_title whole_count whole_title
    best_before
"""
_NESTING = " longer_left longer_right shorter_count long_form acronym_count bracketed"
_WORDS = """
    one two three words parts letters capitals digits stop_words gerund
    mean_idf least_idf most_idf last_idf mean_prose least_prose most_prose title_words
    mean_others least_others mean_inside least_inside first_as_first last_as_last
"""
_PAST = " papers titles keywords chosen chosen_share title_share"
_PAPER = " prose_tokens title_tokens paper_references paper_citing familiarity"
FEATURES = columns(_MEANS + _PLACES + _NESTING + _WORDS + _PAST + _PAPER)
WIDTH, _MEAN_COLUMNS = len(FEATURES.descr), len(_MEANS.split())

# Features reach the network as log(1 + x). Scaled up, small shares keep their differences.
PERCENT = 100.0
_FAR = 1e5


class Marks(NamedTuple):
    """A row a token."""

    stems: np.ndarray
    roles: np.ndarray
    tags: np.ndarray
    kinds: np.ndarray
    flags: np.ndarray


class Candidates(NamedTuple):
    """A row for each of a document's distinct candidates, with its best place as its span.

    `acronyms` holds the hash of the acronym that the paper gives for it, or 0.
    """

    spans: Spans
    hashes: np.ndarray
    acronyms: np.ndarray
    features: np.ndarray


def describe_candidates(batch: Analysis, statistics: Statistics) -> tuple[Candidates, Layout]:
    stems = token_stems(batch)
    ngrams = find_ngrams(batch, stems)
    past = statistics.phrases
    doubtful = np.flatnonzero(~ngrams.well_formed)
    wanted = ngrams.well_formed.copy()
    wanted[doubtful] = past.rows["keywords"][past.find(ngrams.hashes.take(doubtful))] > 0
    ngrams = ngrams.keep(wanted)
    groups = group_by_document(ngrams.hashes, ngrams.spans.offsets)
    size = len(groups.first)
    spans = Spans(np.empty(size, np.int32), np.empty(size, np.int32), groups.offsets)
    found = Candidates(
        spans, ngrams.hashes.take(groups.first), np.zeros(size, np.uint64), np.zeros(size, FEATURES)
    )
    layout = lay_out(batch, stems, statistics)
    marks = Marks(stems, batch.roles, batch.tags, batch.tokens.kinds, batch.tokens.flags)
    _add_places(found, ngrams, groups, marks, layout)
    _add_nesting(found.features, ngrams.spans, groups, len(stems))
    _add_wholes(found, marks, layout, past.rows.take(past.find(found.hashes)))
    return found, layout


@step
def _sign_at(marks: Marks, token: int) -> int:
    """The punctuation mark at a token, or 0."""
    if 0 <= token < len(marks.kinds) and marks.kinds[token] == PUNCTUATION:
        return marks.stems[token]["initial"]
    return 0


@step
def _inside_sentence(marks: Marks, token: int) -> bool:
    return token < len(marks.flags) and not marks.flags[token] & OPENS_SENTENCE


@step
def _rate(counts: np.void, hits: float) -> float:
    """The share of a word's tokens that were `hits`, drawn towards a usual share if it is rare."""
    return PERCENT * (hits + 0.2) / (counts["tokens"] + 4)


@step
def _count_place(row: np.void, layout: Layout, start: int, end: int) -> None:
    part, passage = layout.parts[start], layout.passages[start]
    row["count"] += 1
    if part == PROSE:
        if not row["prose"]:
            row["first_place"] = layout.places[start]
            row["first_sentence"] = layout.sentences[start]
        row["prose"] += 1
        row["last_share"] = layout.places[start]
    elif part == TITLE:
        row["title"] += 1
        row["opens_title"] = start == 0 or layout.passages[start - 1] != passage
        row["closes_title"] = end == len(layout.parts) or layout.passages[end] != passage
    elif part == REFERENCE:
        row["references"] += 1
        row["like_references"] += 4 * layout.likeness[passage] ** 2
    elif part == CITING:
        row["citing"] += 1
        row["like_citing"] += 4 * layout.likeness[passage] ** 2


@step
def _count_surroundings(row: np.void, marks: Marks, layout: Layout, start: int, end: int) -> None:
    has_before, has_after = _inside_sentence(marks, start), _inside_sentence(marks, end)
    sign_after = _sign_at(marks, end) if has_after else 0
    row["after_break"] += not has_before or marks.roles[start - 1] < OTHER_WORD
    row["before_break"] += not has_after or marks.roles[end] < OTHER_WORD
    row["listed"] += sign_after == ord(",")
    row["before_colon"] += sign_after == ord(":")
    if has_before and sign_after == ord(")"):
        row["bracketed"] += _sign_at(marks, start - 1) == ord("(")
    before = after = 5.0
    if has_before:
        before = _rate(layout.word_counts[start - 1], layout.word_counts[start - 1]["before"])
    if has_after:
        after = _rate(layout.word_counts[end], layout.word_counts[end]["after"])
    row["best_before"] = max(row["best_before"], before)
    row["mean_before"] += before
    row["mean_after"] += after


@step
def _count_grammar(row: np.void, marks: Marks, start: int, last: int, in_prose: bool) -> None:
    row["noun_last"] += marks.roles[last] == NOUN
    row["verb_last"] += marks.roles[last] == VERB
    row["name_last"] += marks.tags[last] == pos.PROPER_NOUN and in_prose
    row["modifier_first"] += marks.roles[start] == MODIFIER
    row["participle_first"] += marks.tags[start] == pos.PARTICIPLE
    row["verb_first"] += marks.roles[start] == VERB
    row["plural"] += marks.stems[last]["plural"]
    capitals = marks.stems[start]["capitalised"] and marks.stems[last]["capitalised"]
    row["capitalised"] += capitals and in_prose and (last > start or _inside_sentence(marks, start))


@step
def _spells_out(marks: Marks, start: int, end: int) -> bool:
    """Whether the span's acronym follows it in brackets."""
    if _sign_at(marks, end) != ord("(") or not _inside_sentence(marks, end + 1):
        return False
    acronym, parts = marks.stems[end + 1], 0
    for token in range(start, end):
        parts += marks.stems[token]["parts"] * (marks.roles[token] >= OTHER_WORD)
    fits = acronym["capitals"] >= 2 and -2 <= parts - acronym["capitals"] <= 1
    opens = acronym["initial"] == marks.stems[start]["initial"]
    return fits and opens and _inside_sentence(marks, end) and marks.roles[end + 1] >= OTHER_WORD


@kernel
def _add_places(
    found: Candidates, ngrams: Ngrams, groups: Groups, marks: Marks, layout: Layout
) -> None:
    best = np.full(len(found.hashes), -1, np.int8)
    for place, candidate in enumerate(groups.of):
        row = found.features[candidate]
        start, end = ngrams.spans.starts[place], ngrams.spans.ends[place]
        part = layout.parts[start]
        opens, closes = layout.opens_noun_phrase[start], layout.closes_noun_phrase[end - 1]
        whole = opens and closes and ngrams.well_formed[place]
        row["opens"] += opens
        row["closes"] += closes
        row["whole_count"] += whole
        row["whole_title"] += whole and part == TITLE
        row["well_formed"] += ngrams.well_formed[place]
        _count_place(row, layout, start, end)
        _count_surroundings(row, marks, layout, start, end)
        _count_grammar(row, marks, start, end - 1, part == PROSE)
        if _spells_out(marks, start, end):
            found.acronyms[candidate] = marks.stems[end + 1]["hash"]
            row["long_form"] = 1
            row["acronym_count"] = layout.terms.counts[layout.terms.of[end + 1]]
        # "shared memory" at a phrase's end is a better wording than "shared-memory" inside one.
        fitness = 8 * (4 * ngrams.well_formed[place] + 2 * closes + (part <= TITLE)) + end - start
        if fitness > best[candidate]:
            best[candidate] = fitness
            found.spans.starts[candidate], found.spans.ends[candidate] = start, end


@kernel
def _add_nesting(features: np.ndarray, spans: Spans, groups: Groups, tokens: int) -> None:
    """Compare each candidate's count with those of the next longer ones around it."""
    ending_at = np.full(tokens + 1, -1, np.int32)
    for place, candidate in enumerate(groups.of):
        row, count, end = features[candidate], groups.counts[candidate], spans.ends[place]
        if ending_at[end] >= 0:
            longer = ending_at[end]
            row["longer_left"] = max(row["longer_left"], groups.counts[longer] / count)
            features[longer]["shorter_count"] = max(features[longer]["shorter_count"], count)
        ending_at[end] = candidate
        if place + 1 < len(groups.of) and spans.starts[place + 1] == spans.starts[place]:
            longer = groups.of[place + 1]
            row["longer_right"] = max(row["longer_right"], groups.counts[longer] / count)


@step
def _add_words(row: np.void, marks: Marks, layout: Layout, start: int, end: int) -> None:
    row["least_idf"] = row["least_prose"] = row["least_others"] = row["least_inside"] = _FAR
    words = 0
    for token in range(start, end):
        stem = marks.stems[token]
        row["parts"] += stem["parts"]
        row["letters"] += stem["letters"]
        row["capitals"] = max(row["capitals"], stem["capitals"] - stem["capitalised"])
        row["digits"] += stem["has_digit"]
        if layout.terms.of[token] < 0:
            row["stop_words"] += marks.kinds[token] != NUMBER
            continue
        term, past = layout.term_rows[layout.terms.of[token]], layout.word_counts[token]
        inside = _rate(past, past["inside"])
        words += 1
        row["mean_idf"] += term["idf"]
        row["least_idf"] = min(row["least_idf"], term["idf"])
        row["most_idf"] = max(row["most_idf"], term["idf"])
        row["last_idf"] = term["idf"]
        row["mean_prose"] += term["prose"]
        row["least_prose"] = min(row["least_prose"], term["prose"])
        row["most_prose"] = max(row["most_prose"], term["prose"])
        row["title_words"] += term["title"] > 0
        row["mean_others"] += term["others"]
        row["least_others"] = min(row["least_others"], term["others"])
        row["mean_inside"] += inside
        row["least_inside"] = min(row["least_inside"], inside)
    row["mean_idf"] /= words
    row["mean_prose"] /= words
    row["title_words"] /= words
    row["mean_others"] /= words
    row["mean_inside"] /= words
    row["one"], row["two"], row["three"], row["words"] = words == 1, words == 2, words == 3, words
    row["gerund"] = marks.stems[end - 1]["gerund"]
    first, last = layout.word_counts[start], layout.word_counts[end - 1]
    row["first_as_first"] = _rate(first, first["first"])
    row["last_as_last"] = _rate(last, last["last"])


@step
def _add_past(row: np.void, past: np.void) -> None:
    row["papers"], row["titles"] = past["papers"], past["titles"]
    row["keywords"], row["chosen"] = past["keywords"], past["chosen"]
    row["chosen_share"] = PERCENT * (past["chosen"] + 0.06) / (past["papers"] + 2)
    row["title_share"] = PERCENT * (past["titles"] + 0.1) / (past["papers"] + 2)


@step
def _add_paper(row: np.void, paper: np.void) -> None:
    row["prose_tokens"], row["title_tokens"] = paper["prose_tokens"], paper["title_tokens"]
    row["paper_references"], row["paper_citing"] = paper["references"], paper["citing"]
    row["familiarity"] = paper["familiarity"]
    row["reference_share"] = PERCENT * row["references"] / (paper["references"] + 2)
    row["first_share"] = row["first_place"] / (paper["prose_tokens"] + 1)
    row["last_share"] /= paper["prose_tokens"] + 1


@kernel
def _add_wholes(found: Candidates, marks: Marks, layout: Layout, past: np.ndarray) -> None:
    """Whatever needs all of a candidate's places to have been counted."""
    starts, ends, documents = found.spans
    numbers = found.features.view(np.float32).reshape(-1, WIDTH)
    for document in range(len(documents) - 1):
        for candidate in range(documents[document], documents[document + 1]):
            row = found.features[candidate]
            row["whole"], share = row["whole_count"], 1 / row["count"]
            for column in range(_MEAN_COLUMNS):
                numbers[candidate, column] *= share
            _add_words(row, marks, layout, starts[candidate], ends[candidate])
            _add_past(row, past[candidate])
            _add_paper(row, layout.papers[document])
