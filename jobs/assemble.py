"""spark-submit [SPARK OPTIONS] jobs/assemble.py [the arguments of `kpe assemble`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["assemble", *sys.argv[1:]])
