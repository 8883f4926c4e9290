"""spark-submit [SPARK OPTIONS] jobs/lexicon.py [the arguments of `kpe lexicon`]"""

import sys

from kpe_spark.cli import main

if __name__ == "__main__":
    main(["lexicon", *sys.argv[1:]])
