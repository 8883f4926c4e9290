"""The grid of cases, and the part of it that runs by default."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from workloads import ABSTRACTS, FULL_TEXTS, LENGTHS, POSTS

from kpe_spark.cli import COMMANDS
from kpe_spark.methods import PRETRAINED, TRAINED, UNTRAINED

READY = [*UNTRAINED, *PRETRAINED, "auto"]
METHODS = [*READY, *TRAINED]
PAPER_METHODS = ["papers", "naive-bayes", "crf", "bilstm-crf"]
COMMAND_NAMES = [command.__name__ for command in COMMANDS]
PYTHON, CLI, SUBMIT, ARROW, PANDAS = "python", "cli", "spark-submit", "arrow-udf", "pandas-udf"
INTERFACES = [PYTHON, CLI, SUBMIT, ARROW, PANDAS]
SIZES = [1, 1_000, 10_000, 100_000, 1_000_000, 10_000_000]

# In posts. These hold their input in one process, or take hours.
_MOST = {"train": 250_000, "experiment": 250_000, "lexicon": 1_000_000}
_MOST_IN_PYTHON, _MOST_FOR_TAGGERS, _MOST_OF_ALL = 1_000_000, 1_000_000, 25_000_000


class Case(NamedTuple):
    """Each of its `documents` is made of `length` texts."""

    command: str
    method: str
    interface: str
    text: str
    documents: int
    length: int = 1

    def shrunk(self, times: int) -> "Case":
        return self._replace(
            documents=shrunk(self.documents, times), length=max(1, self.length // times)
        )


def shrunk(size: int, times: int) -> int:
    return max(min(size, 10), size // times)


def every_case() -> Iterator[Case]:
    methods = {"extract": METHODS, "nightly": READY, "train": TRAINED, "experiment": TRAINED}
    for command in COMMAND_NAMES:
        interfaces = INTERFACES if command == "extract" else [PYTHON, CLI, SUBMIT]
        for method, interface, text in product(methods.get(command, [""]), interfaces, LENGTHS):
            most = min(
                _MOST.get(command, _MOST_OF_ALL),
                _MOST_IN_PYTHON if interface == PYTHON else _MOST_OF_ALL,
                _MOST_FOR_TAGGERS if method in TRAINED else _MOST_OF_ALL,
            )
            sizes = [size for size in SIZES if size * LENGTHS[text] <= most]
            if command == "dataset":  # it refuses an input in which no hashtag is a keyphrase
                sizes = sizes[1:] if text == POSTS else []
            yield from (Case(command, method, interface, text, size) for size in sizes)
            if command == "extract":
                yield from (Case(command, method, interface, text, 1, it) for it in (10, 100))


def default_cases() -> Iterator[Case]:
    """Every method, command, interface and kind of text. The headlines add more of the millions."""

    def sized(command: str, method: str, interface: str, text: str, *sizes: int) -> list[Case]:
        return [Case(command, method, interface, text, size) for size in sizes]

    for method in READY:
        yield from sized("extract", method, PYTHON, POSTS, 1, 1_000, 10_000)
        yield from sized("extract", method, PYTHON, ABSTRACTS, 1, 100, 1_000)
        yield from sized("extract", method, PYTHON, FULL_TEXTS, 1, 10, 100)
        yield from (Case("extract", method, PYTHON, ABSTRACTS, 1, it) for it in (100, 1_000))
    for method in TRAINED:
        sizes = (1, 10, 100) if method in PAPER_METHODS else (1, 100, 1_000)
        lengths = (10, 100) if method in PAPER_METHODS else (100, 1_000)
        yield from sized("extract", method, PYTHON, usual_text(method), *sizes)
        yield from (Case("extract", method, PYTHON, usual_text(method), 1, it) for it in lengths)

    for command in ("idf", "forget", "report", "dataset", "frequencies", "expand"):
        yield from sized(command, "", PYTHON, POSTS, 10_000, 100_000)
    yield from sized("nightly", "textrank", PYTHON, POSTS, 10_000, 100_000)
    yield from sized("lexicon", "", PYTHON, POSTS, 1_000, 10_000)
    yield from sized("evaluate", "", PYTHON, ABSTRACTS, 100, 1_000)
    yield from sized("train", "bilstm", PYTHON, POSTS, 100, 1_000)
    yield from sized("experiment", "naive-bayes", PYTHON, ABSTRACTS, 100, 1_000)

    yield from sized("extract", "auto", CLI, POSTS, 1, 1_000)
    yield from sized("extract", "auto", CLI, ABSTRACTS, 1, 1_000)
    yield from sized("extract", "auto", SUBMIT, ABSTRACTS, 1_000)
    yield from sized("assemble", "", SUBMIT, ABSTRACTS, 10_000)

    yield from sized("extract", "textrank", ARROW, POSTS, 1, 1_000, 100_000, 1_000_000)
    yield from sized("extract", "textrank", PANDAS, POSTS, 1, 1_000, 10_000, 100_000)
    yield from sized("extract", "auto", ARROW, ABSTRACTS, 1_000, 10_000)
    yield from sized("extract", "papers", PANDAS, FULL_TEXTS, 100, 1_000)
    yield from sized("extract", "ha-f-bilstm", PANDAS, POSTS, 1_000)


def usual_text(method: str) -> str:
    return ABSTRACTS if method in PAPER_METHODS else POSTS
