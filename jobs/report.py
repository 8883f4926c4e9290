"""spark-submit [SPARK OPTIONS] jobs/report.py [the arguments of `kpe report`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["report", *sys.argv[1:]])
