"""Rebuilds kpe_spark/models/characters: the character BiLSTM of a `bilstm` tagger.

python scripts/train_characters.py DATA
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch
from corpora import read_records

from kpe_spark.formats.listing import list_files
from kpe_spark.model import Model, ModelInfo
from kpe_spark.options import Options
from kpe_spark.pipelines.lexicon import LexiconSettings, build_lexicon
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.reading_time.frequencies import FrequencyList
from kpe_spark.reading_time.gaze import read_gaze
from kpe_spark.taggers.bilstm import PostTraining
from kpe_spark.taggers.lookalikes import CHARACTERS, SPELLER_WEIGHTS, Lookalikes
from kpe_spark.training.trainer import train

TAGGER = PostTraining(epochs=3, hidden=64, dropout=0.5, learning_rate=0.003)
FOLDS = 10


def write_speller(records: pa.Table, settings: PostTraining, folder: Path) -> None:
    """Of the tagger, only what knows bytes is kept: no word, and no word's hash."""
    info, arrays = train("bilstm", records, Options(), settings, Watcher())
    kept = {name: array for name, array in arrays.items() if name.startswith(SPELLER_WEIGHTS)}
    Model(ModelInfo(method="characters", settings=info.settings), kept).write(folder)


def held_out_correlation(lexicon: pa.Table, folder: Path) -> float:
    """Between each word's measured time and the one that the other folds give it."""
    fold_of = np.random.default_rng(0).integers(FOLDS, size=len(lexicon))
    estimates = np.empty(len(lexicon))
    for held_out in fold_of == np.arange(FOLDS)[:, None]:
        lookalikes = Lookalikes.among(lexicon.filter(~held_out), str(folder))
        estimates[held_out] = lookalikes.estimate(lexicon["word"].combine_chunks().filter(held_out))
    return np.corrcoef(estimates, lexicon["reading_time"])[0, 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, default=CHARACTERS)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    posts = read_records(arguments.data / "posts" / "general-twitter" / "train.jsonl.gz")
    write_speller(pa.Table.from_pylist(posts), TAGGER, arguments.output)

    geco, bnc = (
        list_files([f"{arguments.data}/reading-time/{name}"]) for name in ("geco", "bnc/*.gz")
    )
    gaze, listed = read_gaze(geco), FrequencyList.read(bnc)
    for regularise in ("none", "both"):
        settings = LexiconSettings(output="unused", regularise=regularise)
        lexicon = pa.table(build_lexicon(gaze, listed, settings))
        correlation = held_out_correlation(lexicon, arguments.output)
        print(f"GECO, --regularise {regularise}: Pearson's r is {correlation:.2f}")


if __name__ == "__main__":
    main()
