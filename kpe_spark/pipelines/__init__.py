"""The jobs: read, transform, write. Each runs on Spark, or in this process on a small input."""

from kpe_spark.pipelines.documents import read_documents

__all__ = ["read_documents"]
