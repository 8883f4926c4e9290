"""spark-submit [SPARK OPTIONS] jobs/idf.py [the arguments of `kpe idf`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["idf", *sys.argv[1:]])
