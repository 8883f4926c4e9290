"""`python -m kpe_spark` is `kpe`."""

from kpe_spark.cli import main

main()
