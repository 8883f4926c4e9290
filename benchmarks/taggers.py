"""A tagger beside plain padded torch on one core, and through the pandas UDF on two.

    OMP_NUM_THREADS=1 python benchmarks/taggers.py DATA [--method METHOD] [--only padded udf]

Without --method, it first trains a paper-size ha-f-bilstm for one epoch. `udf` takes any method
or model folder. The posts are raw ones, which the model has not seen.
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import plain_methods as plain
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import speed
import workloads
from watching import CORES, python_bytes

import kpe_spark
from kpe_spark.fields import to_passages
from kpe_spark.idf.table import bundled_table
from kpe_spark.methods import method_class
from kpe_spark.model import Model
from kpe_spark.options import Options
from kpe_spark.pipelines import lexicon, train
from kpe_spark.pipelines.session import spark_session
from kpe_spark.rankers.ranking import Setup
from kpe_spark.taggers.chain import best_path
from kpe_spark.text.analysis import Analyser
from kpe_spark.udfs import keyphrases_udf

PRESET = Path(__file__).parents[1] / "conf" / "posts" / "paper.toml"
PEERS = {"padded torch": plain.UnpackedBiLstm, "packed torch": plain.PaddedBiLstm}
OUR_POSTS, PLAIN_POSTS = 20_000, 2_048
UDF_SECONDS, TASKS = 10, 4


def paper_size_model(data: Path, scratch: Path) -> str:
    times, model = str(scratch / "lexicon"), str(scratch / "model")
    gaze = data / "reading-time" / "geco"
    lexicon.run(lexicon.LexiconSettings.parse({"inputs": gaze, "output": times}))
    posts = data / "posts" / "general-twitter" / "train.jsonl.gz"
    # The paper's pretrained vectors are 200 wide.
    settings = {"method": "ha-f-bilstm", "epochs": 1, "word_size": 200, "lexicon": times}
    train.run(train.TrainSettings.load(PRESET, settings | {"inputs": posts, "output": model}))
    return model


def padded(method: str, posts: list[str], _: Path) -> None:
    """Ours goes from text to phrases, in a fresh extractor. The others are handed their inputs."""
    info, arrays = Model.read(Path(method))
    tagger = method_class(info.method)(Setup(Options(), bundled_table(), info.settings, arrays))
    sample = to_passages(pa.record_batch({"text": posts[:PLAIN_POSTS]}), ("text",))
    batches = list(map(Analyser().analyse, sample))
    sentences = [it for batch in batches for it in plain.sentences_for_torch(batch, tagger)]
    our_tags = np.concatenate([best_path(tagger.chain(batch)) for batch in batches])
    peers = {name: kind(arrays) for name, kind in PEERS.items()}
    ours, theirs = 0.0, dict.fromkeys(peers, 0.0)
    for _round in range(speed.ROUNDS):  # the three take turns, and each one's best counts
        ours = max(ours, speed.our_rate(method, posts[:OUR_POSTS]))
        for name, peer in peers.items():
            began = time.perf_counter()
            their_tags = peer.tags(sentences)
            theirs[name] = max(theirs[name], PLAIN_POSTS / (time.perf_counter() - began))
            if differing := (our_tags != their_tags).sum():
                raise SystemExit(f"{differing} of the {len(our_tags):,} tags differ from {name}'s")
    work = f"{info.method}, {info.settings['hidden']} units, {OUR_POSTS:,} posts"
    for name, rate in theirs.items():
        speed.report(work, ours, rate, 8, name)
    print(f"all {len(our_tags):,} tags are the same; {(our_tags > 0).sum():,} are in phrases")


def udf(method: str, posts: list[str], scratch: Path) -> None:
    """Other posts go first, so that the workers have started and loaded the model."""
    one_core, yake = speed.our_rate(method, posts[:OUR_POSTS]), speed.yake_rate(posts[:10_000])
    first, rest = posts[:OUR_POSTS], posts[OUR_POSTS:]
    timed = rest[: int(one_core * CORES * UDF_SECONDS)]
    with spark_session(f"local[{CORES}]") as spark:
        keyphrases = keyphrases_udf(method, speed.TOP)

        def seconds_for(texts: list[str]) -> float:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            for task in range(TASKS):
                pq.write_table(pa.table({"text": texts[task::TASKS]}), folder / f"{task}.parquet")
            tagged = spark.read.parquet(str(folder)).withColumn("found", keyphrases("text"))
            began = time.perf_counter()
            tagged.write.format("noop").mode("overwrite").save()
            return time.perf_counter() - began

        seconds_for(first)
        with ThreadPoolExecutor(1) as pool:
            running, peak = pool.submit(seconds_for, timed), 0
            while wait([running], 0.3).not_done:
                workers = psutil.Process().children(recursive=True)
                peak = max([peak, *map(python_bytes, workers)])
    rate, target = len(timed) / running.result(), min(0.7 * CORES * one_core, 4 * yake)
    print(f"one core {one_core:,.0f}/s, yake-rust {yake:,.0f}/s")
    share = f"{rate / CORES / one_core:.0%} of {CORES} times one core"
    print(f"pandas UDF, {len(timed):,} posts: {rate:,.0f}/s (target {target:,.0f}/s), {share}")
    print(f"largest worker: {peak / 1e6:,.0f} MB (target 1,500 MB)")


PARTS = {part.__name__: part for part in (padded, udf)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--method")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        method = arguments.method or paper_size_model(arguments.data, Path(scratch))
        kpe_spark.load(method).extract(["Some words that are new load every kernel."])
        for name in arguments.only:
            PARTS[name](method, workloads.posts(arguments.data), Path(scratch))


if __name__ == "__main__":
    main()
