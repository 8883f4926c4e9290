"""spark-submit [SPARK OPTIONS] jobs/forget.py [the arguments of `kpe forget`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["forget", *sys.argv[1:]])
