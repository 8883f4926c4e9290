"""Whatever is done to a file, the outcome is records or a counted reason."""

import gzip
from pathlib import Path

import pytest

from kpe_spark.errors import KpeError

NAMES = sorted(path.name for path in Path(__file__).with_name("samples").iterdir())


@pytest.mark.parametrize("name", NAMES)
def test_a_cut_or_garbled_file_gives_records_or_a_reason(read, samples, garbled, name):
    for index, content in enumerate(garbled(samples[name], 60)):
        try:
            outcome = read(name, gzip.compress(content)[:-9] if index % 6 == 0 else content)
        except KpeError as error:
            outcome = [str(error)] if "--column" in str(error) else []  # a header was garbled
        assert any(outcome), content
