import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpe_spark.errors import KpeError
from kpe_spark.formats.batch import BATCH_ROWS, MAX_COLUMNS


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_a_broken_line_costs_only_itself(read):
    found = read("a.jsonl", '{"text":"one"}\n{"text":\n\n[1]\n{"text":"two"}')
    assert found.column("text") == ["one", "two"]
    assert [(it.position, it.line, it.reason, it.raw) for it in found.set_aside] == [
        (15, 2, "broken JSON", '{"text":'),
        (25, 4, "not a record", "[1]"),
    ]


def test_text_is_taken_as_it_is(read):
    text = "  a &amp; b\u2028\x00 '=c \r\n"
    assert read("a.jsonl", lines({"text": text})).column("text") == [text]


def test_half_an_emoji_becomes_a_replacement_character(read):
    found = read("a.jsonl", r'{"text":"cut \ud83d","note":"\ud83d\ude00"}')
    assert found.records == [{"text": "cut \ufffd", "note": "😀"}]


def test_ids_are_exact_strings(read):
    ids = [1234567890123456789, "007", 2**70, 5.0, None]
    found = read("a.jsonl", lines(*({"id": it, "text": ""} for it in ids)))
    assert found.column("id") == ["1234567890123456789", "007", str(2**70), "5", None]


def test_nan_does_not_lose_the_record(read):
    (record,) = read("a.jsonl", '{"text":NaN,"score":NaN,"year":NaN}').records
    assert record["text"] is record["year"] is None
    assert record["score"] != record["score"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_byte_order_marks_and_crlf(read, encoding):
    content = '{"text":"café"}\r\n{"text":"thé"}\r\n'.encode(encoding)
    assert read("posts", content).column("text") == ["café", "thé"]


def test_other_encodings_are_set_aside_unless_named(read):
    content = '{"text":"café"}\n{"text":"tea"}\n'.encode("cp1252")
    assert read("a.jsonl", content).reasons == ["wrong encoding"]
    assert read("a.jsonl", content, encoding="cp1252").column("text") == ["café", "tea"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2.5], [1.0, 2.5]),
        ([1, "a", True, [2], {"b": 3}], ["1", "a", "true", "[2]", '{"b":3}']),
        ([1.5, True], ["1.5", "true"]),
        ([2**60 + 1, 0.5], [str(2**60 + 1), "0.5"]),
        ([[2**60 + 1], [0.5]], [f"[{2**60 + 1}]", "[0.5]"]),
        ([2**64, 1], [str(2**64), "1"]),
        ([{"a": 1}, {"b": "x"}], [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        ([{"a": 2**60}, {"b": "x"}], [{"a": 2**60, "b": None}, {"a": None, "b": "x"}]),
        ([{}, {"b": 1}], [{"b": None}, {"b": 1}]),
        ([[], ["x"], None], [[], ["x"], None]),
        ([{}, None], ["{}", None]),
    ],
)
def test_a_column_of_varying_type_keeps_its_values(read, values, expected):
    rows = [{"text": "", "extra": value} for value in values]
    assert read("a.jsonl", lines(*rows)).column("extra") == expected
    files = {f"{index}.jsonl": lines(row) for index, row in enumerate(rows)}
    assert read(files).column("extra") == expected


def test_a_column_may_first_appear_late(read):
    rows = [{"text": "x"}] * (BATCH_ROWS + 1) + [{"text": "y", "late": 7}]
    assert read("a.jsonl", lines(*rows)).column("late")[-2:] == [None, 7]


def test_a_map_with_many_keys_is_kept_as_json(read):
    index = {f"word{number}": [number] for number in range(600)}
    (kept,) = read("a.jsonl", lines({"text": "", "index": index})).column("index")
    assert json.loads(kept) == index


def test_a_value_that_does_not_fit_its_field_is_kept_beside_it(read):
    row = {"text": "", "year": "in press", "created_at": "soon", "references": [{"doi": "x"}]}
    (record,) = read("a.jsonl", lines(row)).records
    assert record["year"] is record["created_at"] is record["references"] is None
    raw = record["year_raw"], record["created_at_raw"], record["references_raw"]
    assert raw == ("in press", "soon", '[{"doi":"x"}]')


def test_a_text_that_is_not_text_is_set_aside(read):
    found = read("a.jsonl", lines({"text": {"en": "x"}}, {"text": 12}))
    assert (found.column("text"), found.reasons) == (["12"], ["wrong type"])
    assert found.set_aside[0].raw == '{"text":{"en":"x"}}'


@pytest.mark.parametrize("depth", [250, 100_000])
def test_deep_nesting_is_refused(read, depth):
    deep = '{"text":"a","x":' + "[" * depth + "]" * depth + "}\n"
    found = read("a.jsonl", deep + lines({"text": "b"}))
    assert (found.column("text"), found.reasons) == (["b"], ["too deeply nested"])


def test_too_many_columns_are_refused(read):
    wide = dict.fromkeys(map(str, range(MAX_COLUMNS + 1)), 1)
    found = read("a.jsonl", lines(wide, {"text": "b"}))
    assert (found.records, found.reasons) == ([{"text": "b"}], ["too many columns"])


def test_other_names_for_the_text(read):
    assert read("a.jsonl", lines({"full_text": "a"})).records == [{"text": "a"}]
    both = lines({"text": "short", "full_text": "long"})
    assert read("a.jsonl", both).records == [{"text": "short", "full_text": "long"}]
    assert read("a.jsonl", both, column=["text=full_text"]).records == [
        {"text_2": "short", "text": "long"}
    ]
    assert read("a.jsonl", lines({"body": "a"}), fields="body").records == [{"body": "a"}]


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-25T14:30:00Z",
        "2024-03-25T16:30:00+02:00",
        "2024-03-25 14:30",
        "Mon Mar 25 14:30:00 +0000 2024",
        "25 March 2024 14:30",
        "25/03/2024 14:30",
        "3/25/2024 2:30 PM",
        "25.03.2024 14:30",
        "1711377000",
        1711377000,
        1711377000000,
        45376.6041666667,
    ],
)
def test_times_become_utc(read, spelling):
    found = read("a.jsonl", lines({"text": "", "created_at": spelling}))
    assert found.column("created_at") == [datetime(2024, 3, 25, 14, 30, tzinfo=UTC)]


def test_day_and_month_are_never_guessed(read):
    unclear, clear = ({"text": "", "created_at": it} for it in ("01/02/2024", "13/02/2024"))
    with pytest.raises(KpeError, match="--dates day-first"):
        read("a.jsonl", lines(unclear))
    assert read("a.jsonl", lines(unclear), dates="month-first").column("created_at")[0].month == 1
    assert read("a.jsonl", lines(unclear, clear)).column("created_at")[0].month == 2


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=6,
)
_NAMES = st.sampled_from(["id", "text", "year", "created_at", "sections", "references", "x", "y"])


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.lists(st.dictionaries(_NAMES, _VALUES), max_size=3), min_size=1, max_size=3))
def test_any_object_is_a_record_or_counted(read, files):
    contents = {f"{index}.jsonl": lines(*rows) for index, rows in enumerate(files)}
    found = read(contents, dates="day-first")
    assert len(found.records) + len(found.set_aside) == sum(map(len, files))


def test_a_papers_full_text_is_not_taken_for_a_posts_text(read):
    paper = '{"title": "Tides", "abstract": "On tides.", "full_text": "The sea rises."}\n'
    assert list(read("paper.jsonl", paper).records[0]) == ["title", "abstract", "full_text"]
