"""The pandas UDF, its Arrow twin and the SQL function, all over one extractor."""

from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.functions import arrow_udf, pandas_udf
from pyspark.sql.pandas.types import from_arrow_type

from kpe_spark.errors import KpeError
from kpe_spark.extractor import Extractor, check_top, load
from kpe_spark.record import KEYPHRASES_TYPE
from kpe_spark.udfs.shipping import Shipment, ship

KEYPHRASES = from_arrow_type(KEYPHRASES_TYPE)


class _Finished(pd.Series):
    """A result that already has Spark's Arrow type.

    pyspark rebuilds every nested value with `apply`, which would take thrice the extraction's time.
    """

    def apply(self, *_: Any, **__: Any) -> "_Finished":
        return self


def keyphrases_arrow_udf(method: str | Extractor = "auto", top: int = 10, **options: Any) -> Any:
    """A UDF from a string column, or a struct of fields, to its keyphrases. The faster twin."""
    return _arrow_udf(_shipment(SparkSession.getActiveSession(), method, options), check_top(top))


def keyphrases_udf(method: str | Extractor = "auto", top: int = 10, **options: Any) -> Any:
    """The same as `keyphrases_arrow_udf`, as a pandas UDF."""
    shipment, top = _shipment(SparkSession.getActiveSession(), method, options), check_top(top)

    def keyphrases(documents: pd.Series) -> pd.Series:
        found = shipment.open().extract_arrow(documents, top)
        return _Finished(pd.arrays.ArrowExtensionArray(found))

    return pandas_udf(keyphrases, KEYPHRASES)  # type: ignore[call-overload]


def register(
    spark: SparkSession,
    name: str = "keyphrases",
    method: str | Extractor = "auto",
    top: int = 10,
    **options: Any,
) -> None:
    """Make `name(text)` and `name(struct(title, abstract))` SQL functions of the session."""
    spark.udf.register(name, _arrow_udf(_shipment(spark, method, options), check_top(top)))


def _arrow_udf(shipment: Shipment, top: int) -> Any:
    def keyphrases(documents: pa.Array) -> pa.Array:
        return shipment.open().extract_arrow(documents, top)

    return arrow_udf(keyphrases, KEYPHRASES)  # type: ignore[call-overload]


def _shipment(
    spark: SparkSession | None, method: str | Extractor, options: dict[str, Any]
) -> Shipment:
    if not isinstance(method, Extractor):
        return ship(spark, load(method, **options))
    if options:
        raise KpeError(f"give {', '.join(options)} to load: an extractor's options are fixed.")
    return ship(spark, method)
