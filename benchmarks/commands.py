"""Each command's arguments for a case, with whatever must be made before it can run."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import workloads
from calls import in_process
from cases import Case, shrunk, usual_text
from watching import CORES

from kpe_spark.methods import TRAINED
from kpe_spark.training.trainer import trainable

_TRAINING_POSTS = 1_000
_VECTORS = "reading-time/glove-twitter-25d/*.txt.gz"
_PLAN = """
[datasets.own]
train = {file}
test = {file}
[methods.{method}]
{settings}
[grid]
method = "{method}"
[tables.scores]
kind = "scores"
title = "Scores"
columns = "dataset"
"""


@dataclass(frozen=True)
class Inputs:
    """Makes what the cases read, from the folder of data sets. `shrink` divides every size."""

    data: Path
    scratch: Path
    shrink: int = 1

    def texts(self, case: Case, seed: int = 0) -> Path:
        size = case.documents * case.length
        folder = workloads.archive(self.data, size, self.scratch, case.text, 2 * CORES, seed)
        return folder if case.length == 1 else workloads.joined(folder, case.length)

    def labelled(self, case: Case) -> Path:
        return workloads.labelled(self.data, case.documents, self.scratch, case.text)

    def method(self, name: str) -> str:
        """What `--method` takes. A model is of its default size, and sees few texts, once."""
        if name not in TRAINED:
            return name
        folder, text = self.scratch / "models" / name, usual_text(name)
        if not folder.exists():
            size = shrunk(_TRAINING_POSTS // workloads.LENGTHS[text], self.shrink)
            in_process(*self.arguments(Case("train", name, "", text, size), folder))
        return str(folder)

    def arguments(self, case: Case, output: Path) -> list[object]:
        """The command and its arguments. What it writes goes to `output`, which is cleared."""
        shutil.rmtree(output, ignore_errors=True)
        return [case.command, *self._arguments(case, output)]

    def _arguments(self, case: Case, output: Path) -> list[object]:
        writing = ["--output", output]
        match case.command:
            case "extract":
                return [self.texts(case), "--method", self.method(case.method), *writing]
            case "idf" | "dataset" | "frequencies":
                return [self.texts(case), *writing]
            case "nightly":
                return [workloads.dated(self.texts(case)), "--method", case.method, *writing]
            case "forget":
                night = case._replace(command="nightly", method="textrank")
                in_process(*self.arguments(night, output))
                ids = output.with_name(f"{output.name}-ids.txt")
                ids.write_text("".join(f"{it}\n" for it in range(0, case.documents, 100)))
                return [output, "--ids", ids]
            case "report":
                tagged = self._tagged(workloads.dated(self.texts(case)))
                return [tagged, "--output", output / "page.html", "--tables", output / "tables"]
            case "assemble":
                return [workloads.citation_graph(self.texts(case)), *writing]
            case "evaluate":
                return [self._tagged(self.labelled(case)), *writing]
            case "train":
                options = [f"--{name}={it}" for name, it in self._training(case.method).items()]
                return [self.labelled(case), "--method", case.method, *options, *writing]
            case "experiment":
                return [self._plan(case), "--data", self.scratch, *writing]
            case "lexicon":
                return [workloads.gaze(self.texts(case)), *writing]
            case "expand":
                timing = ["--lexicon", self._lexicon(), "--vectors", next(self.data.glob(_VECTORS))]
                return [self.texts(case), *timing, *writing]
        raise ValueError(f"the benchmark has no arguments for kpe {case.command}")

    def _training(self, method: str) -> dict[str, object]:
        takes = trainable(method).Training.model_fields
        epochs: dict[str, object] = {"epochs": 1} if "epochs" in takes else {}
        return epochs | ({"lexicon": str(self._lexicon())} if "lexicon" in takes else {})

    def _plan(self, case: Case) -> Path:
        given = self._training(case.method)
        settings = "\n".join(f"{name} = {json.dumps(it)}" for name, it in given.items())
        file, plan = self.labelled(case), self.scratch / f"{case.method}-{case.documents}.toml"
        plan.write_text(_PLAN.format(file=f'"{file.name}"', method=case.method, settings=settings))
        return plan

    def _lexicon(self) -> Path:
        folder = self.scratch / "lexicon"
        if not folder.exists():
            case = Case("lexicon", "", "", workloads.POSTS, _TRAINING_POSTS)
            in_process(*self.arguments(case, folder))
        return folder

    def _tagged(self, source: Path) -> Path:
        folder = source.with_name(f"tagged-{source.stem}")
        if not folder.exists():
            in_process("extract", source, "--method=textrank", "--output", folder)
        return folder
