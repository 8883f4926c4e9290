import gzip
import json
import random

import pytest

from kpe_spark.formats import json_document, lines

ROWS = [
    {"id": str(n), "text": f'é "{n}" ]}},{{ \\', "by": [{"name": "a"}, {"name": "b"}]}
    for n in range(6)
]
LAYOUTS = {
    "one line": json.dumps(ROWS),
    "compact": json.dumps(ROWS, separators=(",", ":"), ensure_ascii=False),
    "indented": json.dumps(ROWS, indent=2),
    "one a line": "[\n" + ",\n".join(map(json.dumps, ROWS)) + "\n]\n",
    "leading commas": "[\n" + "\n,".join(map(json.dumps, ROWS)) + "\n]\n",
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "run together": "".join(map(json.dumps, ROWS)),
    "an array a line": json.dumps(ROWS[:2]) + "\n" + json.dumps(ROWS[2:]),
    "envelope": json.dumps({"meta": {"items": [1]}, "data": ROWS, "next": {"a": []}}, indent=1),
    "pages": "\n".join(json.dumps({"items": rows, "n": 3}) for rows in (ROWS[:3], [], ROWS[3:])),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("chunk_bytes", [7, 1 << 20])
def test_every_layout_gives_the_same_records(read, monkeypatch, layout, chunk_bytes):
    monkeypatch.setattr(lines, "BATCH_BYTES", chunk_bytes)
    monkeypatch.setattr(json_document, "BATCH_BYTES", max(chunk_bytes, 200))
    monkeypatch.setattr(json_document, "_SHORTEST_WINDOW", 64)
    outcome = read("a.json", LAYOUTS[layout])
    assert (outcome.records, outcome.set_aside) == (ROWS, [])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("victim", [0, 2, 5])
@pytest.mark.parametrize("damage", ['"{}', '{{"{}"', '["{}"', '"{}"}}', '"{}" oops'])
def test_a_broken_record_costs_that_record_alone(read, layout, victim, damage):
    outcome = read("a.json", LAYOUTS[layout].replace(f'"{victim}"', damage.format(victim), 1))
    kept = [{name: it.get(name) for name in ROWS[0]} for it in outcome.records]
    assert [it for it in kept if it["id"] != str(victim)] == ROWS[:victim] + ROWS[victim + 1 :]
    assert len(outcome.set_aside) == 1


def test_a_fault_has_its_byte_and_line(read):
    content = '[\n {"text": "é"},\n {"text": oops},\n 7,\n {"text": "b"}\n]'
    outcome = read("a.json", content.replace("oops},\n 7", "oops}"))
    [fault] = outcome.set_aside
    assert (fault.position, fault.line, fault.raw) == (20, 3, '{"text": oops}')
    assert read("a.json", content.replace("oops", '"a"')).reasons == ["not a record"]


def test_a_cut_array_keeps_its_whole_records_and_says_so(read):
    content = LAYOUTS["one a line"].encode()
    for end in range(content.index(b",\n"), content.rindex(b"]")):
        outcome = read("a.json", content[:end])
        assert outcome.records == ROWS[: content[:end].count(b"}]}")]
        assert len(outcome.set_aside) == 1


def test_a_cut_gzip_keeps_what_came_before(read):
    chance = random.Random(0)
    rows = [{"text": chance.randbytes(50).hex()} for _ in range(2000)]
    outcome = read("a.gz", gzip.compress(json.dumps(rows).encode())[:-5000])
    assert outcome.records == rows[: max(1800, len(outcome.records))]
    assert outcome.reasons == ["cut-off or damaged file"]


def test_records_past_the_limits_are_refused_and_the_next_is_read(read, monkeypatch):
    monkeypatch.setattr(json_document, "MAX_RECORD_BYTES", 2 << 20)
    deep = '{"a":' + "[" * 100_000 + "]" * 100_000 + "}"
    long = json.dumps({"text": "x" * (5 << 20)})
    outcome = read("a.json", f'[{{"text":"a"}},{long},{{"text":"b"}},{deep},{{"text":"c"}}]')
    assert outcome.column("text") == ["a", "b", "c"]
    assert outcome.reasons == ["too long", "too deeply nested"]


def test_an_envelope_is_told_from_a_record_that_holds_a_list(read):
    assert read("a.json", json.dumps({"message": "ok", "data": ROWS})).records == ROWS
    orders = [{"note": "a", "items": [{"sku": 1}]}, {"note": "b", "items": []}]
    assert read("a.json", "\n".join(map(json.dumps, orders))).records == orders
    assert not any(read("a.json", '{"meta": {"count": 0}, "results": []}'))


def test_a_settings_file_in_a_folder_is_skipped(read):
    outcome = read({"a.json": LAYOUTS["indented"], "settings.json": '{\n "query": "kelp"\n}'})
    assert (outcome.records, [it.kind for it in outcome.events]) == (ROWS, ["skipped file"])
