import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from chispa import assert_df_equality
from pyspark.sql import functions as F

from kpe_spark.pipelines import read_documents, tasks


def test_mixed_files_give_one_frame(spark, tmp_path):
    (tmp_path / "_a.jsonl").write_text('{"id":1,"text":"one","likes":2}\n{"id"\n')
    (tmp_path / "b.csv").write_text("ID;Body;user\n002;two;Noor\n")
    pq.write_table(pa.table({"id": [3], "text": ["three"], "likes": [0.5]}), tmp_path / "c.parquet")
    with pytest.warns(UserWarning, match="_a.jsonl, line 2: broken JSON"):
        documents = read_documents(spark, tmp_path)
    expected = spark.createDataFrame(
        [("1", "one", 2.0, None), ("002", "two", None, "Noor"), ("3", "three", 0.5, None)],
        "id string, text string, likes double, user string",
    )
    assert_df_equality(documents, expected)


def test_spark_reads_plain_parquet_itself(spark, tmp_path):
    pq.write_table(pa.table({"id": [1, 2], "text": ["a", "b"]}), tmp_path / "a.parquet", 1)
    (tmp_path / "b.parquet").symlink_to("nowhere")
    with pytest.warns(UserWarning, match="files skipped: 1. .*b.parquet"):
        documents = read_documents(spark, tmp_path)
    assert documents.inputFiles() == [(tmp_path / "a.parquet").as_uri()]
    expected = spark.createDataFrame([("1", "a"), ("2", "b")], "id string, text string")
    assert_df_equality(documents, expected, ignore_row_order=True)


@pytest.mark.parametrize(("name", "store"), [("a.txt", bytes), ("a.txt.gz", gzip.compress)])
def test_one_large_file_is_shared_among_tasks_in_order(spark, tmp_path, monkeypatch, name, store):
    monkeypatch.setattr(tasks, "MIN_TASK_BYTES", 1000)
    texts = [f"post number {number} on the tide tables" for number in range(50_000)]
    (tmp_path / name).write_bytes(store("\n".join(texts).encode()))
    rows = read_documents(spark, tmp_path / name).select("text", F.spark_partition_id()).collect()
    assert [text for text, _ in rows] == texts
    assert {task for _, task in rows} == {0, 1}
