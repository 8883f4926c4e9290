"""spark-submit [SPARK OPTIONS] jobs/dataset.py [the arguments of `kpe dataset`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["dataset", *sys.argv[1:]])
