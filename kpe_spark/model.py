"""A trained model, and the folder that stores it: JSON and arrays, never code."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from kpe_spark.errors import KpeError
from kpe_spark.idf.table import IdfTable, TableInfo
from kpe_spark.text.keys import KEY_VERSION

FORMAT_VERSION = 1
INFO_FILE, WEIGHTS_FILE, CARD_FILE = "model.json", "weights.safetensors", "README.md"
_IDF_ARRAYS = ("idf.hashes", "idf.counts")


class MisfitError(KpeError):
    """Weights that are not the method's. Whoever knows their folder adds its name."""


class ModelInfo(BaseModel):
    """`options` are the model's defaults for `Options`; `settings` are the method's own."""

    format_version: int = FORMAT_VERSION
    key_version: int = KEY_VERSION
    method: str
    options: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    idf: TableInfo | None = None


class Model(NamedTuple):
    info: ModelInfo
    arrays: dict[str, np.ndarray]

    @property
    def idf(self) -> IdfTable | None:
        """The table that the model was trained with, unless that was the bundled one."""
        hashes, counts = (self.arrays.get(name) for name in _IDF_ARRAYS)
        if self.info.idf is None or hashes is None or counts is None:
            return None
        return IdfTable(hashes, counts, self.info.idf)

    def with_idf(self, table: IdfTable) -> "Model":
        arrays = dict(zip(_IDF_ARRAYS, (table.hashes, table.counts), strict=True))
        return Model(self.info.model_copy(update={"idf": table.info}), self.arrays | arrays)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / INFO_FILE).write_text(self.info.model_dump_json(indent=2) + "\n", "utf-8")
        (folder / WEIGHTS_FILE).write_bytes(self._bytes(None))

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / INFO_FILE
        try:
            info = ModelInfo.model_validate_json(path.read_bytes())
            if info.format_version > FORMAT_VERSION or info.key_version > KEY_VERSION:
                raise KpeError(f"the model {folder} is from a later kpe-spark. Upgrade to use it.")
            path = folder / WEIGHTS_FILE
            return cls(info, safetensors.numpy.load_file(path))
        except (FileNotFoundError, NotADirectoryError):
            raise KpeError(f"{folder} is not a model folder: it has no {path.name}.") from None
        except ValidationError as error:
            fault = error.errors()[0]
            cause = ": ".join([*map(str, fault["loc"]), fault["msg"]])
        except (OSError, safetensors.SafetensorError) as error:
            cause = str(error)
        raise KpeError(f"{path} is cut short or of the wrong kind: {cause}")

    def save(self, path: Path) -> None:
        """As one file, for the workers."""
        path.write_bytes(self._bytes({"info": self.info.model_dump_json()}))

    @classmethod
    def open(cls, path: Path) -> Self:
        with safetensors.safe_open(path, "numpy") as file:
            info = ModelInfo.model_validate_json(file.metadata()["info"])
        return cls(info, safetensors.numpy.load_file(path))

    def _bytes(self, metadata: dict[str, str] | None) -> bytes:
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        return safetensors.numpy.save(arrays, metadata)
