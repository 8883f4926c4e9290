"""Micro F1@5 on papers, and F1@1 on posts, beside yake-rust.

python benchmarks/accuracy.py DATA [--split dev] [--methods papers MODEL_FOLDER ...]
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import workloads
import yake_rust

import kpe_spark
from kpe_spark.evaluation import evaluate

SETS = "semeval2010 pmc krapivin kdd nus inspec vispub general-twitter".split()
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    methods = ["yake-rust", "textrank", "positionrank", "tfidf", "papers"]
    parser.add_argument("--methods", nargs="+", default=methods)
    arguments = parser.parse_args()
    sets = {
        name: [record for record in workloads.read_records(path) if record.get("keywords")]
        for name in SETS
        for path in arguments.data.glob(f"*/{name}/{arguments.split}.*")
    }
    print(f"| method | {' | '.join(sets)} |\n|---|{'---|' * len(sets)}")
    for method in arguments.methods:
        if method == "yake-rust":
            row(method, yake, sets)
            continue
        trained = method not in methods[:-1]
        row(method, kpe_spark.load(method, fields=READ).extract, sets, trained)
        for variant, fields in VARIANTS.items() if trained else ():
            row(
                f"{method}, {variant}",
                kpe_spark.load(method, fields=f"text,{fields}").extract,
                sets,
            )


if __name__ == "__main__":
    main()
