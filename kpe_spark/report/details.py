"""The second pass: what the report says of the chosen phrases, each known by its `number`."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from kpe_spark.columnar.hashing import look_up
from kpe_spark.report.counting import Plan, compared_periods, first_mentions, run_starts
from kpe_spark.report.excerpts import excerpts
from kpe_spark.report.shares import Share, Tables, best_of_each, counted, shared_out, summed
from kpe_spark.report.tagged import Tagged, hashes, models, owners, read_tagged

EXAMPLES = 3
LONGEST_PHRASE = 200

# The columns that each table is added up by.
_SUMS = {
    "spellings": ["number", "phrase", "key"],
    "courses": ["number", "paper", "period"],
    "fields": ["number", "field"],
    "pairs": ["number", "other"],
}
# Each text draws a lot for each of its phrases. So many lots of a phrase are expected to win,
# whatever its count, and only those texts are looked at.
_WINNING_LOTS = 12
_EXAMPLE_ORDER = [(name, "ascending") for name in ("lot", "day", "id", "content")]
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Chosen(NamedTuple):
    """By number, which is the order of `keys`."""

    keys: np.ndarray
    in_graph: np.ndarray
    rises_in: np.ndarray  # the index in `Plan.compared` whose latest period has its examples, or -1
    texts: np.ndarray  # that its examples are drawn from


def gather(plan: Plan, chosen: Chosen, batches: Iterable[pa.RecordBatch]) -> Iterator[Share]:
    sums: Tables = {}
    sorted_keys = chosen.keys.copy()  # kernels are compiled for arrays that can be written
    for tagged in read_tagged(batches):
        numbers = look_up(sorted_keys, tagged.keys)
        places = np.flatnonzero(numbers >= 0)
        numbers, documents = numbers[places].astype(np.int32), tagged.owners[places]
        for name, rows in _counts(plan, tagged, places, numbers, documents):
            sums[name] = summed(pa.concat_tables([sums.get(name, rows[:0]), rows]), _SUMS[name])
        examples = _examples(plan, chosen, tagged, places, numbers, documents)
        yield from shared_out("examples", examples, "number", plan.tasks)
        together = _together(tagged, *(it[chosen.in_graph[numbers]] for it in (numbers, documents)))
        yield from shared_out("together", together, "signature", plan.tasks)
    for name, rows in sums.items():
        yield from shared_out(name, rows, "number", plan.tasks)


def merge(tables: Tables) -> Iterator[Share]:
    """Runs twice: on each task's share of the phrases and texts, and then on all that is left."""
    for name, rows in tables.items():
        if name == "together":
            yield Share("pairs", _pairs(rows))
        elif name == "examples":
            distinct = rows.sort_by([("number", "ascending"), *_EXAMPLE_ORDER])
            starts = run_starts(distinct["number"].to_numpy(), distinct["lot"].to_numpy())
            yield Share(name, best_of_each(distinct.take(starts), "number", [], EXAMPLES))
        elif name == "spellings":
            order = [("documents", "descending"), ("phrase", "ascending")]
            yield Share(name, best_of_each(summed(rows, _SUMS[name]), "number", order, 1))
        else:
            yield Share(name, summed(rows, _SUMS[name]))


def _counts(
    plan: Plan, tagged: Tagged, places: np.ndarray, numbers: np.ndarray, documents: np.ndarray
) -> Iterator[tuple[str, pa.Table]]:
    mentions = tagged.mentions.select(["phrase", "key", "term"]).take(places)
    phrase, key = (pc.coalesce(mentions["term"], mentions[name]) for name in ("phrase", "key"))
    spellings = counted(number=numbers, phrase=phrase, key=key)
    for index, name in enumerate(["phrase", "key"], 1):
        cut = pc.utf8_slice_codeunits(spellings[name], 0, LONGEST_PHRASE)
        spellings = spellings.set_column(index, name, cut)
    yield "spellings", spellings

    papers = tagged.papers[documents]
    fields = tagged.mentions["field"].take(places[papers]).fill_null("unknown")
    yield "fields", counted(number=numbers[papers], field=fields)

    periods = np.full(len(tagged.days), -1, np.int32)
    for timeline in plan.timelines:
        periods = np.maximum(periods, timeline.periods(tagged.papers, tagged.days))
    dated = periods[documents] >= 0
    yield (
        "courses",
        counted(number=numbers[dated], paper=papers[dated], period=periods[documents[dated]]),
    )


def _examples(
    plan: Plan,
    chosen: Chosen,
    tagged: Tagged,
    places: np.ndarray,
    numbers: np.ndarray,
    documents: np.ndarray,
) -> pa.Table:
    lots = ((tagged.signatures[documents] * _ODD) ^ tagged.keys[places]) * _ODD
    wins = lots <= (2.0**64 * _WINNING_LOTS / chosen.texts)[numbers]
    tagged_by = hashes(models(tagged.records, plan.model))
    for index, timeline in enumerate(plan.compared):
        assert timeline.comparison
        rising = np.flatnonzero(wins & (chosen.rises_in[numbers] == index))
        facts = (it[documents[rising]] for it in (tagged.papers, tagged.days, tagged_by))
        wins[rising] = compared_periods(timeline, *facts) == timeline.comparison.latest
    has_ids = "id" in tagged.records.schema.names
    documents = documents[wins]
    ids = tagged.records["id"].take(documents) if has_ids else pa.nulls(len(documents), pa.string())
    drawn = {
        "number": numbers[wins],
        "lot": lots[wins],
        "day": tagged.days[documents],
        "id": pc.utf8_slice_codeunits(ids, 0, LONGEST_PHRASE),
        "paper": tagged.papers[documents],
        "place": places[wins],
    }
    rows = best_of_each(pa.table(drawn), "lot", _EXAMPLE_ORDER[1:3], 1)  # the earliest copy
    contents = pa.array(excerpts(tagged, rows["place"].to_numpy()), pa.binary())
    rows = rows.drop_columns("place").append_column("content", contents)
    return rows.filter(contents.is_valid())


def _together(tagged: Tagged, numbers: np.ndarray, documents: np.ndarray) -> pa.Table:
    """The documents that have two or more of the graph's phrases."""
    starts = run_starts(documents)
    lists = pa.ListArray.from_arrays(np.append(starts, len(documents)).astype(np.int32), numbers)
    rows = pa.table({"signature": tagged.signatures[documents[starts]], "numbers": lists})
    return rows.filter(pc.greater(pc.list_value_length(lists), 1))


def _pairs(together: pa.Table) -> pa.Table:
    """How many distinct texts have both phrases."""
    together = together.sort_by("signature")
    lists = together["numbers"].combine_chunks()
    offsets, numbers = lists.offsets.to_numpy(), lists.values.to_numpy()
    starts = run_starts(together["signature"].to_numpy())
    mentions = first_mentions(numbers.astype(np.uint64) + np.uint64(1), offsets, starts)
    texts = np.searchsorted(starts, owners(offsets)[mentions], "right") - 1
    has = sparse.csr_array((np.ones(len(mentions), np.int64), (texts, numbers[mentions])))
    both = sparse.triu(has.T @ has, 1)
    number, other = (it.astype(np.int32) for it in both.coords)
    return pa.table({"number": number, "other": other, "texts": both.data})
