"""spark-submit [SPARK OPTIONS] jobs/train.py [the arguments of `kpe train`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
