"""Print the seconds that Spark takes to pass rows through Python unchanged, once it has started."""

import sys
import time

from kpe_spark.pipelines.session import spark_session

source, cores, output = sys.argv[1:]
with spark_session(f"local[{cores}]") as spark:
    began = time.perf_counter()
    rows = spark.read.parquet(source)
    rows.mapInArrow(lambda batches: batches, rows.schema).write.parquet(output, mode="overwrite")
    print(time.perf_counter() - began)
