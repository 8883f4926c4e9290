import json
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from pyspark.sql import functions as F

import kpe_spark
from kpe_spark import KpeError
from kpe_spark.evaluation import evaluate
from kpe_spark.model import Model
from kpe_spark.models import BUNDLED
from kpe_spark.options import Options
from kpe_spark.pipelines.progress import Watcher
from kpe_spark.rankers.ranking import Setup
from kpe_spark.taggers import inference
from kpe_spark.taggers.chain import lattice_of
from kpe_spark.taggers.crf import Crf
from kpe_spark.taggers.tags import FIVE_TAGS
from kpe_spark.training.trainer import train
from kpe_spark.udfs import keyphrases_arrow_udf, keyphrases_udf

TOLERANCE = 1e-5
METHODS = ["naive-bayes", "crf", "bilstm-crf"]


@pytest.fixture(scope="module", params=METHODS)
def folder(request, trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    trained(request.param).write(folder)
    return folder


def assert_alike(found, expected):
    assert [[(*it[:2], *it[3:]) for it in row] for row in found] == [
        [(*it[:2], *it[3:]) for it in row] for row in expected
    ]
    scores = [[it[2] for row in side for it in row] for side in (found, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=TOLERANCE)


def test_a_model_finds_the_keywords_of_unseen_papers(folder, unseen):
    found = kpe_spark.load(folder).extract(unseen, 2)
    least = 0.4 if "naive-bayes" in folder.name else 0.9  # it cannot tell a phrase from its parts
    assert evaluate(found, [paper["keywords"] for paper in unseen]).f1(None) > least
    assert all(row[0].score >= row[-1].score for row in found)


def test_batching_changes_no_phrase(folder, unseen, monkeypatch):
    together = kpe_spark.load(folder).extract(unseen)
    monkeypatch.setattr(inference, "MOST_TABLE_BYTES", 20_000)
    extractor = kpe_spark.load(folder)
    assert_alike([extractor.extract([paper])[0] for paper in unseen[::-1]][::-1], together)


def test_any_text_gives_true_offsets(folder):
    lines = (Path(__file__).parents[1] / "engine" / "hard-texts.jsonl").read_text().splitlines()
    texts = [json.loads(line)["text"] for line in lines] + ["\xad", "urban river " * 2000]
    extractor = kpe_spark.load(folder)
    for text, row in zip(texts, extractor.extract(texts), strict=True):
        for found in row:
            written = text[found.start : found.end].replace("#", "").replace("_", "")
            assert "".join(written.split()) == found.phrase.replace(" ", "").replace(
                "#", ""
            ).replace("_", "")
    assert extractor.extract([None, "", "..."]) == [[], [], []]
    assert extractor.extract([None]) == [[]]
    assert extractor.extract(["The zeppelin."])[0][0].phrase == "zeppelin"


def test_the_udfs_give_what_python_gives(spark, folder, unseen):
    fields = ["title", "abstract", "references"]
    frame = spark.createDataFrame(unseen).coalesce(1)
    udfs = [udf(folder)(F.struct(*fields)) for udf in (keyphrases_udf, keyphrases_arrow_udf)]
    for udf in udfs:
        found = [row[0] for row in frame.select(udf).collect()]
        assert_alike(found, kpe_spark.load(folder).extract(unseen))


def test_a_model_needs_no_bundled_table(folder, unseen, monkeypatch):
    expected = kpe_spark.load(folder).extract(unseen)
    monkeypatch.setattr("kpe_spark.extractor.bundled_table", lambda: pytest.fail("it was read"))
    assert kpe_spark.load(folder).extract(unseen) == expected


def test_weights_that_do_not_fit_are_refused(folder, tmp_path):
    info, arrays = Model.read(folder)
    names = [name for name in arrays if not name.startswith("idf.")]
    for name in names[:2] + names[-2:]:
        without = {other: it for other, it in arrays.items() if other != name}
        for broken in (without, without | {name: arrays[name][:-1]}):
            Model(info, broken).write(tmp_path)
            with pytest.raises(KpeError, match="weights.safetensors does not fit"):
                kpe_spark.load(tmp_path)


def test_a_crf_gives_no_tag_that_it_never_saw(papers, analysed):
    records = pa.Table.from_pylist([it | {"keywords": it["keywords"][1:]} for it in papers])
    model = train("crf", records, Options(), Crf.Training(epochs=1), Watcher())
    tagger = Crf(Setup(Options(), model.idf, model.info.settings, model.arrays))
    lattice = lattice_of(tagger.chain(analysed(papers[:2])))
    assert not (lattice.forward * lattice.backward)[:, FIVE_TAGS.begin :].any()


def test_no_ranker_imports_torch():
    code = (
        "import pkgutil, sys, kpe_spark.rankers as package\n"
        "for it in pkgutil.walk_packages(package.__path__, 'kpe_spark.rankers.'):\n"
        "    __import__(it.name)\n"
        "print({'torch', 'kpe_spark.rankers.papers.ranker'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "{'kpe_spark.rankers.papers.ranker'}\n", result.stderr


def test_a_crf_is_run_without_torch_or_crfsuite(trained, tmp_path):
    trained("crf").write(tmp_path)
    code = (
        "import sys, kpe_spark; kpe_spark.load(sys.argv[1]).extract(['A harbour']);"
        "print({'torch', 'pycrfsuite', 'nltk', 'pyspark'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True)
    assert result.stdout == "set()\n", result.stderr


def test_a_damaged_copy_of_a_bundled_model_is_named_with_its_fault(tmp_path):
    folder = shutil.copytree(BUNDLED / "posts", tmp_path / "mine")
    shutil.copy(BUNDLED / "characters" / "weights.safetensors", folder)
    with pytest.raises(KpeError, match="mine, the model's weights.safetensors does not fit"):
        kpe_spark.load(folder)
    for text, fault in {'{"meth': "EOF .* column 6", "{}": "method: Field required"}.items():
        (folder / "model.json").write_text(text)
        with pytest.raises(KpeError, match=f"mine/model.json is cut short .*{fault}$"):
            kpe_spark.load(folder)
    with pytest.raises(KpeError, match="README.md is not a model folder"):
        Model.read(folder / "README.md")
