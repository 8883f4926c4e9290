"""The batch runner behind every interface."""

import operator
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kpe_spark.documents import Documents, to_batches
from kpe_spark.errors import KpeError
from kpe_spark.fields import KNOWN_FIELDS, Block, columns_read, field_names, sources, to_blocks
from kpe_spark.idf.table import IdfTable, bundled_table
from kpe_spark.languages.codes import ENGLISH
from kpe_spark.languages.sorting import Sorter
from kpe_spark.methods import AUTO, PRETRAINED, TRAINED, UNTRAINED, method_class
from kpe_spark.model import MisfitError, Model
from kpe_spark.models import BUNDLED
from kpe_spark.options import LoadOptions, Options
from kpe_spark.rankers.ranking import Method, Setup
from kpe_spark.record import KEYPHRASES_TYPE, VOCABULARY_KEYPHRASES_TYPE
from kpe_spark.results import Results, to_column, to_objects
from kpe_spark.routing import KIND, LANG, papers_of
from kpe_spark.terms.chooser import Chooser
from kpe_spark.terms.reading import read_lists
from kpe_spark.terms.term_list import TermLists
from kpe_spark.text.analysis import Analysis

_ROUTING = (KIND, LANG)
# Arrow takes about this many rows of phrases in the time that it needs to cut one slice.
_ROWS_A_SLICE = 20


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
        self._sorter = Sorter(options.language, detects=method == "auto")
        self._lock = threading.Lock()
        self._rankers: dict[tuple[str, str], Method] = {}
        self._choosers: dict[str, Chooser] = {}
        if method == "auto":
            self._columns += _ROUTING
        else:
            self._ranker(method, self._sorter.language)

    def extract(
        self, documents: Documents, top: int = 10, unhandled: Counter[str] | None = None
    ) -> Results:
        """The best `top` phrases of each document, best first.

        A document is a string, a record (a dict of fields) or None. They come in any iterable, a
        pandas Series or DataFrame, or an Arrow array, batch or table. One in a language that we
        cannot handle has no phrases, and adds 1 to its language's code in `unhandled`.
        """
        top = check_top(top)
        batches = to_batches(documents, self._fields, self._columns)
        found = ((self._texts(records), self._run(records, top, unhandled)) for records in batches)
        return to_objects(found, self.result_type)

    def extract_arrow(
        self, documents: Documents, top: int = 10, unhandled: Counter[str] | None = None
    ) -> pa.ListArray:
        """The same as `extract`, as an Arrow array."""
        top = check_top(top)
        batches = to_batches(documents, self._fields, self._columns)
        found = [column for records in batches for column in self._run(records, top, unhandled)]
        return pa.concat_arrays([pa.array([], self.result_type), *found])

    def columns(self, available: Iterable[str]) -> list[str]:
        """Which of a table's columns are read. It is an error if there is nothing to read."""
        available = list(available)
        routing = [name for name in _ROUTING if self.method == "auto" and name in available]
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

    def _run(
        self, records: pa.RecordBatch, top: int, unhandled: Counter[str] | None
    ) -> Iterator[pa.ListArray]:
        unhandled = Counter() if unhandled is None else unhandled
        for block in to_blocks(records, self._fields):
            with self._lock:
                found = [
                    (part.rows, part.strays, self._extract(method, part.batch, top))
                    for method, rows in self._methods(block)
                    for part in self._sorter.parts(block, rows, unhandled)
                ]
            yield from _in_order(found, len(block.records), self.result_type)

    def _methods(self, block: Block) -> list[tuple[str | Model, np.ndarray]]:
        """Each method for English that the block needs, with its rows."""
        if self.method != "auto":
            return [(self.method, np.arange(len(block.records)))]
        papers = papers_of(block)
        kinds = zip(AUTO, ((~papers).nonzero()[0], papers.nonzero()[0]), strict=True)
        return [(method, rows) for method, rows in kinds if len(rows)]

    def _extract(self, method: str | Model, batch: Analysis, top: int) -> pa.ListArray:
        language = batch.language
        if language not in self._choosers:
            # Made on first use, since a driver that only ships the lists needs no index of them.
            new_table = partial(self._sorter.analysers.new_table, language)
            self._choosers[language] = Chooser(self.lists, new_table)
        ranking = self._ranker(method if language == ENGLISH else self.method, language).rank(batch)
        chosen = self._choosers[language].choose(batch, ranking, top, self.options.near_duplicates)
        return to_column(batch, chosen)

    def _ranker(self, method: str | Model, language: str) -> Method:
        key = (method if isinstance(method, str) else method.info.method, language)
        if key not in self._rankers:
            build = _build if language == ENGLISH else partial(_build_for, language)
            self._rankers[key] = build(method, self.options, self.idf)
        return self._rankers[key]

    def __reduce__(self) -> tuple[Any, ...]:
        # For multiprocessing. The word table is only a cache, and stays behind.
        return Extractor, (self.method, self.options, self.idf, self.lists)


def _in_order(
    found: list[tuple[np.ndarray, np.ndarray, pa.ListArray]], count: int, kind: pa.ListType
) -> list[pa.ListArray]:
    """Columns for `count` rows, from each part's rows, strays and phrases. Others have none."""
    columns = [column for _, _, column in found]
    if len(found) == 1 and len(columns[0]) == count and not len(found[0][1]):
        return columns
    places, first = np.full(count, sum(map(len, columns))), 0
    for rows, strays, _ in found:
        own = np.delete(np.arange(len(rows)), strays)
        places[rows.take(own)] = first + own
        first += len(rows)
    breaks = (np.flatnonzero(np.diff(places) != 1) + 1).tolist()
    if first == count and not breaks and places[0] == 0:
        return columns
    every = pa.concat_arrays([*columns, pa.array([[]], kind)])
    if len(breaks) * _ROWS_A_SLICE > count:
        return [every.take(places)]
    runs = zip([0, *breaks], [*breaks, count], strict=True)
    return [pa.concat_arrays([every.slice(places[start], end - start) for start, end in runs])]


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
    try:
        return Extractor(found, Options.parse(own), idf, read_lists(checked))
    except MisfitError as error:
        raise KpeError(f"in {method}, {error}") from None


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


def _build_for(
    language: str, method: str | Model, options: Options, idf: IdfTable | None
) -> Method:
    from kpe_spark.languages.ranker import GeneralTable, Salience

    if not (isinstance(method, str) and method in ("auto", *UNTRAINED)):
        name = method if isinstance(method, str) else f"this {method.info.method} model"
        raise KpeError(
            f"{name} was trained on English, so it cannot take the language {options.language}. "
            f"For other languages, use one of: auto, {', '.join(UNTRAINED)}."
        )
    kind = Salience if method == "auto" else method_class(method)
    return kind(Setup(options, idf or GeneralTable(language), {}, {}))
