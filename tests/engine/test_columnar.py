"""The building blocks that take short cuts, against the plain way."""

import gc
import pickle
import random
import sys

import numpy as np
import pyarrow as pa
import pytest

import kpe_spark
from kpe_spark.columnar import strings
from kpe_spark.columnar.groups import group_by_document
from kpe_spark.keyphrase_lists import append_lists
from kpe_spark.record import (
    KEYPHRASES_TYPE,
    VOCABULARY_KEYPHRASES_TYPE,
    Keyphrase,
    VocabularyKeyphrase,
)
from kpe_spark.text.keys import lower_case

ROWS = [
    [("São Paulo", "são paulo", 0.5, "text", None, 0, 9), ("🌧", "", -1.0, "text", 0, 300, 301)],
    [],
    [("tide", "tide", 2.0, "name", 70_000, 1, 5), ("Sea", "sea", 1.0, "names", None, 0, 3)],
]


def as_lists(column, kind=Keyphrase):
    lists = []
    append_lists(lists, column, list, kind)
    return lists


def test_lists_hold_ordinary_keyphrases():
    column = pa.array(ROWS, KEYPHRASES_TYPE)
    lists = as_lists(column)
    assert lists == pickle.loads(pickle.dumps(lists)) == ROWS
    assert {type(it) for phrases in lists for it in phrases} == {Keyphrase}
    assert list(map(hash, lists[0])) == list(map(hash, ROWS[0]))
    assert as_lists(column.slice(2)) == ROWS[2:]


def test_lists_hold_preferred_terms():
    rows = [[(*it, it[0].upper()) for it in phrases] for phrases in ROWS]
    assert as_lists(pa.array(rows, VOCABULARY_KEYPHRASES_TYPE), VocabularyKeyphrase) == rows


def test_lists_are_freed_whole():
    column = pa.array(ROWS * 2000, KEYPHRASES_TYPE)

    def held_after_use():
        as_lists(column)
        gc.collect()
        return sys.getallocatedblocks(), sys.getrefcount(None), sys.getrefcount(Keyphrase)

    before, after = held_after_use(), held_after_use()
    assert after[:2] == pytest.approx(before[:2], abs=500)
    assert after[2] == before[2]


def test_strings_of_every_length_are_copied_whole():
    chance = random.Random(0)
    words = ["".join(chance.choices("aZÉé-", k=size)) for size in chance.choices(range(40), k=300)]
    rows = np.array(chance.choices(range(len(words)), k=500), np.int32)
    given = strings.from_list(words)
    assert strings.to_list(strings.take(given, rows)) == [words[row] for row in rows]
    assert strings.to_list(lower_case(given)) == [word.lower() for word in words]
    assert strings.lengths(given).tolist() == list(map(len, words))


def test_words_that_differ_in_any_one_letter_stay_apart():
    words = ["q" * at + "z" + "q" * (size - at) for size in range(3, 40) for at in range(size + 1)]
    found = kpe_spark.load("textrank").extract([f"#{word}_{word}" for word in words])
    assert [it[0].key.replace(" ", "") for it in found] == [2 * word for word in words]


def test_groups_are_numbered_by_first_appearance_in_each_document():
    chance = np.random.default_rng(0)
    hashes = chance.integers(30, size=2000).astype(np.uint64) << np.uint64(3)
    documents = np.sort([0, 0, len(hashes), *chance.integers(len(hashes), size=40)])
    numbers = {}
    expected = [
        numbers.setdefault((document, value), len(numbers)) if value else -1
        for document, values in enumerate(np.split(hashes, documents[1:-1]))
        for value in values
    ]
    groups = group_by_document(hashes, documents.astype(np.int32))
    assert groups.of.tolist() == expected
    assert groups.first.tolist() == list(map(expected.index, range(len(numbers))))
    assert groups.counts.tolist() == list(map(expected.count, range(len(numbers))))


def test_a_paper_among_many_new_words_is_ranked_as_alone(documents):
    extractor = kpe_spark.load()
    extractor.extract([f"The word{number} is here" for number in range(2000)])
    assert extractor.extract([documents[2]]) == kpe_spark.load("papers").extract([documents[2]])
