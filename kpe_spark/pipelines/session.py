"""Starting Spark quietly, with settings that suit batches of text, and reporting its failures."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from kpe_spark.errors import KpeError

SPARK_ERRORS = (PySparkException, Py4JError)

# Each gives way to a value that the user has set.
_SQL_DEFAULTS = {
    "spark.sql.caseSensitive": "true",  # JSON may have both `Lang` and `lang`
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.execution.arrow.maxBytesPerBatch": str(16 << 20),
    # Else a small table that is kept after a shuffle stays in 200 parts.
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
    "spark.sql.files.maxPartitionBytes": str(64 << 20),
    "spark.sql.parquet.columnarReaderBatchSize": "1024",  # rows may be whole papers
}


def spark_is_provided() -> bool:
    """Whether we run under spark-submit, or are pointed at a Spark Connect server."""
    return is_submitted() or "SPARK_REMOTE" in os.environ


@contextmanager
def spark_session(master: str | None) -> Iterator[SparkSession]:
    """A session for one job, stopped afterwards unless it was already running."""
    running = SparkSession.getActiveSession()
    spark = running or _start(master)
    # Several tasks a slot, so that the last round leaves few cores idle.
    defaults = _SQL_DEFAULTS | {"spark.sql.files.minPartitionNum": str(4 * task_slots(spark))}
    unset = [name for name in defaults if spark.conf.get(name, None) is None]
    for name in unset:
        spark.conf.set(name, defaults[name])
    try:
        yield spark
    finally:
        if not running:
            spark.stop()
        else:
            for name in unset:
                spark.conf.unset(name)


def task_slots(spark: SparkSession) -> int:
    """How many tasks can run at once."""
    if is_classic(spark):
        return spark.sparkContext.defaultParallelism
    return spark.range(100_000).select(F.spark_partition_id()).distinct().count()


def is_classic(spark: SparkSession) -> bool:
    """False for Spark Connect, which has no context and no JVM on our side."""
    return type(spark) is SparkSession


def explain(error: Exception) -> KpeError:
    """Spark's error without its stack traces."""
    text = str(error)
    if ours := re.search(r"kpe_spark\.errors\.\w+: (.+)", text):
        return KpeError(ours[1])
    causes = re.findall(r"^(?:Caused by: |: )?([\w.]+(?:Error|Exception)\b.*)", text, re.M)
    return KpeError(f"Spark failed: {causes[-1] if causes else text.strip().splitlines()[0]}")


def is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _start(master: str | None) -> SparkSession:
    builder = SparkSession.builder.appName("kpe")
    if (master or "").startswith("sc://"):
        return builder.remote(str(master)).getOrCreate()
    if "SPARK_REMOTE" in os.environ:
        return builder.getOrCreate()
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = builder.config("spark.ui.showConsoleProgress", "false")
    if is_submitted():
        if master:
            raise KpeError("under spark-submit, --master goes before the script's name.")
        return builder.config("spark.log.level", "ERROR").getOrCreate()

    _check_java()
    master = master or "local[*]"
    if master.startswith("local"):
        builder = builder.config(map=_local_settings())
    with tempfile.TemporaryFile() as log:
        try:
            with _stderr_to(log):
                return builder.master(master).getOrCreate()
        except SPARK_ERRORS as error:
            log.seek(0)
            said = re.findall(r".*(?:Error|Exception|rror:).*", log.read().decode(errors="replace"))
            raise KpeError(
                f"Spark did not start: {said[0].strip() if said else explain(error)}\n"
                "It needs Java 17 or later, and a master such as local[*] or spark://HOST:7077."
            ) from None


def _local_settings() -> dict[str, Any]:
    cores = os.cpu_count() or 1
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.driver.memory": os.environ.get("SPARK_DRIVER_MEMORY", f"{2048 + 256 * cores}m"),
        "spark.driver.defaultJavaOptions": "-XX:+UseParallelGC",
        "spark.sql.shuffle.partitions": 4 * cores,
    }


def _check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        where = f"JAVA_HOME ({home})" if home else "the PATH"
        raise KpeError(
            f"Spark needs Java 17 or later, and there is none on {where}.\n"
            "Install one, such as openjdk-17-jre-headless, or point JAVA_HOME at it."
        )


@contextmanager
def _stderr_to(log: IO[bytes]) -> Iterator[None]:
    """A JVM started meanwhile keeps `log` as its stderr for life, and so stays quiet."""
    sys.stderr.flush()
    saved = os.dup(2)
    os.dup2(log.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
