"""The first pass: the counts of every phrase, and the few phrases that the report shows.

    digest       a document becomes numbers, and is sent to the task that has its copies
    count_texts  copies are told from distinct texts, and each key's counts go to one task
    add_up       that task adds them up, and passes on its leaders
    choose       one task picks the leaders of all

Keys are hashes throughout. The second pass finds the words of the chosen ones.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.columnar.groups import group_by_document
from kpe_spark.columnar.hashing import NO_HASH
from kpe_spark.report import rising
from kpe_spark.report.periods import Kind, Timeline
from kpe_spark.report.references import added_by_references
from kpe_spark.report.shares import Share, Tables, counted, shared_out, summed
from kpe_spark.report.tagged import hashes, models, owners, read_tagged

MOST_RISING = 100
MOST_ADDED = 50

# What the driver needs of the first round, with the columns that each is added up by.
OVERVIEW = {"calendar": ["paper", "day", "model"], "fields": ["field"], "totals": []}

_HELD_BYTES = 32 << 20
# Last first. Copies end up side by side, and among them those of one period of a comparison.
_ORDER = ("day", "model", "paper", "signature")


class Plan(NamedTuple):
    tasks: int
    top: int
    model: str | None  # of all the files, if they have one
    timelines: Sequence[Timeline] = ()

    @property
    def compared(self) -> list[Timeline]:
        return [timeline for timeline in self.timelines if timeline.comparison]


def digest(plan: Plan, batches: Iterable[pa.RecordBatch]) -> Iterator[Share]:
    held: list[pa.Table] = []
    for tagged in read_tagged(batches):
        tagged_by = models(tagged.records, plan.model)
        in_papers = np.repeat(tagged.papers, np.diff(tagged.offsets))
        fields = tagged.mentions["field"]
        is_added = added_by_references(tagged)
        totals = {
            "unreadable": tagged.unreadable,
            "without_text": tagged.without_text,
            "without_phrases": np.count_nonzero(np.diff(tagged.offsets) == 0),
            "added_to": len(np.unique(tagged.owners[is_added])) if is_added.any() else 0,
        }
        yield Share("totals", pa.Table.from_pylist([totals]))
        yield Share("calendar", counted(paper=tagged.papers, day=tagged.days, model=tagged_by))
        yield Share("fields", counted(field=fields.filter(in_papers).fill_null("unknown")))
        documents = {
            "signature": tagged.signatures,
            "paper": tagged.papers,
            "day": tagged.days,
            "model": hashes(tagged_by),
            "keys": pa.ListArray.from_arrays(tagged.offsets, tagged.keys),
            "added": pa.ListArray.from_arrays(tagged.offsets, is_added),
        }
        held.append(pa.table(documents).filter(tagged.signatures != NO_HASH))
        if sum(table.nbytes for table in held) >= _HELD_BYTES:
            yield from _by_signature(held, plan)
            held = []
    if held:
        yield from _by_signature(held, plan)


def overview(tables: Tables) -> Iterator[Share]:
    return (Share(name, summed(rows, OVERVIEW[name])) for name, rows in tables.items())


def count_texts(plan: Plan, tables: Tables) -> Iterator[Share]:
    """A text counts once in all for `texts`, and once a period in a comparison."""
    documents = tables["documents"].combine_chunks()
    documents = documents.take(np.lexsort([documents[it].to_numpy() for it in _ORDER]))
    signatures, papers, days, tagged_by = (
        documents[name].to_numpy() for name in ("signature", "paper", "day", "model")
    )
    lists = documents["keys"].combine_chunks()
    offsets, keys = lists.offsets.to_numpy().copy(), lists.values.to_numpy().copy()
    encoded = pc.dictionary_encode(keys)
    numbers, owner = encoded.indices.to_numpy(), owners(offsets)

    def by_key(mentions: np.ndarray) -> np.ndarray:
        return np.bincount(numbers[mentions], minlength=len(encoded.dictionary)).astype(np.int32)

    starts = run_starts(signatures)
    counts = {
        "key": encoded.dictionary,
        "documents": by_key(np.arange(len(keys))),
        "texts": by_key(first_mentions(keys, offsets, starts)),
        "added": by_key(pc.list_flatten(documents["added"]).to_numpy()),
    }
    volumes = {"texts": len(starts)}
    for timeline in plan.compared:
        periods = compared_periods(timeline, papers, days, tagged_by)
        starts = run_starts(signatures, periods)
        mentions = first_mentions(keys, offsets, starts)
        assert timeline.comparison
        is_latest = periods == timeline.comparison.latest
        sides = (is_latest, (periods >= 0) & ~is_latest)
        for name, side in zip(side_names(timeline.kind), sides, strict=True):
            counts[name] = by_key(mentions[side[owner[mentions]]])
            volumes[name] = int(side[starts].sum())
    yield from shared_out("phrases", pa.table(counts), "key", plan.tasks)
    for task in range(plan.tasks):
        yield Share("volumes", pa.Table.from_pylist([volumes]), task)


def add_up(plan: Plan, tables: Tables) -> Iterator[Share]:
    volumes = summed(tables["volumes"], [])
    yield Share("volumes", volumes)
    if "phrases" in tables:
        phrases = summed(tables["phrases"], ["key"])
        tests: dict[str, int] = {
            it.kind: int(rising_counts(phrases, volumes, it.kind).testable.sum())
            for it in plan.compared
        }
        yield Share("tests", pa.Table.from_pylist([{"phrases": len(phrases), **tests}]))
        yield Share("phrases", _leaders(plan, phrases, volumes))


def choose(plan: Plan, tables: Tables) -> Iterator[Share]:
    volumes = tables["volumes"].slice(0, 1)  # each task of the last round had them all
    yield Share("volumes", volumes)
    if "phrases" in tables:
        yield Share("tests", summed(tables["tests"], []))
        yield Share("phrases", _leaders(plan, tables["phrases"], volumes).sort_by("key"))


def side_names(kind: Kind) -> tuple[str, str]:
    return f"latest_{kind}", f"before_{kind}"


def rising_counts(phrases: pa.Table, volumes: pa.Table, kind: Kind) -> rising.Counts:
    latest, before = side_names(kind)
    return rising.Counts(
        phrases[latest].to_numpy(),
        phrases[before].to_numpy(),
        volumes[latest][0].as_py(),
        volumes[before][0].as_py(),
    )


def compared_periods(
    timeline: Timeline, papers: np.ndarray, days: np.ndarray, tagged_by: np.ndarray
) -> np.ndarray:
    assert timeline.comparison
    return timeline.compared(
        papers, days, tagged_by == hashes(pa.array([timeline.comparison.model]))
    )


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """The rows that differ from the row before."""
    is_start = np.arange(len(columns[0])) == 0
    for column in columns:
        is_start[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_start)


def first_mentions(keys: np.ndarray, offsets: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each key's first mention within each run of documents."""
    return group_by_document(keys, np.append(offsets[starts], offsets[-1])).first


def largest(values: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    """The rows of the `count` largest values above 0, best first. Keys break ties."""
    least = np.partition(values, -count)[-count] if len(values) > count else 0
    rows = np.flatnonzero((values >= least) & (values > 0))
    return rows[np.lexsort([keys[rows], -values[rows]])[:count]]


def _by_signature(held: list[pa.Table], plan: Plan) -> Iterator[Share]:
    return shared_out("documents", pa.concat_tables(held), "signature", plan.tasks)


def _leaders(plan: Plan, phrases: pa.Table, volumes: pa.Table) -> pa.Table:
    keys = phrases["key"].to_numpy()
    chosen = [
        largest(phrases["documents"].to_numpy(), keys, plan.top),
        largest(phrases["added"].to_numpy(), keys, MOST_ADDED),
    ]
    for timeline in plan.compared:
        risen = np.flatnonzero(rising_counts(phrases, volumes, timeline.kind).risen)
        scores = rising_counts(phrases.take(risen), volumes, timeline.kind).scores
        chosen.append(risen[largest(scores, keys[risen], MOST_RISING)])
    return phrases.take(np.unique(np.concatenate(chosen)))
