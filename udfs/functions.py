"""The pandas UDF, its Arrow twin and the SQL function, all over one extractor."""

import functools
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.functions import arrow_udf, pandas_udf
from pyspark.sql.pandas.types import from_arrow_type

from kpe_spark.errors import KpeError
from kpe_spark.extractor import Extractor, check_top, load
from kpe_spark.udfs.shipping import ship


class _Finished(pd.Series):
    """A result that already has Spark's Arrow type.

    pyspark rebuilds every nested value with `apply`, which would take thrice the extraction's time.
    """

    def apply(self, *_: Any, **__: Any) -> "_Finished":
        return self


def keyphrases_arrow_udf(method: str | Extractor = "auto", top: int = 10, **options: Any) -> Any:
    """A UDF from a string column, or a struct of fields, to its keyphrases. The faster twin."""
    extractor = _extractor(method, options)
    return _with_one_column(_arrow_udf(SparkSession.getActiveSession(), extractor, top))


def keyphrases_udf(method: str | Extractor = "auto", top: int = 10, **options: Any) -> Any:
    """The same as `keyphrases_arrow_udf`, as a pandas UDF."""
    extractor, top = _extractor(method, options), check_top(top)
    shipment = ship(SparkSession.getActiveSession(), extractor)

    def keyphrases(*columns: pd.Series) -> pd.Series:
        found = shipment.open().extract_arrow(_only(columns), top)
        return _Finished(pd.arrays.ArrowExtensionArray(found))

    kind = from_arrow_type(extractor.result_type)
    return _with_one_column(pandas_udf(keyphrases, kind))  # type: ignore[call-overload]


def register(
    spark: SparkSession,
    name: str = "keyphrases",
    method: str | Extractor = "auto",
    top: int = 10,
    **options: Any,
) -> None:
    """Make `name(text)` and `name(struct(title, abstract))` SQL functions of the session."""
    spark.udf.register(name, _arrow_udf(spark, _extractor(method, options), top))


def _arrow_udf(spark: SparkSession | None, extractor: Extractor, top: int) -> Any:
    top, shipment = check_top(top), ship(spark, extractor)

    def keyphrases(*columns: pa.Array) -> pa.Array:
        return shipment.open().extract_arrow(_only(columns), top)

    kind = from_arrow_type(extractor.result_type)
    return arrow_udf(keyphrases, kind)  # type: ignore[call-overload]


def _with_one_column(udf: Any) -> Any:
    """Refuse at once, on the driver. Through SQL, only the workers see the arguments."""

    @functools.wraps(udf)
    def checked(*columns: Any) -> Any:
        return udf(_only(columns))

    return checked


def _only(columns: tuple[Any, ...]) -> Any:
    if len(columns) != 1:
        raise KpeError(
            f"a keyphrases UDF takes one column, not {len(columns)}. "
            "Give several fields as a struct: struct(title, abstract)."
        )
    return columns[0]


def _extractor(method: str | Extractor, options: dict[str, Any]) -> Extractor:
    if not isinstance(method, Extractor):
        return load(method, **options)
    if options:
        raise KpeError(f"give {', '.join(options)} to load: an extractor's options are fixed.")
    return method
