"""Running what an experiment still lacks, and writing its tables."""

from pathlib import Path
from typing import NamedTuple

from kpe_spark.experiments.data import DataFolder
from kpe_spark.experiments.plan import Plan, Run, chosen
from kpe_spark.experiments.runs import Runs
from kpe_spark.experiments.tables import KINDS, Findings
from kpe_spark.experiments.writing import write_table
from kpe_spark.training.corpus import Progress


class Report(NamedTuple):
    """Of the grid's runs, `ran` were made now, `reused` were found done, and `waiting` are not."""

    ran: int
    reused: int
    waiting: int
    left_out: list[str]
    files: list[Path]


def run_experiment(plan: Plan, only: list[str], progress: Progress) -> Report:
    """`only` narrows what is run, and the data sets. The tables show all that is finished."""
    choices = chosen(plan.axes, only)
    if "dataset" in choices:
        plan = plan.model_copy(update={"grid": plan.grid | {"dataset": tuple(choices["dataset"])}})
    grid, data, named = list(plan.runs()), DataFolder(plan.data, progress), _Named(progress)
    runs = Runs(plan.output / "runs", data, named)
    wanted = [it for it in grid if all(str(it.point[axis]) in choices[axis] for axis in choices)]
    waiting, ran = _by_model([run for run in wanted if not runs.finished(run)]), 0
    plan.output.mkdir(parents=True, exist_ok=True)
    for number, run in enumerate(waiting, 1):
        if not runs.finished(run):  # two points of a grid may have the same settings
            named.name = (
                f"Run {number} of {len(waiting)} ({', '.join(map(str, run.point.values()))})"
            )
            runs.carry_out(run)
            ran += 1

    progress.step("Writing the tables")
    finished = [(run, outcome) for run in grid if (outcome := runs.finished(run))]
    files = []
    for name, spec in plan.tables.items():
        shown = [
            (run, outcome)
            for run, outcome in finished
            if all(run.point[axis] in labels for axis, labels in spec.where.items())
        ]
        table = KINDS[spec.kind](Findings(plan, data, shown), spec)
        files += write_table(table, spec.title, plan.output / name)
    return Report(ran, len(finished) - ran, len(grid) - len(finished), data.notes, files)


def _by_model(runs: list[Run]) -> list[Run]:
    """Runs that differ only in their test split follow one another, and so train once."""
    models = [run.model for run in runs]
    return sorted(runs, key=lambda run: models.index(run.model))


class _Named:
    """Puts the run's name before each of its steps."""

    def __init__(self, progress: Progress) -> None:
        self.name, self._progress = "", progress

    def step(self, name: str) -> None:
        self._progress.step(f"{self.name}: {name}")

    def tasks(self, done: int, total: int) -> None:
        self._progress.tasks(done, total)
