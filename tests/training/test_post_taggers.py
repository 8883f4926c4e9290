"""The reading-time paper's five taggers."""

import functools
import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch

import kpe_spark
from kpe_spark import KpeError
from kpe_spark.evaluation import evaluate
from kpe_spark.extractor import Extractor
from kpe_spark.idf.table import bundled_table
from kpe_spark.methods import method_class
from kpe_spark.model import Model
from kpe_spark.options import Options
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.rankers.ranking import Setup
from kpe_spark.taggers import inference
from kpe_spark.taggers.bilstm import HaBiLstm, PostTraining, one_hot
from kpe_spark.taggers.chain import best_path
from kpe_spark.taggers.neural import Right
from kpe_spark.taggers.times import ReadingTimes
from kpe_spark.training.trainer import split_settings, train
from kpe_spark.udfs import keyphrases_udf

TIMED = ["ha-bilstm", "f-bilstm", "ha-f-bilstm"]
METHODS = ["bilstm", "att-bilstm", *TIMED]
SMALL = {"hidden": 16, "word_size": 8, "character_size": 4, "batch_size": 16, "dropout": 0.1}
PRESET = Path(__file__).parents[2] / "conf" / "posts" / "paper.toml"
TOLERANCE = 1e-5
VECTORS = "River 9 9\nriver 1 0\nthe 0 1\nerosion 1 1\nZeppelin 3 1\nlove 1 2\nblank 0 0\n"
TRAIN = "train posts.jsonl --epochs 1 --config small.toml --output model --method"


@pytest.fixture(scope="module")
def model(posts, times):
    @functools.cache
    def model(method, **changes):
        lexicon = {"lexicon": times} if method in TIMED else {}
        values = SMALL | {"epochs": 14, "learning_rate": 0.03} | lexicon | changes
        return train(
            method, pa.Table.from_pylist(posts), *split_settings(method, values), Watcher()
        )

    return model


@pytest.fixture
def command(kpe):
    Path("small.toml").write_text("".join(f"{name} = {it}\n" for name, it in SMALL.items()))
    Path("vectors.txt").write_text(VECTORS)
    return lambda line: kpe(*line.split())


def tagger_of(model):
    setup = Setup(Options(), bundled_table(), model.info.settings, model.arrays)
    return method_class(model.info.method)(setup)


def texts(*written):
    return [{"text": text} for text in written]


@pytest.mark.parametrize("method", METHODS)
def test_it_learns_and_is_plain_torch(model, analysed, plain, new_posts, method):
    found = Extractor(model(method), Options()).extract(new_posts)
    assert evaluate(found, [post["keywords"] for post in new_posts]).f1(1) > 0.9

    odd = texts("Über 🌧 #Top100000 @noor https://example.org " + "x" * 50, "seal")
    tagger, batch = tagger_of(model(method)), analysed([*new_posts, *new_posts, *odd])
    sentences, chain = plain.sentences_for_torch(batch, tagger), tagger.chain(batch)
    for kind in (plain.PaddedBiLstm, plain.UnpackedBiLstm):
        oracle = kind(model(method).arrays)
        padded = oracle.emissions(sentences)
        expected = torch.cat([padded[: len(it.rows), i] for i, it in enumerate(sentences)])
        assert chain.emissions == pytest.approx(expected.numpy(), abs=1e-4)
        assert best_path(chain).tolist() == oracle.tags(sentences)


@pytest.mark.parametrize("word_loss", ["squared", "cross-entropy"])
def test_the_loss_is_equation_8(word_loss):
    torch.manual_seed(0)
    settings = HaBiLstm.Training(lexicon="unread", hidden=3, word_loss=word_loss)
    network, states = HaBiLstm.build(settings, 1).eval(), torch.randn(5, 6)
    tags, times = np.array([2, 4, 0, 0, 1]), torch.tensor([[0.2], [0.6], [0.0], [0.0], [0.0]])
    expected = 0
    for post, target in ((slice(0, 3), [0.25, 0.75, 0]), (slice(3, 5), [0.5, 0.5])):
        scores = network.attention(states[post]).sigmoid()
        attention = scores / scores.sum()
        weights = torch.cat([network.output.weight, network.of_attention.weight], dim=1)
        joined = torch.cat([states[post], attention], dim=1)
        output, right = (joined @ weights.T + network.output.bias).softmax(1), torch.eye(5)[tags]
        errors = (
            (output - right[post]) ** 2 if word_loss == "squared" else -output.log() * right[post]
        )
        expected += 0.7 * errors.sum() + 0.3 * ((attention[:, 0] - torch.tensor(target)) ** 2).sum()
    loss = network.loss(states, states[:, :0], np.array([3, 2]), Right(tags, times))
    assert loss.item() == pytest.approx(expected.item() / 2, abs=1e-5)


def test_the_attention_follows_reading_time(model, analysed, new_posts):
    batch = analysed(new_posts)
    times = ReadingTimes(model("f-bilstm").arrays, expand=True).of_tokens(batch)
    taught, untaught = (
        np.corrcoef(tagger_of(it).attention(batch), times)[0, 1]
        for it in (model("ha-bilstm", attention_weight=0.95), model("att-bilstm"))
    )
    assert taught > max(0.7, untaught + 0.2)


def test_a_time_is_one_of_eleven_classes():
    times = np.array([0, 0.04, 0.06, 0.25, 0.94, 1], np.float32)
    assert (one_hot(times) == np.eye(11)[[0, 0, 1, 3, 9, 10]]).all()


@pytest.mark.parametrize("vectors", ["", "--vectors vectors.txt"])
def test_any_word_gets_the_time_that_expand_gives(command, analysed, vectors):
    words = ["river", "love", "today", "zeppelin", "blank", "quokka"]  # the last three are new
    Path("words.txt").write_text(" ".join(words))
    command(f"expand words.txt --lexicon times.csv {vectors} --output expanded")
    expected = pd.read_parquet("expanded").set_index("word")["reading_time"][words].tolist()
    assert command(f"{TRAIN} f-bilstm --lexicon times.csv {vectors}")[0] == 0
    Path("times.csv").unlink()
    arrays, batch = Model.read(Path("model")).arrays, analysed(texts(" ".join(words).title() + "!"))
    assert ReadingTimes(arrays, True).of_tokens(batch) == pytest.approx([*expected, 0.6])
    assert len(set(expected)) > 2


def test_without_expansion_a_new_word_gets_the_mean_even_of_milliseconds(command, analysed):
    Path("ms.csv").write_text("word,time\nriver,400\nthe,100\nwe,100\n")
    Path("small.toml").write_text("hidden = 4\nexpand = false")
    command(f"{TRAIN} f-bilstm --lexicon ms.csv --vectors vectors.txt")
    features = tagger_of(Model.read(Path("model"))).features_of(analysed(texts("the river love")))
    assert features.argmax(axis=1).tolist() == [0, 10, 3]


def test_the_embedding_starts_from_the_vectors_and_widens_for_them(command, analysed):
    Path("small.toml").write_text("hidden = 4\nword_size = 1\nlearning_rate = 1e-9")
    command(f"{TRAIN} bilstm --vectors vectors.txt")
    tagger, batch = tagger_of(Model.read(Path("model"))), analysed(texts("rivers love"))
    rows = tagger.spell(batch.words).rows[batch.ids]
    start = tagger.network.encoder.words.weight.numpy()[rows]
    assert start == pytest.approx(np.array([[1, 0], [1, 2]]), abs=1e-6)


def test_case_spacing_and_hashtags_give_nothing_away(posts, times, analysed, model):
    def marked(post):
        words = post["keywords"][0].split()
        hashtag = " \n#" + "".join(map(str.title, words))
        return post | {"text": post["text"].replace(f"love {' '.join(words)}", f"love {hashtag}")}

    settings = split_settings("ha-f-bilstm", SMALL | {"epochs": 1, "lexicon": times})
    one, other = (
        train("ha-f-bilstm", pa.Table.from_pylist(it), *settings, Watcher()).arrays
        for it in (posts, list(map(marked, posts)))
    )
    assert all((one[name] == other[name]).all() for name in one)
    plain, shouted = texts("we love top 100000 river", "WE  Love\n#Top100000 #River")
    tagger = tagger_of(model("ha-f-bilstm"))
    assert (
        tagger.chain(analysed([plain])).emissions == tagger.chain(analysed([shouted])).emissions
    ).all()


def test_batching_and_spark_change_no_phrase(model, new_posts, spark, monkeypatch):
    written = [f"{post['text']} zeppelin{at}" for at, post in enumerate(new_posts * 2)]
    extractor = Extractor(model("ha-f-bilstm", at_least=5), Options())
    together = [it for row in extractor.extract(written) for it in row]
    frame = spark.createDataFrame(texts(*written)).coalesce(1)
    on_spark = [row[0] for row in frame.select(keyphrases_udf(extractor)("text")).collect()]
    monkeypatch.setattr(inference, "MOST_TABLE_BYTES", 20_000)
    extractor = Extractor(extractor.method, Options())
    for rows in (on_spark, [extractor.extract([text])[0] for text in written[::-1]][::-1]):
        found = [it for row in rows for it in row]
        assert [it.phrase for it in found] == [it.phrase for it in together]
        scores = [it.score for it in together]
        assert [it.score for it in found] == pytest.approx(scores, abs=TOLERANCE)
    assert len(together) > 3 * len(written)


def test_a_usable_word_always_gives_a_phrase_and_a_long_post_is_tagged_whole(model):
    extractor = Extractor(model("ha-f-bilstm"), Options())
    lines = (Path(__file__).parents[1] / "engine" / "hard-texts.jsonl").read_text().splitlines()
    assert all(extractor.extract([f"{json.loads(it)['text']} quokka" for it in lines]))
    assert extractor.extract([None, "", "... @noor"]) == [[], [], []]
    assert extractor.extract([None]) == [[]]
    long = "see you. far from the forest! " * 900 + "we love polar bridge today."
    assert "polar bridge" in [it.phrase for it in extractor.extract([long])[0]]


def test_a_post_is_one_sequence_and_a_long_one_is_cut_between_sentences(analysed):
    batch = analysed(texts("Seals swim. Gulls fly", "", "One two. Three four. " + "five " * 8))
    assert PostTraining(longest_sentence=7).sentences(batch).lengths.tolist() == [5, 6, 7, 1]


def test_the_papers_preset_trains_the_same_model_twice(command):
    line = f"train posts.jsonl --config {PRESET} --epochs 1 --method ha-bilstm --lexicon times.csv"
    for output in ("one", "two"):
        assert command(f"{line} --output {output}")[0] == 0
    one, two = (Path(it, "weights.safetensors").read_bytes() for it in ("one", "two"))
    assert one == two
    info, arrays = Model.read(Path("one"))
    assert (info.settings["hidden"], info.settings["attention_weight"]) == (300, 0.3)
    assert not [name for name in arrays if name.startswith(("idf.", "times."))]
    assert kpe_spark.load("one").extract(["The zeppelin."])[0]


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        ("ha-bilstm", b"", "no lexicon is given"),
        ("bilstm --lexicon times.csv", b"", "no setting 'lexicon'"),
        ("f-bilstm --lexicon absent", b"", "absent does not exist"),
        ("f-bilstm --lexicon bad", b"word,count\nthe,1\n", "bad is not a lexicon"),
        ("f-bilstm --lexicon bad", VECTORS.encode(), "bad is not a lexicon"),
        (
            "f-bilstm --lexicon bad",
            gzip.compress(b"word,time\nthe,1\n")[:-9],
            "bad, line 3: cut-off",
        ),
        ("f-bilstm --lexicon times.csv --characters bad", b"", "bad is not a model folder"),
        ("bilstm --vectors times.csv", b"", "times.csv is not a text file of word vectors"),
        ("bilstm --vectors bad", VECTORS[:-3].encode(), "bad, line 7: the file is cut short"),
        ("bilstm --vectors bad", b"9 2\nriver 1 0\n", "bad is cut short"),
        ("bilstm --vectors bad", b"quokka 1 0\n", "no word of the input's vocabulary has a vector"),
    ],
    ids=range(11),
)
def test_a_faulty_file_is_named(command, options, content, message):
    Path("bad").write_bytes(content)
    code, _, said = command(f"{TRAIN} {options}")
    assert code == 1
    assert message in said.partition("error: ")[2]
    assert not Path("model").exists()


def test_a_model_that_lacks_any_part_is_refused(model, tmp_path):
    info, arrays = model("ha-f-bilstm")
    for name in [name for name in arrays if "directions" not in name]:
        Model(info, {other: it for other, it in arrays.items() if other != name}).write(tmp_path)
        with pytest.raises(KpeError, match=f"weights.safetensors does not fit.*{name}"):
            kpe_spark.load(tmp_path)
