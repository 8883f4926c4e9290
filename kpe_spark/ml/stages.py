"""The transformer, the estimator that fits an IDF table, and the model that it gives."""

from typing import Any, cast

import numpy as np
import pyarrow as pa
from pyspark.ml import Estimator, Model, Transformer
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.errors import KpeError
from kpe_spark.idf.table import INFO_FILE, IdfTable, TableInfo
from kpe_spark.ml.base import KeyphraseStage, parts_of
from kpe_spark.ml.params import CountingSettings, with_params
from kpe_spark.options import Options
from kpe_spark.pipelines.documents import Documents
from kpe_spark.pipelines.idf import document_frequencies
from kpe_spark.pipelines.native_parquet import column
from kpe_spark.pipelines.parcels import Tally
from kpe_spark.pipelines.rows import Batches, SparkRows
from kpe_spark.pipelines.settings import IdfSettings
from kpe_spark.udfs import keyphrases_arrow_udf

_HASHED = pa.schema({"hash": pa.uint64(), "documents": pa.float32()})


class _Tagging(KeyphraseStage, Transformer):
    def _transform(self, dataset: DataFrame) -> DataFrame:
        extractor = self._extractor()
        output, field = self._value("output_col"), self._value("output_field")
        if output.lower() in map(str.lower, dataset.columns):
            raise KpeError(f"there is a column {output} already. Drop it, or set outputCol.")
        if field == "term" and not extractor.lists.vocabulary:
            raise KpeError("outputField is term, which only a vocabulary gives. Set vocabulary.")
        documents = F.struct(self._documents(dataset, extractor))
        keyphrases = keyphrases_arrow_udf(extractor, self._value("top"))(documents)
        return dataset.withColumn(output, keyphrases[field] if field else keyphrases)


@with_params(Options)
class KeyphraseExtractor(_Tagging):
    """Adds a column of keyphrases. `explainParams()` lists its params."""


@with_params(CountingSettings)
class _Counting(KeyphraseStage):
    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self._setDefault(method="tfidf")


class KeyphraseIDFModel(_Counting, _Tagging, Model):
    """Adds a column of keyphrases, ranked with the table that `KeyphraseIDF` fitted."""

    @property
    def numDocs(self) -> int:
        """How many documents the table counts."""
        return cast(IdfTable, self._held["idf"].part).info.documents


class KeyphraseIDF(_Counting, Estimator[KeyphraseIDFModel]):
    """Counts the documents that hold each word and candidate phrase, as `kpe idf` does."""

    def _fit(self, dataset: DataFrame) -> KeyphraseIDFModel:
        if dataset.isStreaming:
            raise KpeError(
                "a stream has no end to count to. Fit on a batch, then transform the stream."
            )
        extractor = self._extractor()
        fields = dataset.select(self._documents(dataset, extractor))
        options = extractor.options.model_dump(include=set(IdfSettings.model_fields))
        counting = {
            "min_documents": self._value("min_doc_freq"),
            "words_only": self._value("words_only"),
        }
        settings = IdfSettings.parse(options | counting | {"output": self.uid})
        table = _count(fields, settings, detects=extractor.method == "auto")
        model = self._copyValues(KeyphraseIDFModel()._resetUid(self.uid))
        return model._hold(parts_of(extractor) | {"idf": table})


def _count(frame: DataFrame, settings: IdfSettings, detects: bool) -> IdfTable:
    """The keys are hashed on the executors, so the driver holds 12 bytes of each."""
    if not (records := frame.count()):
        raise KpeError("there are no documents to fit on.")
    documents = Documents(
        Tally(records=records),
        to_arrow_schema(frame.schema),
        lambda schema: SparkRows(schema, frame.select(*map(column, schema.names))),
    )
    counted = document_frequencies(documents, settings, detects)
    table = pa.Table.from_batches(counted.rows.map(_hashed, _HASHED).stream(), _HASHED)
    info = TableInfo.model_validate_json(counted.notes[INFO_FILE])
    return IdfTable.from_counts(table["hash"].to_numpy(), table["documents"].to_numpy(), info)


def _hashed(batches: Batches) -> Batches:
    for batch in batches:
        hashes = hash_strings(strings.from_arrow(batch["key"]))
        yield pa.record_batch(
            [hashes, batch["documents"].to_numpy().astype(np.float32)], schema=_HASHED
        )
