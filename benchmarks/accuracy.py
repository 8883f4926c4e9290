"""Micro F1@5 on papers, and F1@1 on posts, beside yake-rust.

python benchmarks/accuracy.py DATA [--split dev] [--only posts] [--methods papers MODEL_FOLDER ...]
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import workloads
import yake_rust

import kpe_spark
from kpe_spark.evaluation import evaluate
from kpe_spark.evaluation.matching import stems

SETS = {
    "papers": "semeval2010 pmc krapivin kdd nus inspec vispub".split(),
    "posts": ["general-twitter", "election-trec"],
}
UNTRAINED = ["yake-rust", "textrank", "positionrank", "tfidf"]
READ = "text,title,abstract,references"
# What a bundled or trained model is also scored on.
VARIANTS = {
    "no references": "title,abstract",
    "no title": "abstract,references",
    "with citing titles": "title,abstract,references,cited_by",
}
Ranker = Callable[[list[dict]], list[list]]


def yake(records: list[dict]) -> list[list]:
    extractor = yake_rust.Yake(language="en")
    return [[it[0] for it in extractor.get_n_best(workloads.as_text(r), n=10)] for r in records]


def row(name: str, rank: Ranker, sets: dict[str, list[dict]], intervals: bool = False) -> None:
    cells = []
    for records in sets.values():
        k = 1 if records[0].get("text") else 5
        scored = evaluate(rank(records), [record["keywords"] for record in records], cuts=[k])
        score = scored.score(k)
        spread = f" ±{50 * (score.f1_high - score.f1_low):.1f}" if intervals else ""
        cells.append(f"{100 * score.f1:.1f}{spread}")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def read_sets(data: Path, kind: str, split: str) -> dict[str, list[dict]]:
    sets = {
        name: [record for record in workloads.read_records(path) if record.get("keywords")]
        for name in SETS[kind]
        for path in (data / kind / name).glob(f"{split}.*")
    }
    if kind == "posts":
        train = workloads.read_records(data / "posts" / "general-twitter" / "train.*")
        seen = {stems(record["keywords"][0]) for record in train}
        sets["general-twitter, unseen keyphrases"] = [
            record for record in sets["general-twitter"] if stems(record["keywords"][0]) not in seen
        ]
    return sets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--only", nargs="+", default=list(SETS), choices=SETS)
    parser.add_argument("--methods", nargs="+")
    arguments = parser.parse_args()
    for kind in arguments.only:
        sets = read_sets(arguments.data, kind, arguments.split)
        print(f"\n| method | {' | '.join(sets)} |\n|---|{'---|' * len(sets)}")
        for method in arguments.methods or [*UNTRAINED, kind, "auto"]:
            rank = yake if method == "yake-rust" else kpe_spark.load(method, fields=READ).extract
            trained = method not in [*UNTRAINED, "auto"]
            row(method, rank, sets, intervals=trained)
            for variant, fields in VARIANTS.items() if trained and kind == "papers" else ():
                row(f"{method}, {variant}", kpe_spark.load(method, fields=fields).extract, sets)


if __name__ == "__main__":
    main()
