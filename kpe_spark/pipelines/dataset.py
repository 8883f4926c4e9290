"""Making train, dev and test splits from the hashtags of raw posts."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from kpe_spark.dataset.labelling import Labeller, label_posts
from kpe_spark.dataset.signatures import SIGNED, sign_posts
from kpe_spark.errors import KpeError
from kpe_spark.formats.names import no_text_column
from kpe_spark.options import Location
from kpe_spark.pipelines.columns import text_columns
from kpe_spark.pipelines.dataset_splits import SEAM, SPLITS, Shares, assign_splits
from kpe_spark.pipelines.documents import Documents
from kpe_spark.pipelines.job import Job, Result, Summary
from kpe_spark.pipelines.native_parquet import read_footers
from kpe_spark.pipelines.output import Folder, text_format
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.relations import (
    computed,
    joined,
    kept,
    least,
    matching,
    ordered,
    selected,
    tallied,
)
from kpe_spark.pipelines.rows import Batches, Rows
from kpe_spark.pipelines.settings import JobSettings
from kpe_spark.record import RECORD_SCHEMA
from kpe_spark.text.analysis import Analyser

COPY = "a copy of another post"

_CARRIED = ("id", "namespace", "lang")
_PASSED = ""


class DatasetSettings(JobSettings):
    output: Location = Field(min_length=1)
    dev: float = Field(0.1, ge=0, lt=1)
    test: float = Field(0.1, ge=0, lt=1)
    seed: int = Field(0, ge=0, lt=2**32)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        settings = super().parse(values)
        if settings.dev + settings.test >= 1:
            raise KpeError("--dev and --test leave nothing to train on. Keep their sum below 1.")
        if text_format(settings.output):
            raise KpeError(f"a data set is a folder of splits, so it cannot be {settings.output}.")
        if settings.fields not in (None, ("text",)):
            raise KpeError("a data set is made from text alone. Name it with --column text=NAME.")
        return settings


def run(settings: DatasetSettings, watcher: Watcher | None = None) -> Summary:
    with Job(settings, watcher) as job:

        def check_columns(names: list[str]) -> None:
            if "text" not in text_columns(names, settings):
                raise no_text_column("the input", names)

        def transform(documents: Documents) -> Result:
            return make_dataset(job, documents, Shares(settings.dev, settings.test, settings.seed))

        return job.run(transform, check_columns, _SplitFolders(job.locate(settings.output)))


def make_dataset(job: Job, documents: Documents, shares: Shares) -> Result:
    """Rows of `text`, `keyword` and `verdict`, and counts that add up to the posts read."""
    job.watcher.step("Labelling")
    carried = [name for name in _CARRIED if name in documents.schema.names]
    schema = pa.schema(dict.fromkeys(["text", "keyword", *carried, "dropped"], pa.string()))
    schema = schema.insert(0, SIGNED.field("wording"))
    labelled = kept(job, documents.rows(["text", *carried]).map(partial(_label, schema), schema))
    dropped = tallied(labelled, "dropped")
    passed = dropped.pop(_PASSED, 0)
    if not passed:
        counts = [f"Dropped: {count:,} ({why})." for why, count in dropped.items()]
        raise KpeError("\n".join(["no post has just one hashtag, between words.", *counts]))

    job.watcher.step("Finding near-copies")
    posts = least(selected(matching(labelled, "dropped", _PASSED), *schema.names[:-1]))
    signed = selected(posts, "text").map(_sign, SIGNED)
    placed = kept(job, joined(posts, assign_splits(signed, passed, shares)))
    sizes = tallied(placed, "verdict")
    dropped |= {COPY: passed - sum(sizes.values()), SEAM: sizes.get(SEAM, 0)}
    job.watcher.step("Writing")
    return Result(
        placed,
        counts={f"in {split}": sizes.get(split, 0) for split in SPLITS}
        | {f"dropped: {why}": count for why, count in dropped.items() if count},
    )


def _label(schema: pa.Schema, batches: Batches) -> Batches:
    """A post that is dropped keeps only its reason."""
    labeller = Labeller()
    for batch in batches:
        langs = batch["lang"] if "lang" in schema.names else None
        labels = label_posts(batch["text"], langs, labeller)
        passed = labels["dropped"].is_null()
        columns = [
            sign_posts(labels["text"], labeller.english)["wording"],
            labels["text"],
            pc.binary_join(labels["keywords"], ""),
            *(pc.if_else(passed, batch[name], None) for name in schema.names[3:-1]),
            labels["dropped"].fill_null(_PASSED),
        ]
        yield pa.record_batch(columns, schema=schema)


def _sign(batches: Batches) -> Batches:
    analyser = Analyser()
    return (sign_posts(batch["text"], analyser) for batch in batches)


def _as_records(carried: list[str], batch: pa.RecordBatch) -> list:
    keywords = pa.ListArray.from_arrays(range(len(batch) + 1), batch["keyword"])
    return [*batch.select(carried).columns, batch["text"], keywords, pa.repeat("post", len(batch))]


class _SplitFolders(Folder):
    """A Parquet folder for each split."""

    our_files = re.compile("|".join([*SPLITS, Folder.our_files.pattern]))

    def _is_taken(self) -> bool:
        is_taken = super()._is_taken()
        for entry in self._location.entries(recursive=True) if is_taken else ():
            if not self.our_files.fullmatch(entry.base_name):
                raise KpeError(
                    f"{entry.path} is not an output of kpe, so even --overwrite leaves "
                    f"{self.name} alone.\nChoose another --output, or remove it yourself."
                )
        return is_taken

    def write(self, rows: Rows) -> int:
        carried = [name for name in _CARRIED if name in rows.schema.names]
        types = {it: RECORD_SCHEMA.field(it).type for it in [*carried, "text", "keywords", "kind"]}
        written = 0
        for split in SPLITS:
            # The order of hashes is a shuffle that every run repeats.
            posts = ordered(matching(rows, "verdict", split), wording="ascending")
            folder = self._draft.child(split)
            computed(posts, partial(_as_records, carried), **types).write_parquet(folder)
            parts = [folder.child(entry.base_name) for entry in folder.entries()]
            parts = [part for part in parts if part.name.endswith(".parquet")]
            written += sum(footer.rows for footer in read_footers(parts))
        return written
