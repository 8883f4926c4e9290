"""Keyphrases for millions of posts or papers, on Apache Spark."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kpe_spark.errors import KpeError
    from kpe_spark.extractor import Extractor, load
    from kpe_spark.nightly.reading import read_table
    from kpe_spark.pipelines import read_documents
    from kpe_spark.record import Keyphrase

__all__ = ["Extractor", "Keyphrase", "KpeError", "load", "read_documents", "read_table"]

# Imported on first use, so that `kpe --help` waits for none of numba, Arrow and Spark.
_MODULES = {
    "Extractor": "extractor",
    "Keyphrase": "record",
    "KpeError": "errors",
    "load": "extractor",
    "read_table": "nightly.reading",
    "read_documents": "pipelines",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
