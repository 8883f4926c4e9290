"""Documents as Python callers hold them, turned into an Arrow batch of records."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from kpe_spark.errors import KpeError
from kpe_spark.fields import KNOWN_FIELDS, columns_read
from kpe_spark.record import DEFAULT_FIELDS
from kpe_spark.routing import KIND, LANG

_SURROGATE = re.compile("[\ud800-\udfff]")

Documents: TypeAlias = Iterable[Any] | pa.Array | pa.ChunkedArray | pa.RecordBatch | pa.Table


def to_batches(
    documents: Documents, fields: Sequence[str], columns: Sequence[str]
) -> list[pa.RecordBatch]:
    """A bare string is the `text`, or the first field where `text` is not read."""
    plain = "text" if "text" in fields else fields[0]
    if isinstance(documents, str | bytes | Mapping):
        raise KpeError("extract takes a list of documents. For one, call extract([document])[0].")
    if isinstance(documents, pa.ChunkedArray):
        return [batch for part in documents.chunks for batch in to_batches(part, fields, columns)]
    if isinstance(documents, pa.Table):
        return to_batches(documents.to_struct_array(), fields, columns)
    if isinstance(documents, pa.StructArray):
        documents = pa.record_batch(documents.flatten(), documents.type.names)
    if isinstance(documents, pa.Array):
        return [pa.record_batch([documents], [plain])]
    if isinstance(documents, pa.RecordBatch):
        _check_names(documents.schema.names, fields, columns)
        return [documents]
    if isinstance(documents, pd.DataFrame):
        _check_names(documents.columns, fields, columns)
        values = {name: documents[name].tolist() for name in columns if name in documents}
        return [_batch(values or {plain: [None] * len(documents)})]
    documents = documents.tolist() if isinstance(documents, pd.Series) else list(documents)
    if not any(issubclass(kind, Mapping) for kind in set(map(type, documents))):
        return [_batch({plain: documents})]
    records = [it if isinstance(it, Mapping) else {plain: it} for it in documents]
    names = dict.fromkeys(chain.from_iterable(records))
    _check_names(names, fields, columns)
    present = {plain, *(name for name in columns if name in names)}
    return [_batch({name: [record.get(name) for record in records] for name in present})]


def _check_names(names: Iterable[str], fields: Sequence[str], columns: Sequence[str]) -> None:
    """Records may leave out their empty fields, but a name that we do not know is a mistake."""
    names = [str(name) for name in names]
    if not set(names).isdisjoint(set(columns) - {KIND, LANG}):
        return
    if names and not KNOWN_FIELDS.issuperset([*names, *fields]):
        columns_read(names, None if fields == DEFAULT_FIELDS else fields)


def _batch(values: dict[str, list[Any]]) -> pa.RecordBatch:
    return pa.record_batch({name: _array(name, column) for name, column in values.items()})


def _array(name: str, values: list[Any]) -> pa.Array:
    try:
        try:
            array = pa.array(values, from_pandas=True)
        except UnicodeEncodeError:
            array = pa.array(_without_surrogates(values), from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise KpeError(f"{name} must hold text, or lists of texts, throughout: {error}") from None
    if isinstance(array, pa.ChunkedArray):  # over 2 GB
        return array.cast(pa.large_string()).combine_chunks()
    return array


def _without_surrogates(value: Any) -> Any:
    """Half an emoji, as in a cut-off post, becomes one U+FFFD, so that offsets hold."""
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, Mapping):
        return {name: _without_surrogates(part) for name, part in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_without_surrogates(part) for part in value]
    return value
