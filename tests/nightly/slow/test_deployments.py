"""The jobs on a standalone cluster, through Spark Connect, and on an S3-compatible store."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pyarrow import fs

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).resolve().parents[3]
PACKED = CHECKOUT / "dist/kpe-spark-env.tar.gz"

PROBE_THEN_JOB = """
import json, os, runpy, sys
from pyspark.sql import SparkSession

def probe(batches):
    import pyarrow, torch, kpe_spark.nightly.night
    files = [getattr(it, "__file__", None) for it in list(sys.modules.values())]
    found = {
        "python": os.path.realpath(sys.executable),
        "files": [os.path.realpath(it) for it in files if isinstance(it, str)],
        "cuda": torch.version.cuda,
    }
    yield pyarrow.record_batch({"found": [json.dumps(found)]})

spark = SparkSession.builder.getOrCreate()
for row in spark.range(2, numPartitions=2).mapInArrow(probe, "found string").collect():
    print("PROBE", row.found)
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""

UDFS_AND_TABLE = """
import json, sys
from pyspark.sql import SparkSession, functions as F
import kpe_spark
from kpe_spark.udfs import keyphrases_arrow_udf, keyphrases_udf, register

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
options = {"method": "tfidf", "idf": "idf"}
register(spark, "phrases", **options)
posts = kpe_spark.read_table(spark, sys.argv[2])
twins = [make(**options)("text") for make in (keyphrases_udf, keyphrases_arrow_udf)]
rows = posts.select("keyphrases", *twins, F.expr("phrases(text)")).collect()
print(json.dumps(rows))
"""

COUNT_TABLE = """
import sys
import kpe_spark
from kpe_spark.pipelines.session import spark_session

with spark_session("local[1]") as spark:
    print(kpe_spark.read_table(spark, sys.argv[1]).where("size(keyphrases) > 0").count())
"""


def run(command: list, folder: Path) -> str:
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def kpe(folder: Path, *arguments: object, python: object = sys.executable) -> str:
    return run([python, "-m", "kpe_spark", *arguments], folder)


@pytest.fixture
def site(site):
    site.write("a.jsonl", [site.post(number, 1 + number % 3) for number in range(40)])
    site.write("b.jsonl.gz", [site.post(number, 1 + number % 3) for number in range(30, 60)])
    return site


@pytest.mark.skipif(not PACKED.exists(), reason="needs make dist")
def test_workers_run_the_packed_environment_and_get_the_drivers_model(site, cluster):
    folder, environment = site.folder, site.folder.parent / "environment"
    environment.mkdir()
    run(["tar", "xf", PACKED], environment)
    python = environment / "bin/python"
    # Named relative to the driver's folder, where no worker would look.
    shutil.copytree(
        next(environment.glob("lib/*/site-packages/kpe_spark/models/papers")), folder / "m"
    )
    kpe(folder, "idf", "archive", "--output=idf", python=python)
    options = ("archive", "--method=./m", "--idf=idf")
    kpe(folder, "nightly", *options, "--output=table", python=python)
    expected = site.rows()

    site.table = folder / "on-cluster"
    (script := folder / "probe.py").write_text(PROBE_THEN_JOB)
    command = cluster.submit(
        *(script, CHECKOUT / "jobs/nightly.py", *options, f"--output={site.table}"),
        spark_archives=f"{PACKED}#environment",
        spark_pyspark_python="./environment/bin/python",
        spark_pyspark_driver_python=python,
        spark_scheduler_minRegisteredResourcesRatio=1,
        spark_cores_max=2,
    )
    lines = run(command, folder).splitlines()
    probes = [json.loads(line[6:]) for line in lines if line.startswith("PROBE")]
    workers = {Path(it["python"]).relative_to(cluster.folder).parts[0] for it in probes}
    assert workers == {"a", "b"}
    for probe in probes:
        assert Path(probe["python"]).parts[-3:-1] == ("environment", "bin")
        assert all(Path(file).is_relative_to(cluster.folder) for file in probe["files"])
        assert probe["cuda"] is None
    assert (len(expected), site.rows()) == (60, expected)
    for unpacked in (environment, *cluster.folder.glob("[ab]/app-*")):
        shutil.rmtree(unpacked)


def test_spark_connect_runs_the_jobs_and_the_udfs(site, connect_url):
    folder, master = site.folder, f"--master={connect_url}"
    kpe(folder, "idf", "archive", "--output=idf", master)
    options = ("--method=tfidf", "--idf=idf", master)
    kpe(folder, "nightly", "archive", "--output=table", *options)
    (folder / "ids").write_text("post7\n")
    kpe(folder, "forget", "table", "--ids=ids", master)
    again = map(json.loads, kpe(folder, "extract", "table", *options).splitlines())
    assert {it["id"]: it["keyphrases"] for it in again} == {
        it["id"]: it["keyphrases"] for it in site.rows()
    }
    rows = json.loads(run([sys.executable, "-c", UDFS_AND_TABLE, connect_url, site.table], folder))
    assert len(rows) == 59
    assert all(stored and [stored] * 3 == others for stored, *others in rows)


def test_the_archive_the_idf_table_and_the_table_may_be_on_s3(site, bucket):
    folder, table = site.folder, "s3://posts/table"
    site.append("a.jsonl", b'{"id": "post7", "text": "cut\n')
    fs.copy_files(str(site.archive), "archive", destination_filesystem=bucket)
    kpe(folder, "idf", "archive", "--output=s3://posts/idf")
    options = ("--method=tfidf", "--idf=s3://posts/idf", "--max-broken=0.1")
    nightly = [sys.executable, "-m", "kpe_spark", "nightly", "s3a://posts/archive", *options]
    nightly += [f"--output={table}", "--step-mb=0.001"]
    with subprocess.Popen(nightly) as rival:
        run(nightly, folder)
    assert rival.returncode == 0
    site.append("a.jsonl", range(100, 105))
    fs.copy_files(str(site.archive), "archive", destination_filesystem=bucket)
    run([*nightly, "--master=local[2]"], folder)
    kpe(folder, "nightly", "archive", "--output=table", *options)
    (folder / "ids").write_text("post7\n")
    for it in (table, "table"):
        kpe(folder, "forget", it, "--ids=ids", "--purge")

    expected = [row | {"source": None} for row in site.rows()]
    site.table = table
    assert (len(expected), [row | {"source": None} for row in site.rows()]) == (64, expected)
    (kept,) = bucket.get_file_info(fs.FileSelector("table/_set-aside"))
    assert json.loads(bucket.open_input_file(kept.path).read())["detail"] == "purged"
    files = bucket.get_file_info(fs.FileSelector("table/_kpe/work", True, recursive=True))
    assert not [it.path for it in files if it.is_file]
    counting = [sys.executable, "-c", COUNT_TABLE, table]
    assert run(counting, folder).split() == ["64"]
