"""An experiment's settings file, and the runs that it asks for."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, ConfigDict, Field, PositiveInt

from kpe_spark.errors import KpeError
from kpe_spark.evaluation.metrics import Average, Cut, Scope
from kpe_spark.extractor import load
from kpe_spark.fields import field_names
from kpe_spark.formats.options import Pairs
from kpe_spark.methods import TRAINED
from kpe_spark.options import Location, Options, Settings
from kpe_spark.pipelines.settings import read_toml
from kpe_spark.reading_time.regularising import Combination, Regularisation
from kpe_spark.training.corpus import Training
from kpe_spark.training.trainer import split_settings, trainable

Label = str | int | float | bool
Labels = Annotated[
    tuple[Label, ...],
    BeforeValidator(lambda it: it if isinstance(it, list | tuple) else [it]),
    Field(min_length=1),
]
# A baseline that has no use for one of these is the same run for all its values.
_FOR_SOME_METHODS = ("seed", "lexicon", "expand")


class DataSet(Settings):
    """Paths within the data folder."""

    train: str | None = None
    test: str
    stemmed_gold: bool | None = None


class Gaze(Settings):
    """What `kpe lexicon` makes a lexicon of. Paths are within the data folder."""

    gaze: tuple[str, ...] = Field(min_length=1)
    frequencies: str | None = None
    combine: Combination = "shared"
    regularise: Regularisation = "both"


class Recipe(Settings):
    """A method's settings: the preset's, then any others given here, then those `on` a data set."""

    model_config = ConfigDict(extra="allow")

    preset: Path | None = None
    on: dict[str, dict[str, Any]] = {}
    whole_output: bool = False


class TableSpec(Settings):
    """`columns` is an axis of the grid. `compare` names two of its values.

    `where` keeps some values of other axes.
    """

    kind: Literal["scores", "t-test", "times", "coverage", "lengths", "attention"]
    title: str
    columns: str = "fields"
    compare: tuple[Label, Label] = ("TA", "TAR")
    measures: tuple[Literal["precision", "recall", "f1"], ...] = Field(("f1",), min_length=1)
    average: Average = "micro"
    scope: Scope = "all"
    records: Literal["all", "unseen"] = "all"
    where: dict[str, Labels] = {}


class Run(NamedTuple):
    """`point` has a label for each axis of the grid. An untrained method has no `training`."""

    point: dict[str, Label]
    data: DataSet
    method: str
    options: Options
    training: Training | None
    cuts: tuple[Cut, ...]
    gaze: Gaze | None

    @property
    def model(self) -> tuple[object, ...]:
        """All that decides what is learned."""
        return self.method, self.options, self.training, self.data.train, self.gaze


class Plan(Settings):
    """Every axis of the `grid` but dataset, method and variant is a setting of that name.

    `overrides` are settings for every run, which win over all others.
    """

    data: Location = "data"
    output: Path = Path("results")
    cuts: tuple[PositiveInt, ...] = Field((3, 5, 7, 10), min_length=1)
    datasets: dict[str, DataSet] = Field(min_length=1)
    methods: dict[str, Recipe] = {}
    lexicons: dict[str, Gaze] = {}
    overrides: Pairs = {}
    variants: dict[str, dict[str, Any]] = {}
    grid: dict[str, Labels] = {}
    tables: dict[Annotated[str, Field(pattern=r"^\w[\w-]*$")], TableSpec] = Field(min_length=1)

    @classmethod
    def load(cls, file: Path, given: Mapping[str, Any]) -> Self:
        """A file's settings lie over those of the one that it `extends`."""
        own = _read(file)
        base = _read(file.parent / str(own.pop("extends"))) if "extends" in own else {}
        plan = cls.parse({**base, **own, **given})
        for recipe in plan.methods.values():
            for name in recipe.on:
                plan.data_set(name)
        for name, table in plan.tables.items():
            if table.kind not in ("coverage", "lengths"):
                values = _named(plan.axes if "method" in plan.axes else {}, table.columns, "axis")
                for label in table.compare if table.kind in ("t-test", "attention") else ():
                    _named(dict.fromkeys(values), label, f"{table.columns} for {name} to compare:")
                for axis, labels in table.where.items():
                    for label in labels:
                        _named(dict.fromkeys(_named(plan.axes, axis, "axis")), label, axis)
        return plan

    @property
    def axes(self) -> dict[str, tuple[Label, ...]]:
        """All the data sets and variants, unless the grid names some."""
        variants = {"variant": tuple(self.variants)} if self.variants else {}
        return {"dataset": tuple(self.datasets), **variants, **self.grid}

    def data_set(self, name: Label) -> DataSet:
        return _named(self.datasets, name, "data set")

    def runs(self) -> Iterator[Run]:
        for labels in itertools.product(*self.axes.values()) if "method" in self.grid else ():
            yield self._run(dict(zip(self.axes, labels, strict=True)))

    def _run(self, point: dict[str, Label]) -> Run:
        axes = dict(point)
        dataset, name = str(axes.pop("dataset")), str(axes.pop("method"))
        data, recipe = self.data_set(dataset), self.methods.get(name, Recipe())
        values = {
            "method": name,
            **(read_toml(recipe.preset) if recipe.preset else {}),
            **(recipe.model_extra or {}),
            **recipe.on.get(dataset, {}),
            **(_named(self.variants, axes.pop("variant"), "variant") if "variant" in axes else {}),
            **axes,
            **self.overrides,
        }
        method = str(values.pop("method"))
        takes = trainable(method).Training.model_fields if method in TRAINED else {}
        for setting in _FOR_SOME_METHODS:
            if setting not in takes:
                values.pop(setting, None)
        try:
            options, training = split_settings(method, values)
            if not training:
                load(method)
            elif not data.train:
                raise KpeError("there is no train split to learn from.")
            field_names(options.fields)
        except KpeError as error:
            raise KpeError(f"for {name} on {dataset}, {error}") from None
        cuts = (None,) if recipe.whole_output else self.cuts
        gaze = self.lexicons.get(getattr(training, "lexicon", ""))
        return Run(point, data, method, options, training, cuts, gaze)


def chosen(axes: Mapping[str, tuple[Label, ...]], only: list[str]) -> dict[str, list[str]]:
    """The labels that each `AXIS=A,B` of `only` lets through."""
    choices: dict[str, list[str]] = {}
    for axis, _, labels in (choice.partition("=") for choice in only):
        known = dict.fromkeys(map(str, _named(axes, axis, "axis")))
        for label in labels.split(","):
            _named(known, label, axis)
            choices[axis] = [*choices.get(axis, []), label]
    return choices


def _read(file: Path) -> dict[str, Any]:
    """With each preset's path made relative to the file that names it."""
    values = read_toml(file)
    methods = values.get("methods")
    for recipe in methods.values() if isinstance(methods, dict) else ():
        if isinstance(recipe, dict) and isinstance(recipe.get("preset"), str):
            recipe["preset"] = file.parent / recipe["preset"]
    return values


def _named(known: Mapping[Any, Any], name: Label, what: str) -> Any:
    if name not in known:
        listed = ", ".join(map(str, known)) or "none, since the grid has no method"
        raise KpeError(f"the experiment has no {what} {name!r}. It has: {listed}.")
    return known[name]
