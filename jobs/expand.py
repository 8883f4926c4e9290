"""spark-submit [SPARK OPTIONS] jobs/expand.py [the arguments of `kpe expand`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["expand", *sys.argv[1:]])
