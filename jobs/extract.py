"""spark-submit [SPARK OPTIONS] jobs/extract.py [the arguments of `kpe extract`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["extract", *sys.argv[1:]])
