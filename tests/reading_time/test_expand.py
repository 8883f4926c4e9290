import gzip
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import cdist

from kpe_spark.formats.listing import list_files
from kpe_spark.formats.source import Span
from kpe_spark.model import Model, ModelInfo
from kpe_spark.reading_time.neighbours import nearest, unit
from kpe_spark.reading_time.vectors import VectorFile
from kpe_spark.taggers.lookalikes import CHARACTERS, SPELLER_WEIGHTS

KNOWN = "null nan true tide gull pier kelp dune cove reef mast =sail".split()
TIMES = {word: index / 11 for index, word in enumerate(KNOWN)}


def line(word, angle, length=1):
    return f"{word} {length * math.cos(angle):.6f} {length * math.sin(angle):.6f} 0\n"


# The known words fan out from "ferry" towards "seal". Length must not matter.
VECTORS = "".join(
    [
        line("Ferry", 3),
        *(line(word, (index + 1) / 10, index + 1) for index, word in enumerate(KNOWN)),
        line("ferry", 0),
        line("Seal", 1.3),
        line("SEAL", 0),
        line(". . .", 2),
        "blank 0 0 0\n",
    ]
)
COMMAND = "expand posts.txt --lexicon lexicon.csv --vectors vectors.txt"


@pytest.fixture(autouse=True)
def _inputs(write):
    write("posts.txt", "Ferry meets seal\nNull tide, blank ferry\n")
    write("lexicon.csv", "Word,Time\n" + "".join(f"{it},{TIMES[it]}\n" for it in KNOWN))
    write("vectors.txt", VECTORS)


@pytest.mark.parametrize("master", ["", "--master local[2]"])
def test_the_nearest_weighs_most(kpe, request, master):
    if master:
        request.getfixturevalue("spark")
    lexicon = kpe(f"{COMMAND} {master}")
    ferry = sum((10 - rank) * rank / 11 for rank in range(10)) / 55
    expected = TIMES | {"ferry": ferry, "seal": 1 - ferry}
    assert lexicon.index[lexicon["source"] == "characters"].tolist() == ["blank", "meets"]
    alone = kpe("expand posts.txt --lexicon lexicon.csv", "alone")["reading_time"]
    expected |= alone[["blank", "meets"]].to_dict()
    assert lexicon["reading_time"].to_dict() == pytest.approx(expected)
    assert lexicon.index[lexicon["source"] == "vectors"].tolist() == ["ferry", "seal"]
    counts = json.loads(Path("out/_summary.json").read_text())["counts"]
    assert list(counts.values()) == [6, 7, 2, 2, 2, 3, 2, 2]


def test_a_word_does_not_depend_on_earlier_expansions(write, kpe):
    direct = kpe(COMMAND)
    write("first.txt", "ferry")
    assert "'=sail" in kpe(COMMAND.replace("posts", "first"), "first.csv").index
    write("vectors.txt", gzip.compress(("18 3\n" + VECTORS.replace("\n", " \r\n")).encode()))
    pd.testing.assert_frame_equal(kpe(COMMAND.replace("lexicon.csv", "first.csv")), direct)


@pytest.mark.parametrize(("anchors", "dimensions"), [(3, 2), (127, 5), (1000, 50)])
def test_neighbours_are_exact_whatever_the_batch(anchors, dimensions):
    random = np.random.default_rng(anchors)
    known, new = (unit(random.normal(size=(rows, dimensions))) for rows in (anchors, 200))
    known[anchors // 2 :] = known[0]  # ties
    expected = np.argsort(cdist(new, known, "cosine"), kind="stable")[:, :10]
    assert (nearest(new, known) == expected).all()
    assert (nearest(new[7:8], known) == expected[7]).all()


def test_a_word_with_no_vector_takes_the_times_of_words_spelt_like_it(kpe):
    """Against torch's own bidirectional LSTM, a word at a time."""
    weights = {name: torch.tensor(it) for name, it in Model.read(CHARACTERS).arrays.items()}
    lstm = torch.nn.LSTM(32, 32, bidirectional=True).requires_grad_(False)
    for name, value in lstm.state_dict().items():
        way, plain = int("reverse" in name), name.removesuffix("_reverse")
        value.copy_(weights[f"encoder.spelling.directions.{way}.{plain}"])
    new = ["blank", "ferry", "meets", "seal"]
    embedded = [
        [lstm(weights["encoder.characters.weight"][list(it.encode())])[1][0].ravel() for it in side]
        for side in (new, KNOWN)
    ]
    order = np.argsort(cdist(*embedded, "cosine"))[:, :10]
    lexicon = kpe("expand posts.txt --lexicon lexicon.csv")
    expected = order / 11 @ np.arange(10, 0, -1) / 55
    assert lexicon["reading_time"][new].tolist() == pytest.approx(expected)


def test_the_bundled_characters_know_no_word():
    assert all(name.startswith(SPELLER_WEIGHTS) for name in Model.read(CHARACTERS).arrays)


def test_a_faulty_characters_model_is_named(write, kpe):
    command, (info, arrays) = f"{COMMAND} --characters mine", Model.read(CHARACTERS)
    assert "mine is not a model folder" in kpe(command, fails=True)
    Model(ModelInfo(method="crf"), {"weights": np.zeros(3)}).write(Path("mine"))
    assert "mine/weights.safetensors has no character embeddings" in kpe(command, fails=True)
    Model(info, dict(list(arrays.items())[1:])).write(Path("mine"))
    assert "in mine, the model's weights.safetensors does not fit" in kpe(command, fails=True)
    write("mine/weights.safetensors", Path("mine/weights.safetensors").read_bytes()[:-9])
    assert "mine/weights.safetensors is cut short" in kpe(command, fails=True)


def test_spans_give_each_line_once():
    vectors = VectorFile.inspect(*list_files(["vectors.txt"]))
    whole = [row for batch in vectors.read() for row in batch.to_pylist()]
    spans = [Span(start, start + 45) for start in range(0, len(VECTORS), 45)]
    assert [row for it in spans for batch in vectors.read(it) for row in batch.to_pylist()] == whole
    assert len(whole) == 18


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("vectors.txt", VECTORS[:-5], "line 18: the file is cut short"),
        ("vectors.txt", "20 3\n" + VECTORS, "18 of the 20 vectors"),
        ("vectors.txt", gzip.compress(VECTORS.encode())[:-20], "cut-off or damaged"),
        ("vectors.txt", b"1 3\nseal \x00\x00\x80?\x00\x00\x80?\n", "not a text file of word"),
        ("vectors.txt", VECTORS + "tide 1 nan 0\n", "NaN or infinity"),
        ("vectors.txt", VECTORS + "tide 1 x 0\n", "is damaged"),
        ("vectors.txt", "ferry 1 2 3\n", "no word of the lexicon has a vector"),
        ("lexicon.csv", "word,reading_time,lexicon_version\ntide,0.5,1\ngull,0.", "cut short"),
        ("lexicon.csv", "word,reading_time,lexicon_version\ntide,0.5,2\n", "a later kpe-spark"),
        ("lexicon.csv", "word,time\ntide,120\ntide,80\n", "'tide' more than once"),
        ("lexicon.csv", "word,time\ntide,\n", "lacks its word or its reading time"),
        ("lexicon.csv", "word,count\ntide,3\n", "no reading_time column"),
    ],
    ids=range(12),
)
def test_a_faulty_file_is_named(write, kpe, name, content, fault):
    write(name, content)
    message = kpe(COMMAND, fails=True)
    assert name in message
    assert fault in message


def test_a_lexicon_folder_that_lost_rows(kpe):
    kpe(COMMAND, "folder").iloc[:5].reset_index().to_parquet("folder/part-00000.parquet")
    assert "5 of the 16 rows" in kpe(COMMAND.replace("lexicon.csv", "folder"), fails=True)
