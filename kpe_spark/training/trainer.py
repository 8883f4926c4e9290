"""Training any method of `methods.TRAINED`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.errors import KpeError
from kpe_spark.formats.locations import Locate, locate
from kpe_spark.idf.counter import DocumentCounter
from kpe_spark.idf.table import IdfTable, TableInfo, bundled_table
from kpe_spark.methods import TRAINED, UNTRAINED, method_class
from kpe_spark.model import Model, ModelInfo
from kpe_spark.options import Options
from kpe_spark.training.corpus import Corpus, Progress, Trainable, Training

NO_KEYWORDS = (
    "no record has keywords, which hold the right answers.\n"
    "If another column has them, name it: --column keywords=NAME"
)


def trainable(method: object) -> Trainable:
    if isinstance(method, str) and method in TRAINED:
        return method_class(method)
    if method is None:
        fault = "name the method to train, with --method"
    elif method in [*UNTRAINED, "auto"]:
        fault = f"{method} has nothing to train: give it to kpe extract as it is"
    else:
        fault = f"there is no method {method!r} to train"
    raise KpeError(f"{fault}. The methods that train are: {', '.join(TRAINED)}.")


def split_settings(method: str, values: Mapping[str, Any]) -> tuple[Options, Training | None]:
    """The options among `values`, and the rest as the method's own settings, if it trains."""
    if method not in TRAINED:
        return Options.parse(values), None
    options = {name: value for name, value in values.items() if name in Options.model_fields}
    own = {name: value for name, value in values.items() if name not in options}
    return Options.parse(options), trainable(method).Training.parse(own)


def with_keywords(records: pa.Table) -> pa.Table:
    """The records that can be learned from or scored."""
    if "keywords" in records.column_names:
        labelled = records.filter(pc.greater(pc.list_value_length(records["keywords"]), 0))
        if len(labelled):
            return labelled
    raise KpeError(NO_KEYWORDS)


def train(
    method: str,
    records: pa.Table,
    options: Options,
    settings: Training,
    progress: Progress,
    locate: Locate = locate,
) -> Model:
    """A model, with any IDF table that it reads: the records' own, or else `options.idf`."""
    settings, learner = settings.fitted_to_files(locate), trainable(method)
    if not getattr(learner, "reads_idf", True):
        idf, seen = None, bundled_table()
    elif options.idf in (None, "input"):
        progress.step("Counting words and phrases")
        idf = count_documents(records, options.fields, options.sub_spans)
        seen = _less_one_document(idf)
    else:
        idf = seen = IdfTable.read(str(options.idf))
    progress.step("Finding the keywords in the text")
    arrays = learner.train(Corpus(records, options, seen, locate), settings, progress)
    info = ModelInfo(
        method=method,
        options=options.model_dump(mode="json", exclude={"idf"}, exclude_defaults=True),
        settings=settings.model_dump(mode="json"),
    )
    return Model(info, arrays).with_idf(idf) if idf else Model(info, arrays)


def count_documents(records: pa.Table, fields: Sequence[str] | None, sub_spans: int) -> IdfTable:
    counter = DocumentCounter(fields, sub_spans=sub_spans)
    for batch in records.to_batches():
        counter.add(batch)
    keys, counts = counter.drain().columns
    hashes = hash_strings(strings.from_arrow(keys))
    info = TableInfo(documents=len(records), min_documents=1)
    return IdfTable.from_counts(hashes, counts.to_numpy(), info)


def _less_one_document(table: IdfTable) -> IdfTable:
    """The table as any counted document would find it, had that document been left out.

    Otherwise no phrase is ever new in training, though many are in every later document.
    """
    info = table.info.model_copy(update={"documents": table.info.documents - 1})
    return IdfTable(table.hashes, table.counts - np.float32(1), info)
