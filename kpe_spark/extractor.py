"""The batch runner behind every interface."""

import operator
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from kpe_spark.documents import Documents, to_batches
from kpe_spark.errors import KpeError
from kpe_spark.fields import KNOWN_FIELDS, columns_read, field_names, sources, to_passages
from kpe_spark.idf.table import IdfTable, bundled_table
from kpe_spark.methods import AUTO, PRETRAINED, TRAINED, UNTRAINED, method_class
from kpe_spark.model import Model
from kpe_spark.models import BUNDLED
from kpe_spark.options import Options
from kpe_spark.rankers.ranking import Method, Setup
from kpe_spark.rankers.selection import select
from kpe_spark.record import KEYPHRASES_TYPE, Keyphrase
from kpe_spark.results import to_column, to_objects
from kpe_spark.routing import KIND, are_papers
from kpe_spark.text.analysis import Analyser


class Extractor:
    """Finds keyphrases. A document's result depends on nothing but it and the model."""

    def __init__(self, method: str | Model, options: Options, idf: IdfTable | None = None) -> None:
        self.method, self.options, self.idf = method, options, idf
        self._fields = field_names(options.fields)
        self._columns = [column for field in self._fields for column in sources(field)]
        if unknown := set(options.phrase_fields or ()) - KNOWN_FIELDS - set(self._fields):
            raise KpeError(f"phrase_fields names {', '.join(sorted(unknown))}, which is not read.")
        self._analyser = Analyser()
        self._lock = threading.Lock()
        self._rankers: dict[str, Method] = {}
        if method == "auto":
            self._columns.append(KIND)
        else:
            self._ranker(method)

    def extract(self, documents: Documents, top: int = 10) -> list[list[Keyphrase]]:
        """The best `top` phrases of each document, best first.

        A document is a string, a record (a dict of fields) or None. They come in any iterable, a
        pandas Series or DataFrame, or an Arrow array, batch or table.
        """
        return to_objects(self._run(documents, top))

    def extract_arrow(self, documents: Documents, top: int = 10) -> pa.ListArray:
        """The same as `extract`, as an Arrow array."""
        return pa.concat_arrays([pa.array([], KEYPHRASES_TYPE), *self._run(documents, top)])

    def columns(self, available: Iterable[str]) -> list[str]:
        """Which of a table's columns are read. It is an error if there is nothing to read."""
        available = list(available)
        routing = [KIND] if self.method == "auto" and KIND in available else []
        # A model that was trained with references can do without them.
        trained_on = (
            self.method.info.options.get("fields") if isinstance(self.method, Model) else ()
        )
        asked_for = tuple(trained_on or ()) != self.options.fields
        read = columns_read(available, self.options.fields, every=asked_for)
        return list(dict.fromkeys([*read, *routing]))

    def _run(self, documents: Documents, top: int) -> Iterator[pa.ListArray]:
        top = check_top(top)
        for records in to_batches(documents, self._fields, self._columns):
            if self.method == "auto":
                yield from self._route(records, top)
            else:
                yield from self._extract(self.method, records, top)

    def _route(self, records: pa.RecordBatch, top: int) -> Iterator[pa.ListArray]:
        papers = are_papers(records, self._fields)
        if papers.all() or not papers.any():
            yield from self._extract(AUTO[int(papers.any())], records, top)
            return
        read = records.select([name for name in records.schema.names if name in self._columns])
        read = _without_views(read)
        found = [
            column
            for method, wanted in zip(AUTO, (~papers, papers), strict=True)
            for column in self._extract(method, read.filter(wanted), top)
        ]
        yield pa.concat_arrays(found).take(papers.argsort(kind="stable").argsort())

    def _extract(
        self, method: str | Model, records: pa.RecordBatch, top: int
    ) -> Iterator[pa.ListArray]:
        for passages in to_passages(records, self._fields):
            with self._lock:
                batch = self._analyser.analyse(passages)
                ranking = self._ranker(method).rank(batch)
                spans, scores = select(batch, ranking, top, self.options.near_duplicates)
            yield to_column(batch, spans, scores)

    def _ranker(self, method: str | Model) -> Method:
        name = method if isinstance(method, str) else method.info.method
        if name not in self._rankers:
            self._rankers[name] = _build(method, self.options, self.idf)
        return self._rankers[name]

    def __reduce__(self) -> tuple[Any, ...]:
        # For multiprocessing. The word table is only a cache, and stays behind.
        return Extractor, (self.method, self.options, self.idf)


def _without_views(records: pa.RecordBatch) -> pa.RecordBatch:
    """Arrow cannot filter the string views that Polars gives."""
    columns = [
        it.cast(pa.large_string()) if it.type == pa.string_view() else it for it in records.columns
    ]
    return pa.record_batch(columns, records.schema.names)


def check_top(top: Any) -> int:
    if not hasattr(top, "__index__") or top < 1:
        raise KpeError(f"top cannot be {top!r}. It must be a whole number, 1 or more.")
    return operator.index(top)


def load(method: str | Path = "auto", **options: Any) -> Extractor:
    """An extractor for a method or a model folder. See `Options` for the options."""
    found = _find(method)
    defaults = found.info.options if isinstance(found, Model) else {}
    given = {name: value for name, value in options.items() if value is not None}
    checked = Options.parse(defaults | given)
    if checked.idf == "input":
        raise KpeError('idf="input" is for kpe extract. Run kpe idf, and give its table\'s path.')
    return Extractor(found, checked, IdfTable.read(checked.idf) if checked.idf else None)


def _find(method: str | Path) -> str | Model:
    names = ["auto", *PRETRAINED, *UNTRAINED]
    if isinstance(method, str) and method in names:
        return method
    if Path(method).expanduser().is_dir():
        model = Model.read(Path(method).expanduser())
        if model.info.method not in TRAINED | PRETRAINED:
            raise KpeError(f"{method} is a model of an unknown method, {model.info.method!r}.")
        return model
    if method in TRAINED:
        raise KpeError(f"{method} needs a model. Make one with kpe train, and give its folder.")
    raise KpeError(
        f"there is no method or model folder {str(method)!r}. The methods are: {', '.join(names)}."
    )


def _build(method: str | Model, options: Options, idf: IdfTable | None) -> Method:
    if isinstance(method, str):
        if method in UNTRAINED:
            return method_class(method)(Setup(options, idf or bundled_table(), {}, {}))
        method = Model.read(BUNDLED / method)
    info, arrays = method
    setup = Setup(options, idf or method.idf or bundled_table(), info.settings, arrays)
    return method_class(info.method)(setup)
