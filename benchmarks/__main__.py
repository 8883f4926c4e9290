"""Time every method and command through each interface, and print the tables of the manual.

    python benchmarks DATA                        the headlines, and a selection from the grid
    python benchmarks DATA --only job grid        some parts
    python benchmarks DATA --method crf posts     the selection's cases for some methods
    python benchmarks DATA --all --command idf    the whole grid's, for a command

Rows are added to the CSV file as they are measured, and the tables are made of all its rows. The
exit code is 1 if a case failed. A limit that is missed is no failure.
"""

import argparse
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import cases
import figures
import tables
from cases import Case
from commands import Inputs
from figures import Figure
from headlines import PARTS
from interfaces import Runner
from workloads import LENGTHS

GRID = "grid"
FILTERS = {
    "command": cases.COMMAND_NAMES,
    "method": cases.METHODS,
    "interface": cases.INTERFACES,
    "text": list(LENGTHS),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python benchmarks", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path)
    add("--only", nargs="*", choices=[*PARTS, GRID], help="with no part, just print the tables")
    add("--all", action="store_true", help="choose from the whole grid, which takes many hours")
    for name, choices in FILTERS.items():
        add(f"--{name}", nargs="+", choices=choices, metavar="NAME", help=", ".join(choices))
    add("--documents", nargs="+", type=int, metavar="N", help="the sizes to keep")
    add("--csv", type=Path, default=Path("out/benchmarks.csv"), help="default: %(default)s")
    add("--scratch", type=Path, help="keep the generated inputs and models here")
    add("--shrink", type=int, default=1, metavar="N", help="divide every size, for a trial run")
    add("--patience", type=int, metavar="S", help="fail a part or case after 300 s; --all: never")
    return parser.parse_args()


def chosen(arguments: argparse.Namespace) -> tuple[list[str], list[Case]]:
    """A filter is for the grid, so it leaves out the headlines unless `--only` names them."""
    filters = {name: it for name in [*FILTERS, "documents"] if (it := getattr(arguments, name))}
    parts = arguments.only
    if parts is None:
        parts = [GRID] if filters else [*PARTS, GRID]
    grid = cases.every_case() if arguments.all else cases.default_cases()
    kept = (it for it in grid if all(getattr(it, name) in filters[name] for name in filters))
    grid = dict.fromkeys(it.shrunk(arguments.shrink) for it in kept if GRID in parts)
    # The UDFs' Spark session starts last, so that no other case joins it or runs beside it.
    in_order = sorted(grid, key=lambda it: it.interface in (cases.ARROW, cases.PANDAS))
    return [name for name in PARTS if name in parts], in_order


def attempt(
    measure: Callable[[], Iterable[Figure]], label: Figure, patience: int
) -> Iterator[Figure]:
    """The figures under the label's part, and the label with the reason if measuring fails."""
    signal.alarm(patience)
    try:
        for figure in measure():
            yield figure.model_copy(update={"part": label.part})
    except Exception as error:
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        yield label.model_copy(update={"failure": reason})
    finally:
        signal.alarm(0)


def measured(arguments: argparse.Namespace, inputs: Inputs) -> Iterator[Figure]:
    parts, grid = chosen(arguments)
    patience = arguments.patience or (0 if arguments.all else 300)
    for name in parts:
        yield from attempt(partial(PARTS[name], inputs), Figure(part=name, work=name), patience)
    with Runner(inputs) as runner:
        for case in grid:
            measure = partial(map, runner.measure, [case])
            yield from attempt(measure, Figure(**case._asdict()), patience)


def _out_of_patience(*_: object) -> None:
    raise RuntimeError("it took longer than --patience allows")


def main() -> None:
    arguments, began = parse_arguments(), time.perf_counter()
    signal.signal(signal.SIGALRM, _out_of_patience)
    arguments.csv.parent.mkdir(parents=True, exist_ok=True)
    failures = 0
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (arguments.scratch or Path(temporary)).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        for it in measured(arguments, Inputs(arguments.data.resolve(), scratch, arguments.shrink)):
            figures.append(arguments.csv, it)
            failures += bool(it.failure)
            found = it.failure or "; ".join(check.found for check in figures.checks_of(it))
            progress = f"{time.perf_counter() - began:4.0f} s  {it.name}"
            print(f"{progress}: {found or f'{it.seconds:.3g} s'}", file=sys.stderr, flush=True)
    if not arguments.csv.exists():
        sys.exit("No case was chosen. To choose from the whole grid, add --all.")
    print(tables.markdown(figures.read(arguments.csv)))
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
