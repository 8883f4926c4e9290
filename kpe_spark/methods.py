"""The methods, by name. Each is a class that is made from a `Setup` and has `rank`."""

import pkgutil
from typing import Any

# Named as strings, so that using one method imports no other's libraries.
UNTRAINED = {
    "textrank": "kpe_spark.rankers.textrank:TextRank",
    "positionrank": "kpe_spark.rankers.positionrank:PositionRank",
    "tfidf": "kpe_spark.rankers.tfidf:TfIdf",
}
# These need a model, which `kpe train` makes.
TRAINED: dict[str, str] = {}

AUTO = "tfidf"


def method_class(name: str) -> Any:
    return pkgutil.resolve_name((UNTRAINED | TRAINED)[name])
