"""spark-submit [SPARK OPTIONS] jobs/frequencies.py [the arguments of `kpe frequencies`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["frequencies", *sys.argv[1:]])
