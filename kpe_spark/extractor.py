"""The batch runner behind every interface."""

import operator
import threading
from collections.abc import Iterable, Iterator
from functools import cached_property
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
from kpe_spark.options import LoadOptions, Options
from kpe_spark.rankers.ranking import Method, Setup
from kpe_spark.record import KEYPHRASES_TYPE, VOCABULARY_KEYPHRASES_TYPE
from kpe_spark.results import Results, to_column, to_objects
from kpe_spark.routing import KIND, are_papers
from kpe_spark.terms.chooser import Chooser
from kpe_spark.terms.reading import read_lists
from kpe_spark.terms.term_list import TermLists
from kpe_spark.text.analysis import Analyser


class Extractor:
    """Finds keyphrases. A document's result depends on nothing but it and the model."""

    def __init__(
        self,
        method: str | Model,
        options: Options,
        idf: IdfTable | None = None,
        lists: TermLists = TermLists(),  # noqa: B008
    ) -> None:
        self.method, self.options, self.idf, self.lists = method, options, idf, lists
        self.result_type = VOCABULARY_KEYPHRASES_TYPE if lists.vocabulary else KEYPHRASES_TYPE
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

    def extract(self, documents: Documents, top: int = 10) -> Results:
        """The best `top` phrases of each document, best first.

        A document is a string, a record (a dict of fields) or None. They come in any iterable, a
        pandas Series or DataFrame, or an Arrow array, batch or table.
        """
        top = check_top(top)
        batches = to_batches(documents, self._fields, self._columns)
        found = ((self._texts(records), self._run(records, top)) for records in batches)
        return to_objects(found, self.result_type)

    def extract_arrow(self, documents: Documents, top: int = 10) -> pa.ListArray:
        """The same as `extract`, as an Arrow array."""
        top = check_top(top)
        batches = to_batches(documents, self._fields, self._columns)
        found = [column for records in batches for column in self._run(records, top)]
        return pa.concat_arrays([pa.array([], self.result_type), *found])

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

    def _texts(self, records: pa.RecordBatch) -> pa.RecordBatch:
        names = dict.fromkeys(column for field in self._fields for column in sources(field))
        return records.select([name for name in names if name in records.schema.names])

    def _run(self, records: pa.RecordBatch, top: int) -> Iterator[pa.ListArray]:
        if self.method == "auto":
            return self._route(records, top)
        return self._extract(self.method, records, top)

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
                chosen = self._chooser.choose(batch, ranking, top, self.options.near_duplicates)
            yield to_column(batch, chosen)

    @cached_property
    def _chooser(self) -> Chooser:
        """Made on first use, since a driver that only ships the lists needs no index of them."""
        return Chooser(self.lists)

    def _ranker(self, method: str | Model) -> Method:
        name = method if isinstance(method, str) else method.info.method
        if name not in self._rankers:
            self._rankers[name] = _build(method, self.options, self.idf)
        return self._rankers[name]

    def __reduce__(self) -> tuple[Any, ...]:
        # For multiprocessing. The word table is only a cache, and stays behind.
        return Extractor, (self.method, self.options, self.idf, self.lists)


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
    """An extractor for a method or a model folder. See `LoadOptions` for the options."""
    found = _find(method)
    defaults = found.info.options if isinstance(found, Model) else {}
    given = {name: value for name, value in options.items() if value is not None}
    checked = LoadOptions.parse(defaults | given)
    if checked.idf == "input":
        raise KpeError('idf="input" is for kpe extract. Run kpe idf, and give its table\'s path.')
    idf = IdfTable.read(checked.idf) if checked.idf else None
    own = checked.model_dump(include=set(Options.model_fields), exclude_unset=True)
    return Extractor(found, Options.parse(own), idf, read_lists(checked))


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
