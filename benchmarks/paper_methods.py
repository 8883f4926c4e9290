"""The references paper's five methods beside their plain implementations, on one core.

    python benchmarks/paper_methods.py DATA

Ours run from raw text to keyphrases, in a fresh extractor. The plain ones are handed their tokens,
parts of speech and, for the taggers, features, outside the timing. It fails if one of ours is
slower, or if the two disagree.
"""

import argparse
import heapq
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import plain_methods as plain
import pyarrow as pa
import pycrfsuite
import torch

from kpe_spark.columnar.growing import Numbering
from kpe_spark.experiments.data import DataFolder
from kpe_spark.extractor import Extractor
from kpe_spark.fields import field_names, to_passages
from kpe_spark.idf.table import bundled_table
from kpe_spark.model import Model, ModelInfo
from kpe_spark.options import Options
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.pipelines.settings import read_toml
from kpe_spark.rankers.naive_bayes import FEATURES
from kpe_spark.rankers.ranking import Setup
from kpe_spark.taggers import crf
from kpe_spark.taggers.bilstm_crf import BiLstmCrf
from kpe_spark.taggers.chain import best_path
from kpe_spark.taggers.features import Context
from kpe_spark.text.analysis import Analyser, Analysis
from kpe_spark.training.corpus import Corpus
from kpe_spark.training.trainer import count_documents, split_settings, train

PRESETS = Path(__file__).parents[1] / "conf" / "papers"
TOP, ROUNDS = 10, 3
LEAST_AGREEMENT = 0.99


class Contest(NamedTuple):
    """`agreement` is the share of our results that the plain one, given its own, has too."""

    ours: Callable[[], Any]
    plain: Callable[[], Any]
    agreement: Callable[[Any, Any], float]


def preset(method: str, **changes: Any) -> tuple[Options, Any]:
    values = read_toml(PRESETS / f"{method}.toml") | changes
    return split_settings(values.pop("method"), values)


def analysed(records: pa.Table) -> list[Analysis]:
    passages = to_passages(records.to_batches()[0], field_names(["TAR"]))
    return [Analyser().analyse(some) for some in passages]


def tokens(records: pa.Table) -> list[list[plain.Token]]:
    return [document for batch in analysed(records) for document in plain.tokens_of(batch)]


def best(scores: list[dict]) -> list[list]:
    return [heapq.nlargest(TOP, it, key=lambda phrase: round(it[phrase], 5)) for it in scores]


def same_phrases(ours: list[list], theirs: list[list]) -> float:
    return np.mean(
        [
            found.key.replace(" ", "") in map("".join, phrases)
            for keyphrases, phrases in zip(ours, theirs, strict=True)
            for found in keyphrases
        ]
    )


def same_tags(tagger: Any, batches: list[Analysis]) -> Callable[[Any, Any], float]:
    """Over the tokens that either puts in a phrase."""
    ours = np.concatenate([best_path(tagger.chain(batch)) for batch in batches])
    return lambda _, theirs: (ours == theirs)[(ours + theirs) > 0].mean()


def tfidf(_: pa.Table, test: pa.Table) -> Contest:
    options, documents = preset("tfidf")[0], tokens(test)

    def ours() -> list:
        idf = count_documents(test, options.fields, options.sub_spans)
        return Extractor("tfidf", options, idf).extract(test, TOP)

    return Contest(ours, lambda: best(plain.tfidf(documents)), same_phrases)


def textrank(_: pa.Table, test: pa.Table) -> Contest:
    options, documents = preset("textrank")[0], tokens(test)
    return Contest(
        lambda: Extractor("textrank", options).extract(test, TOP),
        lambda: best(plain.textrank(documents)),
        same_phrases,
    )


def naive_bayes(records: pa.Table, test: pa.Table) -> Contest:
    options, settings = preset("naive-bayes", near_duplicates=True)
    model, documents = train("naive-bayes", records, options, settings, Watcher()), tokens(test)
    gold = [
        phrases
        for batch, spans in Corpus(records, options, bundled_table())
        for phrases in plain.phrases_of(batch, spans)
    ]
    cuts = [model.arrays[f"{name}.cuts"] for name in FEATURES]
    classifier = plain.NaiveBayes(tokens(records), gold, cuts, settings.min_count)
    return Contest(
        lambda: Extractor(model, options).extract(test, TOP),
        lambda: best(classifier.score(documents)),
        same_phrases,
    )


def linear_crf(records: pa.Table, test: pa.Table) -> Contest:
    (options, settings), idf = preset("crf", epochs=40), bundled_table()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model")
        hashes = crf.run_crfsuite(Corpus(records, options, idf), settings, Watcher(), file)
        info = ModelInfo(method="crf", settings=settings.model_dump())
        model, tagger = Model(info, crf.to_arrays(file, hashes)), pycrfsuite.Tagger()
        tagger.open(str(file))
    batches, numbering, sentences = analysed(test), Numbering.of(hashes), []
    for batch in batches:
        spans, context = settings.sentences(batch), Context(batch, options, idf)
        found = np.stack(list(crf.attributes(batch, context, settings.features, spans)), axis=1)
        for numbers in np.split(numbering.find(found), spans.starts[1:]):
            sentences.append(pycrfsuite.ItemSequence(numbers.astype(str).tolist()))
    return Contest(
        lambda: Extractor(model, options).extract(test, TOP),
        lambda: plain.crfsuite_tags(tagger, sentences),
        same_tags(crf.Crf(Setup(options, idf, info.settings, model.arrays)), batches),
    )


def bilstm_crf(records: pa.Table, test: pa.Table) -> Contest:
    options, settings = preset("bilstm-crf", epochs=2)
    model, batches = train("bilstm-crf", records, options, settings, Watcher()), analysed(test)
    setup = Setup(options, model.idf, model.info.settings, model.arrays)
    tagger, padded = BiLstmCrf(setup), plain.PaddedBiLstmCrf(model.arrays)
    sentences = [it for batch in batches for it in plain.sentences_for_torch(batch, tagger)]
    return Contest(
        lambda: Extractor(model, options).extract(test, TOP),
        lambda: padded.tags(sentences),
        same_tags(tagger, batches),
    )


CONTESTS = {
    "tfidf": ("plain Python", tfidf),
    "textrank": ("networkx", textrank),
    "naive-bayes": ("scikit-learn", naive_bayes),
    "crf": ("crfsuite's tagger", linear_crf),
    "bilstm-crf": ("padded torch", bilstm_crf),
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--only", nargs="+", choices=CONTESTS, default=list(CONTESTS))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    data = DataFolder(f"{arguments.data}/papers", Watcher())
    records, test = data.records("semeval2010/train.jsonl.gz"), data.records("pmc/dev.tar.xz")
    print(
        f"{len(test)} papers' titles, abstracts and reference titles; the best of {ROUNDS} rounds"
    )
    failed = []
    for method in arguments.only:
        peer, prepare = CONTESTS[method]
        contest = prepare(records, test)
        rounds = [(timed(contest.ours), timed(contest.plain)) for _ in range(ROUNDS)]
        ours, theirs = (min(seconds for seconds, _ in side) for side in zip(*rounds, strict=True))
        agreement = contest.agreement(*(result for _, result in rounds[-1]))
        print(
            f"{method:12}{len(test) / ours:7,.0f}/s  {peer:18}{len(test) / theirs:7,.0f}/s"
            f"{theirs / ours:6.1f}x  agreement {agreement:.1%}",
            flush=True,
        )
        if ours > theirs or not agreement >= LEAST_AGREEMENT:
            failed.append(method)
    if failed:
        raise SystemExit(f"slower than the plain implementation, or unlike it: {', '.join(failed)}")


if __name__ == "__main__":
    main()
