import random
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from kpe_spark.formats.batch import Event, SetAside
from kpe_spark.formats.listing import list_files
from kpe_spark.formats.options import ReadOptions
from kpe_spark.formats.reading import read_file
from kpe_spark.formats.source import Span
from kpe_spark.formats.types import conform, schema_of, unify


class Outcome(NamedTuple):
    records: list[dict[str, Any]]
    set_aside: list[SetAside]
    events: list[Event]

    def column(self, name: str) -> list[Any]:
        return [record[name] for record in self.records]

    @property
    def reasons(self) -> list[str]:
        return [fault.reason for fault in self.set_aside]


@pytest.fixture(scope="session")
def read(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Outcome]:
    """Reads a file with this name and content, or a folder of them, into one schema."""

    def read(name: str | dict, content: str | bytes = b"", spans=(Span(),), **options) -> Outcome:  # noqa: B008
        folder = tmp_path_factory.mktemp("input")
        for relative, data in (name if isinstance(name, dict) else {name: content}).items():
            path = Path(folder, relative)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data.encode() if isinstance(data, str) else data)
        files = list_files([str(folder if isinstance(name, dict) else folder / name)])
        parsed = ReadOptions.parse(options)
        batches = [it for file in files for span in spans for it in read_file(file, parsed, span)]
        filled = [batch.records for batch in batches if len(batch.records)]
        schema = unify(map(schema_of, filled))
        return Outcome(
            [record for records in filled for record in conform(records, schema).to_pylist()],
            [fault for batch in batches for fault in batch.set_aside],
            [event for batch in batches for event in batch.events],
        )

    return read


@pytest.fixture(scope="session")
def samples() -> dict[str, bytes]:
    """A small file of each format, by its name."""
    return {path.name: path.read_bytes() for path in Path(__file__).with_name("samples").iterdir()}


@pytest.fixture(scope="session")
def read_sample(read, samples) -> Callable[..., Outcome]:
    """Reads a sample under a name that does not give its format away."""

    def read_sample(name: str, **options) -> Outcome:
        outcome = read("file", samples[name], **options)
        assert not outcome.set_aside
        return outcome

    return read_sample


@pytest.fixture(scope="session")
def garbled() -> Callable[[bytes, int], list[bytes]]:
    """Seeded copies of a file, each cut short, or with a stretch lost, changed or repeated."""

    def garble(content: bytes, chance: random.Random) -> bytes:
        start = chance.randrange(8, len(content))
        end = start + chance.choice([0, 1, 1, 5, 40, len(content)])
        elsewhere = chance.randrange(len(content))
        noise = [b"", chance.randbytes(3), content[elsewhere : elsewhere + 30]]
        noise.append(bytes([chance.choice(b'"{}[]<>,:&\\\n9')]))
        return content[:start] + chance.choice(noise) + content[end:]

    return lambda content, count: [garble(content, random.Random(seed)) for seed in range(count)]
