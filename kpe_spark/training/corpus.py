"""What a method learns from, and what it must have to be trained."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pyarrow as pa
from pydantic import Field

from kpe_spark.errors import KpeError
from kpe_spark.fields import field_names, to_passages
from kpe_spark.formats.locations import Locate, locate
from kpe_spark.idf.table import IdfTable
from kpe_spark.model import INFO_FILE, WEIGHTS_FILE, MisfitError
from kpe_spark.options import Options, Settings
from kpe_spark.text.analysis import Analyser, Analysis
from kpe_spark.text.spans import Spans

Arrays = dict[str, np.ndarray]


class Training(Settings):
    """The settings of every method's training. A model keeps them."""

    seed: int = Field(0, ge=0, lt=2**32)

    def fitted_to_files(self, locate: Locate) -> Self:
        """With any settings changed that must agree with a file that they name."""
        return self


class Labelled(NamedTuple):
    batch: Analysis
    gold: Spans


def labelled(table: pa.Table, options: Options) -> Iterator[Labelled]:
    """Every record, in order."""
    from kpe_spark.training.gold import find_keywords  # extraction never needs the stemmer

    analyser = Analyser()
    for records in table.to_batches():
        done = 0
        for passages in to_passages(records, field_names(options.fields)):
            batch, documents = analyser.analyse(passages), len(passages.offsets) - 1
            yield Labelled(batch, find_keywords(batch, records["keywords"].slice(done, documents)))
            done += documents


class Corpus:
    """Records with keywords. `idf` does not count the document that it is asked about."""

    def __init__(
        self, records: pa.Table, options: Options, idf: IdfTable, locate: Locate = locate
    ) -> None:
        self.records, self.options, self.idf = records, options, idf
        self.locate = locate  # finds the files that the settings name

    def __iter__(self) -> Iterator[Labelled]:
        fields, found = field_names(self.options.fields), 0
        for part in labelled(self.records, self.options):
            found += len(part.gold.starts)
            if len(part.batch.ids):
                yield part
        if not found:
            raise KpeError(
                f"no keyword stands in its record's text ({', '.join(fields)}), so there is "
                "nothing to learn from. Check --fields, and that keywords is a list of phrases."
            )


class Progress(Protocol):
    def step(self, name: str) -> None: ...

    def tasks(self, done: int, total: int) -> None: ...


class Trainable(Protocol):
    """The class of a method in `methods.TRAINED`. Its docstring's first line goes on the card."""

    Training: type[Training]

    def train(self, corpus: Corpus, settings: Any, progress: Progress) -> Arrays:
        """The arrays that the class will be given again, in a `Setup`."""


def stored(arrays: Arrays, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
    """One of a model's arrays, checked, since kernels check no bounds. None is any size."""
    array = arrays.get(name)
    if array is None:
        fault = f"it has no {name}"
    elif array.dtype != dtype or array.ndim != len(shape):
        fault = f"{name} is of the wrong kind"
    elif any(wanted not in (None, size) for wanted, size in zip(shape, array.shape, strict=True)):
        fault = f"{name} has the shape {array.shape}"
    else:
        return array
    raise MisfitError(f"the model's {WEIGHTS_FILE} does not fit its {INFO_FILE}: {fault}.")
