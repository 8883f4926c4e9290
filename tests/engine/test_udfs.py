import pytest
from chispa import assert_df_equality
from pyspark.sql import functions as F

import kpe_spark
from kpe_spark.udfs import keyphrases_arrow_udf, keyphrases_udf, register

FIELDS = ["text", "title", "abstract", "references"]


@pytest.fixture(scope="module")
def frame(spark, documents):
    records = [it if isinstance(it, dict) else {"text": it} for it in documents]
    rows = [(i, *map(record.get, FIELDS)) for i, record in enumerate(records)]
    schema = "id int, text string, title string, abstract string, references array<string>"
    return spark.createDataFrame(rows, schema).repartition(3).cache()


def collected(frame, column):
    rows = sorted(frame.select("id", column).collect())
    return [[tuple(keyphrase) for keyphrase in row[1]] for row in rows]


@pytest.mark.parametrize("udf", [keyphrases_udf, keyphrases_arrow_udf])
def test_udfs_give_what_python_gives(frame, documents, udf):
    extractor = kpe_spark.load()
    assert collected(frame, udf(top=4)(F.struct(*FIELDS))) == extractor.extract(documents, 4)
    texts = [row.text for row in frame.orderBy("id").collect()]
    assert collected(frame, udf()("text")) == extractor.extract(texts)


def test_sql_gives_what_the_udf_gives(spark, frame):
    register(spark, "ranked", "textrank", top=3)
    by_sql = spark.sql("SELECT id, ranked(struct(title, abstract)) AS found FROM {it}", it=frame)
    column = keyphrases_udf("textrank", top=3)(F.struct("title", "abstract")).alias("found")
    assert_df_equality(by_sql, frame.select("id", column), ignore_row_order=True)


def test_a_table_rewritten_at_one_path_reaches_the_workers(frame, documents, idf_table):
    results = []
    for common in ("river valley", "flood warning", "river valley"):
        table = idf_table({common: 90}, documents=100)
        results.append(collected(frame, keyphrases_arrow_udf("tfidf", idf=table)("text"))[0])
        assert results[-1] == kpe_spark.load("tfidf", idf=table).extract(documents[:1])[0]
    assert results[0] != results[1]
