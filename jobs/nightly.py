"""spark-submit [SPARK OPTIONS] jobs/nightly.py [the arguments of `kpe nightly`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["nightly", *sys.argv[1:]])
