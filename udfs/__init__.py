"""Keyphrases as a column of a Spark DataFrame, or as a SQL function."""

from kpe_spark.udfs.functions import keyphrases_arrow_udf, keyphrases_udf, register
from kpe_spark.udfs.shipping import Shipment, ship

__all__ = ["Shipment", "keyphrases_arrow_udf", "keyphrases_udf", "register", "ship"]
