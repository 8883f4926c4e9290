"""spark-submit [SPARK OPTIONS] jobs/experiment.py [the arguments of `kpe experiment`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["experiment", *sys.argv[1:]])
