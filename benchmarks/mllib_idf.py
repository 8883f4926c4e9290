"""Print the seconds that MLlib takes to count words' documents, once Spark has started."""

import sys
import time

from pyspark.ml import Pipeline
from pyspark.ml.feature import IDF, CountVectorizer, Tokenizer
from pyspark.sql import SparkSession

source, cores = sys.argv[1], int(sys.argv[2])
settings = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "6g",
    "spark.ui.enabled": "false",
}
spark = SparkSession.builder.master(f"local[{cores}]").config(map=settings).getOrCreate()
began = time.perf_counter()
stages = [
    Tokenizer(inputCol="text", outputCol="words"),
    CountVectorizer(inputCol="words", outputCol="counts"),
    IDF(inputCol="counts", outputCol="weights"),
]
Pipeline(stages=stages).fit(spark.read.parquet(source))
print(time.perf_counter() - began)
spark.stop()
