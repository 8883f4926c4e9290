"""`kpe assemble` beside the plainest Spark SQL join that gives the same lists.

    python benchmarks/assemble.py [--papers 1000000] [--citations 20] [--hub]

Each paper cites others by DOI, older ones more often. With `--hub`, all cite the first one.
"""

import argparse
import tempfile

from pyspark.sql import SparkSession
from watching import Usage, watched

from kpe_spark.pipelines import assemble
from kpe_spark.pipelines.session import spark_session

# Squaring a uniform draw gives the oldest papers thousands of citations, and the newest about ten.
GRAPH = """
SELECT concat('10.5555/paper.', id) AS id,
       concat('A study of ', substr(md5(string(id)), 1, 12), ' and its effect on ',
              substr(md5(string(-id)), 1, 12), ' in sample ', id) AS title,
       array_distinct(transform(sequence(1, {citations}), i -> concat('10.5555/paper.',
           IF({hub} AND i = 1, 0, bigint({papers} * pow(pmod(xxhash64(id, i), 1e9) / 1e9, 2)))
       ))) AS reference_ids
FROM range(0, {papers}, 1, 8)
"""

PLAIN_JOIN = """
WITH edges AS (SELECT id, title, posexplode(reference_ids) AS (place, cited) FROM papers),
outgoing AS (
    SELECT edges.id, sort_array(collect_list(struct(place, papers.title))).title AS titles
    FROM edges JOIN papers ON cited = papers.id GROUP BY edges.id
),
incoming AS (
    SELECT cited AS id, sort_array(collect_list(title)) AS titles FROM edges GROUP BY cited
)
SELECT papers.*, coalesce(outgoing.titles, array()) AS `references`,
       coalesce(incoming.titles, array()) AS cited_by
FROM papers LEFT JOIN outgoing USING (id) LEFT JOIN incoming USING (id)
"""

# Lists past the limit are sampled by design, so those alone are left out of the comparison.
FINGERPRINT = """
SELECT count(*) AS papers, sum(size(`references`)) AS citations,
       bit_xor(xxhash64(id, `references`, IF(size(cited_by) < {limit}, cited_by, NULL))) AS lists
FROM parquet.`{path}`
"""


def compare(
    spark: SparkSession, folder: str, papers: int, citations: int, hub: bool
) -> tuple[int, Usage, Usage]:
    """The number of citations, and what the plain join and the job use."""
    graph, plain, ours = (f"{folder}/{name}-{papers}" for name in ("graph", "plain", "ours"))
    spark.sql(GRAPH.format(papers=papers, citations=citations, hub=hub)).write.parquet(graph)
    spark.read.parquet(graph).createOrReplaceTempView("papers")
    settings = assemble.AssembleSettings.parse({"inputs": graph, "output": ours})
    plain_usage = watched(lambda: spark.sql(PLAIN_JOIN).write.parquet(plain))
    our_usage = watched(lambda: assemble.run(settings))
    expected, got = (
        spark.sql(FINGERPRINT.format(path=path, limit=assemble.MAX_CITED_BY)).collect()[0]
        for path in (plain, ours)
    )
    if expected != got:
        raise SystemExit(f"the lists differ: the plain join gave {expected}, and the job {got}")
    return got.citations, plain_usage, our_usage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=1_000_000)
    parser.add_argument("--citations", type=int, default=20, help="by each paper")
    parser.add_argument("--hub", action="store_true")
    parser.add_argument("--master", default="local[2]")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, spark_session(options.master) as spark:
        shape = options.citations, options.hub
        compare(spark, folder, options.papers // 100, *shape)  # warms the JVM for both
        citations, plain, ours = compare(spark, folder, options.papers, *shape)
    print(f"{options.papers:,} papers, {citations:,} citations, the same lists from both")
    print(f"{'seconds':16}{'wall':>8}{'processor':>11}")
    for name, used in {"plain Spark SQL": plain, "kpe assemble": ours}.items():
        print(f"{name:16}{used.seconds:8.1f}{used.processor_seconds:11.1f}")
    wall, processor = ours.seconds / plain.seconds, ours.processor_seconds / plain.processor_seconds
    print(f"{'ratio':16}{wall:8.2f}{processor:11.2f}")


if __name__ == "__main__":
    main()
