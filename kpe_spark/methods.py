"""The methods, by name."""

from collections.abc import Callable

from kpe_spark.errors import KpeError
from kpe_spark.idf.table import IdfTable
from kpe_spark.options import Options
from kpe_spark.rankers.positionrank import PositionRank
from kpe_spark.rankers.ranking import Method
from kpe_spark.rankers.textrank import TextRank
from kpe_spark.rankers.tfidf import TfIdf

METHODS: dict[str, Callable[[Options, IdfTable], Method]] = {
    "auto": TfIdf,
    "textrank": lambda options, _: TextRank(options),
    "positionrank": lambda options, _: PositionRank(options),
    "tfidf": TfIdf,
}


def check_name(method: str) -> None:
    if method not in METHODS:
        raise KpeError(f"there is no method {method!r}. The methods are: {', '.join(METHODS)}.")
