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
TRAINED = {
    "naive-bayes": "kpe_spark.rankers.naive_bayes:NaiveBayes",
    "crf": "kpe_spark.taggers.crf:Crf",
    "bilstm-crf": "kpe_spark.taggers.bilstm_crf:BiLstmCrf",
    "bilstm": "kpe_spark.taggers.bilstm:BiLstm",
    "att-bilstm": "kpe_spark.taggers.bilstm:AttBiLstm",
    "ha-bilstm": "kpe_spark.taggers.bilstm:HaBiLstm",
    "f-bilstm": "kpe_spark.taggers.bilstm:FBiLstm",
    "ha-f-bilstm": "kpe_spark.taggers.bilstm:HaFBiLstm",
}

# These come with their model, in the folder of the same name.
PRETRAINED = {
    "papers": "kpe_spark.rankers.papers.ranker:Papers",
    "posts": "kpe_spark.rankers.posts.ranker:Posts",
}

# What `auto` uses for posts and for papers.
AUTO = ("posts", "papers")


def method_class(name: str) -> Any:
    return pkgutil.resolve_name((UNTRAINED | TRAINED | PRETRAINED)[name])
