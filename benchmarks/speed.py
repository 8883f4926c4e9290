"""Documents a second in this process, ours and yake-rust's, with every phrase and score read."""

import time

import yake_rust

import kpe_spark

TOP, ROUNDS = 10, 3


def report(work: str, ours: float, theirs: float, target: int, peer: str = "yake-rust") -> None:
    ratio = f"{ours / theirs:5.1f}x (target {target}x)"
    print(f"{work:52} {ours:9,.0f}/s  {peer} {theirs:7,.0f}/s  {ratio}", flush=True)


def yake_rate(texts: list[str]) -> float:
    yake = yake_rust.Yake(language="en")
    began = time.perf_counter()
    for text in texts:
        for found in yake.get_n_best(text, n=TOP):
            _ = found[0], found[1]
    return len(texts) / (time.perf_counter() - began)


def our_rate(
    method: str, documents: list, first: str = "Compiled code is loaded by the first call."
) -> float:
    """From a fresh extractor, to which every word is new."""
    extractor = kpe_spark.load(method)
    extractor.extract([first])
    began = time.perf_counter()
    for keyphrases in extractor.extract(documents, TOP):
        for found in keyphrases:
            _ = found.phrase, found.score
    return len(documents) / (time.perf_counter() - began)
