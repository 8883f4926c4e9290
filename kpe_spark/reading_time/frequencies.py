"""How often each word occurs in 100 million: from the BNC list, a user's table, or wordfreq."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kpe_spark.errors import KpeError
from kpe_spark.formats.batch import SetAside
from kpe_spark.formats.lines import read_lines
from kpe_spark.formats.listing import InputFile
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.source import Source
from kpe_spark.formats.tables import TableKind, read_tables, unreadable
from kpe_spark.reading_time.words import WORD_HEADINGS, lowered

LISTED = pa.schema({"bnc_count": pa.int64(), "l_bnc": pa.float64()})

_TABLE = TableKind(
    "frequency table",
    "--frequencies-column",
    {"word": WORD_HEADINGS, "count": ("count", "bnc_count", "frequency", "freq", "freqcount")},
    required=("word", "count"),
)
_BNC_LINE = re.compile(r"\s*(\d{1,15})[ \t]+(\S+)[ \t]+\S+[ \t]+\d+\s*", re.ASCII)
_CONTRACTION = r"^(.+?)(n't|'s|'re|'ve|'ll|'d|'m)$"


class FrequencyList(NamedTuple):
    words: pa.Array
    counts: pa.Array

    @classmethod
    def read(cls, files: Sequence[InputFile], chosen: Mapping[str, str] = {}) -> Self:
        """Rows that share a word, as the BNC's parts of speech do, are added up."""
        parts = [part for file in files if not file.stray for part in _read(file, chosen)]
        words = pa.chunked_array([words for words, _ in parts], pa.string()).combine_chunks()
        counts = pa.chunked_array([counts for _, counts in parts], pa.float64())
        table = pa.table({"word": lowered(words), "count": counts})
        table = table.filter((pc.field("count") > 0) & (pc.field("word") != ""))
        if not len(table):
            raise KpeError(f"{files[0].location} is not a frequency list: no word has a count.")
        table = table.group_by("word", use_threads=False).aggregate([("count", "sum")])
        return cls(table["word"].combine_chunks(), table["count_sum"].combine_chunks())

    @classmethod
    def from_wordfreq(cls) -> Self:
        import wordfreq

        shares = wordfreq.get_frequency_dict("en")
        # wordfreq keeps "don't" whole, where our tokeniser and the BNC have "n't".
        clitics: dict[str, float] = defaultdict(float)
        for word, share in shares.items():
            if "'" in word and (match := re.match(_CONTRACTION, word)):
                clitics[match[2]] += share
        shares = shares | clitics
        counts = np.fromiter(shares.values(), float) * 1e8
        return cls(pa.array(list(shares)), pa.array(counts.round()))

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(*(column.combine_chunks() for column in pq.ParquetFile(path).read().columns))

    def save(self, path: Path) -> None:
        pq.write_table(pa.table(self._asdict()), path)

    def look_up(self, words: pa.Array) -> pa.RecordBatch:
        """Null for a word that is not listed. A contraction takes its rarer half's count."""
        halves = [pc.replace_substring_regex(words, _CONTRACTION, it) for it in (r"\1", r"\2")]
        found = self.counts.take(pc.index_in(pa.concat_arrays([words, *halves]), self.words))
        whole, *parts = (found.slice(index * len(words), len(words)) for index in range(3))
        # The BNC splits contractions, so its count of a whole "don't" is only of strays.
        counts = pc.coalesce(pc.min_element_wise(*parts, skip_nulls=False), whole)
        l_bnc = pc.log10(pc.multiply(counts, 10))  # the count in a billion words
        return pa.record_batch([counts.cast(pa.int64(), safe=False), l_bnc], schema=LISTED)


def _read(file: InputFile, chosen: Mapping[str, str]) -> Iterator[tuple[pa.Array, np.ndarray]]:
    with file.location.open() as stored:
        source = Source(str(file.location), stored, ReadOptions())
        if _BNC_LINE.fullmatch(source.opening.lstrip().partition("\n")[0]):
            yield _read_bnc(source)
            return
    for table in read_tables(file, _TABLE, chosen):
        yield table.text("word"), table.numbers("count", whole=True)


def _read_bnc(source: Source) -> tuple[pa.Array, np.ndarray]:
    """Kilgarriff's lists: a count, a word, a part of speech and a number of files, on each line."""
    words, counts = [], []
    for block in read_lines(source, source.encoding):
        if isinstance(block, SetAside):
            raise unreadable(block)
        for index, line in enumerate(block.lines):
            if match := _BNC_LINE.fullmatch(line.decode(errors="replace")):
                counts.append(int(match[1]))
                words.append(html.unescape(match[2]) if ";" in match[2] else match[2])
            elif line.strip():
                raise KpeError(
                    f"{source.name}, line {block.place(index).line}: the list is cut short or "
                    "damaged. Each line needs a count, a word, a part of speech and a number."
                )
    return pa.array(words), np.array(counts, float)
