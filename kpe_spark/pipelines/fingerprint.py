"""A short name for all that decides a row's phrases."""

import functools
from importlib.metadata import version
from typing import Any

import msgspec
import numpy as np
from xxhash import xxh3_64, xxh3_64_hexdigest

from kpe_spark.columnar import strings
from kpe_spark.extractor import Extractor
from kpe_spark.languages.codes import is_handled
from kpe_spark.languages.grammar import grammars
from kpe_spark.model import CARD_FILE, Model
from kpe_spark.models import BUNDLED
from kpe_spark.terms.term_list import TermList
from kpe_spark.text.keys import KEY_VERSION

FOOTER_KEY = b"kpe.fingerprint"  # in each Parquet file of `kpe extract`


def recipe(extractor: Extractor, top: int) -> dict[str, Any]:
    """Models, tables and lists count by their content, never by their path."""
    method, idf = extractor.method, extractor.idf
    is_model = isinstance(method, Model)
    return {
        **installation(),
        "method": method.info.method if isinstance(method, Model) else method,
        "model": _model_digest(method) if is_model else None,
        "idf": _digest(idf.info.model_dump(), idf.hashes, idf.counts) if idf else None,
        "options": extractor.options.model_dump(mode="json", exclude={"idf"}),
        "top": top,
        **{name: _list_digest(terms) for name, terms in extractor.lists.given().items()},
    }


def fingerprint(recipe: dict[str, Any]) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(recipe, order="sorted"))


@functools.cache
def installation() -> dict[str, Any]:
    """What comes with the package: the bundled models and tables, and the usable grammars."""
    files = {
        file.relative_to(BUNDLED).as_posix(): xxh3_64_hexdigest(file.read_bytes())
        for file in BUNDLED.glob("*/*")
        if file.is_file() and file.name != CARD_FILE and file.suffix not in (".pyc", ".nbi", ".nbc")
    }
    languages = {code: grammar for code, grammar in grammars().items() if is_handled(code)}
    return {
        "version": version("kpe-spark"),
        "key_version": KEY_VERSION,
        "bundled": _digest(files),
        "languages": _digest(languages),
    }


def _model_digest(model: Any) -> str:
    names = sorted(model.arrays)
    return _digest([model.info.model_dump(), names], *(model.arrays[name] for name in names))


def _list_digest(terms: TermList) -> str:
    return _digest(None, *strings.from_arrow(terms.wordings), terms.terms)


def _digest(description: object, *arrays: np.ndarray) -> str:
    shapes = [(array.dtype.str, array.shape) for array in arrays]
    digest = xxh3_64(msgspec.json.encode([description, shapes], order="sorted"))
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
