"""Plain text: one document a line."""

from collections.abc import Iterator

import pyarrow as pa

from kpe_spark.formats.batch import Batch
from kpe_spark.formats.lines import parse_lines, read_lines, wrong_encoding
from kpe_spark.formats.source import Source

_OTHER_FORMATS = (".json", ".js", ".xml", ".nxml", ".html", ".htm", ".pdf", ".bib", ".ris")
_MOST_NOISE = 0.01


def recognises(source: Source) -> bool:
    """Any text that the user names, but in a folder only what is called text."""
    if source.suffix not in (".txt", ".text", "") and (
        not source.named or source.suffix in _OTHER_FORMATS
    ):
        return False
    text = source.head_text
    return text.count("\0") + text.count("\ufffd") <= max(1, _MOST_NOISE * len(text))


def read(source: Source) -> Iterator[Batch]:
    for block in read_lines(source, source.encoding):
        texts, places = parse_lines(source.name, block, _decode_all, _decode_one)
        yield places._replace(records=pa.record_batch({"text": pa.array(texts, pa.string())}))


def _decode_all(lines: list[bytes]) -> list[str] | None:
    try:
        texts = [line.rstrip(b"\r\n").decode() for line in lines]
    except UnicodeDecodeError:
        return None
    return texts if all(map(bytes.strip, lines)) else None


def _decode_one(line: bytes) -> str:
    try:
        return line.rstrip(b"\r\n").decode()
    except UnicodeDecodeError as error:
        raise wrong_encoding(error) from None
