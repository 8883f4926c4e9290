"""spark-submit [SPARK OPTIONS] jobs/evaluate.py [the arguments of `kpe evaluate`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
