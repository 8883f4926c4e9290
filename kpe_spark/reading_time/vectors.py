"""Word vectors as text: GloVe's lines, which word2vec and fastText head with two counts."""

import re
from collections.abc import Container, Iterator
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kpe_spark.errors import KpeError
from kpe_spark.formats.batch import SetAside
from kpe_spark.formats.lines import Lines, read_lines
from kpe_spark.formats.listing import InputFile, list_files
from kpe_spark.formats.locations import Locate
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.source import Source, Span
from kpe_spark.formats.tables import unreadable
from kpe_spark.reading_time.words import lowered

# Of the lines that share a word, the one of lowest `rank` counts. A vector of zeros is null.
VECTORS = pa.schema({"word": pa.string(), "rank": pa.int64(), "vector": pa.binary()})

_NUMBER = re.compile(rb"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_CAPITALISED = 1 << 62


class VectorFile(NamedTuple):
    file: InputFile
    dimensions: int
    declared_words: int | None

    @classmethod
    def named(cls, name: str, locate: Locate) -> Self:
        files = [file for file in list_files([name], locate) if not file.stray]
        if len(files) != 1:
            raise KpeError(f"--vectors takes one file, and {name} holds {len(files)}.")
        return cls.inspect(files[0])

    @classmethod
    def inspect(cls, file: InputFile) -> Self:
        """Judge the file by its first lines."""
        with file.location.open() as stored:
            head = Source(str(file.location), stored, ReadOptions()).head
        lines = head.removeprefix(b"\xef\xbb\xbf").lstrip().split(b"\n", 2)
        first, second = (line.split() for line in [*lines, b""][:2])
        has_counts = len(first) == 2 and all(map(bytes.isdigit, first))
        numbers = (second if has_counts else first)[1:]
        if len(numbers) < 2 or not all(map(_NUMBER.fullmatch, numbers)):
            raise KpeError(
                f"{file.location} is not a text file of word vectors: each line needs a word and "
                "its numbers.\nGive a .txt or .vec file, not a .bin or a .zip."
            )
        return (
            cls(file, int(first[1]), int(first[0])) if has_counts else cls(file, len(numbers), None)
        )

    def read(
        self,
        span: Span = Span(),  # noqa: B008
        wanted: Container[str] | None = None,
    ) -> Iterator[pa.RecordBatch]:
        """A row for each line that starts in `span`. Only `wanted` words' vectors are parsed."""
        with self.file.location.open() as stored:
            source = Source(str(self.file.location), stored, ReadOptions(), span)
            for block in read_lines(source, "utf-8"):
                if isinstance(block, SetAside):
                    raise unreadable(block)
                yield self._parse(block, wanted)

    def joined(self, table: pa.Table) -> pa.Table:
        """The rows whose `word` has a vector, with that as one more column."""
        lines, found = 0, []
        for batch in self.read(wanted=set(table["word"].to_pylist())):
            lines += len(batch)
            found.append(batch.drop_null())
        self.check_count(lines)
        vectors = pa.Table.from_batches(found, VECTORS)
        best = vectors.group_by("word").aggregate([("rank", "min")])["rank_min"]
        if len(best) < len(vectors):
            vectors = vectors.filter(pc.is_in(vectors["rank"], best.combine_chunks()))
        rows = pc.index_in(vectors["word"], table["word"].combine_chunks())
        return table.take(rows).append_column("vector", vectors["vector"])

    def check_count(self, words: int) -> None:
        if self.declared_words is not None and words < self.declared_words:
            raise KpeError(
                f"{self.file.location} is cut short: it has {words:,} of the "
                f"{self.declared_words:,} vectors that its first line declares."
            )

    def _parse(self, block: Lines, wanted: Container[str] | None) -> pa.RecordBatch:
        written, numbers, positions = [], [], []
        for index, line in enumerate(block.lines):
            line = line.rstrip().replace(b"\t", b" ")
            surplus = line.count(b" ") - self.dimensions
            if not line or (surplus and self._is_header(line)):
                continue
            # Some of GloVe's words hold spaces.
            *word, rest = line.split(b" ", max(surplus, 0) + 1)
            if surplus < 0 or (surplus and _NUMBER.fullmatch(word[-1])):
                place = block.place(index)
                where = f"line {place.line}" if place.line else f"byte {place.position}"
                raise KpeError(
                    f"{self.file.location}, {where}: the file is cut short or damaged. The line "
                    f"needs {self.dimensions} numbers, and has {self.dimensions + surplus}."
                )
            written.append(b" ".join(word).decode(errors="replace"))
            numbers.append(rest)
            positions.append(block.positions[index])
        spellings = pa.array(written, pa.string())
        words = lowered(spellings)
        is_capitalised = pc.not_equal(words, spellings).to_numpy(zero_copy_only=False)
        ranks = np.array(positions, np.int64) + _CAPITALISED * is_capitalised
        chosen = np.array([wanted is None or word in wanted for word in words.to_pylist()], bool)
        matrix = np.zeros((len(words), self.dimensions), np.float32)
        matrix[chosen] = self._matrix(list(compress(numbers, chosen)))
        cells = pa.FixedSizeBinaryArray.from_buffers(
            pa.binary(4 * self.dimensions), len(words), [None, pa.py_buffer(matrix)]
        )
        vectors = pc.if_else(matrix.any(axis=1), cells.cast(pa.binary()), None)
        return pa.record_batch([words, ranks, vectors], schema=VECTORS)

    def _is_header(self, line: bytes) -> bool:
        return line.split() == [str(it).encode() for it in (self.declared_words, self.dimensions)]

    def _matrix(self, lines: list[bytes]) -> np.ndarray:
        cells = pc.split_pattern(pa.array(lines, pa.binary()), " ").flatten()
        try:
            values = cells.cast(pa.float32()).to_numpy()
        except pa.ArrowInvalid as error:
            raise KpeError(f"{self.file.location} is damaged. {error}.") from None
        if not np.isfinite(values).all():
            raise KpeError(f"{self.file.location} is damaged: a vector holds NaN or infinity.")
        return values.reshape(-1, self.dimensions)


def as_matrix(vectors: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.frombuffer(b"".join(vectors.to_pylist()), np.float32).reshape(len(vectors), -1)
