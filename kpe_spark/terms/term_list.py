"""A list of terms with their synonyms, as the user wrote them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.errors import KpeError

FORMAT_VERSION = 1
LONGEST_WORDING = 1000  # characters
MOST_BYTES = 200 << 20


@dataclass(frozen=True, eq=False)
class TermList:
    """Wording `w` stands for the preferred term `wordings[terms[w]]`.

    The preferred terms come first, then the synonyms, each in the user's order.
    """

    wordings: pa.StringArray
    terms: np.ndarray

    @classmethod
    def of_rows(cls, name: str, cells: pa.StringArray, rows: np.ndarray) -> Self:
        """`rows` gives each cell's row, in order. A row's first filled cell is its term."""
        cells = pc.utf8_trim_whitespace(cells)
        lengths = pc.utf8_length(cells).fill_null(0).to_numpy()
        if lengths.max(initial=0) > LONGEST_WORDING:
            raise KpeError(
                f"{name} has an entry of {lengths.max():,} characters, and the limit is "
                f"{LONGEST_WORDING:,}. Give each term a line of its own."
            )
        cells, rows = cells.filter(lengths > 0), rows[lengths > 0]
        is_term = np.diff(rows, prepend=-1) > 0
        # A term may take several rows, one for each synonym.
        preferred = cells.filter(is_term).dictionary_encode()
        terms = preferred.indices.to_numpy()[is_term.cumsum() - 1]
        return cls(
            pa.concat_arrays([preferred.dictionary, cells.filter(~is_term)]),
            np.concatenate([np.arange(len(preferred.dictionary), dtype=np.int32), terms[~is_term]]),
        )

    @classmethod
    def of(cls, name: str, terms: Iterable[str] | Mapping[str, Iterable[str]]) -> Self:
        """From terms alone, or from each term's synonyms."""
        synonyms = terms if isinstance(terms, Mapping) else dict.fromkeys(terms, ())
        rows = pa.array([[term, *more] for term, more in synonyms.items()], pa.list_(pa.string()))
        return cls.of_rows(name, rows.flatten(), rows.value_parent_indices().to_numpy())

    @classmethod
    def open(cls, path: Path) -> Self:
        """Map the file that `save` wrote."""
        reader = pa.ipc.open_file(pa.memory_map(str(path)))
        if int(reader.schema.metadata[b"format_version"]) > FORMAT_VERSION:
            raise KpeError(f"the list {path} is from a later kpe-spark. Upgrade to use it.")
        wordings, terms = reader.get_batch(0).columns
        return cls(wordings, terms.to_numpy().copy())

    def save(self, path: Path) -> None:
        columns = {"wording": self.wordings, "term": self.terms}
        batch = pa.record_batch(columns, metadata={"format_version": str(FORMAT_VERSION)})
        with pa.ipc.new_file(str(path), batch.schema) as writer:
            writer.write_batch(batch)


class TermLists(NamedTuple):
    """An extractor's lists, under the names of their options."""

    stop_phrases: TermList | None = None
    vocabulary: TermList | None = None

    def given(self) -> dict[str, TermList]:
        return {name: terms for name, terms in self._asdict().items() if terms}
