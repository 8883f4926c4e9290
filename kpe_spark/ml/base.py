"""What the stages share: params, the extractor that they describe, and saving and loading."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, NamedTuple, Self

from pydantic.alias_generators import to_camel
from pyspark.ml.param import Params
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
)
from pyspark.sql import Column, DataFrame
from pyspark.sql.types import StructType

from kpe_spark.errors import KpeError
from kpe_spark.extractor import Extractor, load
from kpe_spark.fields import field_names
from kpe_spark.ml.params import StageSettings, given_values, with_params
from kpe_spark.ml.storage import Part, note_on, read_parts, write_files
from kpe_spark.model import Model
from kpe_spark.options import LoadOptions
from kpe_spark.pipelines.native_parquet import column
from kpe_spark.pipelines.session import is_classic
from kpe_spark.record import DEFAULT_FIELDS

_NOTE = "kpeSpark"
_ABOUT_A_DOCUMENT = ("id", "namespace", "kind", "lang", "year", "created_at", "updated_at")
_TEXT_TYPES = ("string", "varchar", "char", "array", "struct", "void")


class Held(NamedTuple):
    """A part that stands in for a file, as long as its param keeps the `value` that named it."""

    value: Any
    part: Part


@with_params(StageSettings, LoadOptions, but=("idf",))
class KeyphraseStage(Params, DefaultParamsWritable, DefaultParamsReadable):
    _defaults: ClassVar[dict[str, Any]]

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._held: dict[str, Held] = {}  # never changed in place: copies share it
        self._setDefault(**self._defaults)
        self.setParams(**params)

    def setParams(self, **params: Any) -> Self:
        if unknown := [name for name in params if not self.hasParam(name)]:
            names = ", ".join(param.name for param in self.params)
            raise KpeError(f"there is no param {unknown[0]!r}. The params are: {names}.")
        self._set(**params)
        self._held = {name: it for name, it in self._held.items() if to_camel(name) not in params}
        return self

    def write(self) -> "_Writer":
        return _Writer(self)

    @classmethod
    def read(cls) -> "_Reader":
        return _Reader(cls)

    def _value(self, field: str) -> Any:
        name = to_camel(field)
        return self.getOrDefault(name) if self.hasParam(name) else None

    def _hold(self, parts: dict[str, Part]) -> Self:
        self._held = {name: Held(self._value(name), part) for name, part in parts.items()}
        return self

    def _extractor(self) -> Extractor:
        held = {name: it.part for name, it in self._held.items() if it.value == self._value(name)}
        options = {k: v for k, v in given_values(self, LoadOptions).items() if k not in held}
        model: Any = held.pop("method", None)
        if model:
            loaded = load(**model.info.options | options)
        else:
            loaded = load(self._value("method"), **options)
        checked = loaded.options
        texts = [it for it in self._value("input_cols") or () if it not in _ABOUT_A_DOCUMENT]
        if not checked.fields and set(texts) - set(DEFAULT_FIELDS):
            checked = checked.model_copy(update={"fields": tuple(texts)})
        idf: Any = held.pop("idf", loaded.idf)
        lists = loaded.lists._replace(**held)  # type: ignore[arg-type]
        return Extractor(model or loaded.method, checked, idf, lists)

    def _documents(self, frame: DataFrame, extractor: Extractor) -> list[Column]:
        """The columns that the extractor reads, each named after its field."""
        one, several = self._value("input_col"), self._value("input_cols")
        if one and several:
            raise KpeError("set either inputCol or inputCols, not both.")
        for name in [one] if one else several or ():
            _check_column(frame, name)
        if not one:
            return [column(name) for name in extractor.columns(several or frame.columns)]
        if isinstance(kind := frame.schema[one].dataType, StructType):
            return [column(one)[name].alias(name) for name in extractor.columns(kind.names)]
        fields = field_names(extractor.options.fields)
        return [column(one).alias("text" if "text" in fields else fields[0])]


def _check_column(frame: DataFrame, name: str) -> None:
    """On a worker, the same fault would come wrapped in a stack trace."""
    if name not in frame.columns:
        raise KpeError(f"there is no column {name}. There are: {', '.join(frame.columns)}.")
    kind = frame.schema[name].dataType
    if kind.typeName() not in _TEXT_TYPES and name not in _ABOUT_A_DOCUMENT:
        raise KpeError(f"the column {name} holds {kind.simpleString()}. Name a column of text.")


def parts_of(extractor: Extractor) -> dict[str, Part]:
    """What an extractor has read from the user's files, by the option that named each."""
    model = extractor.method if isinstance(extractor.method, Model) else None
    parts = {"method": model, "idf": extractor.idf, **extractor.lists.given()}
    return {name: part for name, part in parts.items() if part}


class _Writer(DefaultParamsWriter):
    def __init__(self, stage: KeyphraseStage) -> None:
        super().__init__(stage)
        # Read now, so that a missing file fails before an earlier save is overwritten.
        self._parts = parts_of(stage._extractor())

    def saveImpl(self, path: str) -> None:
        """The metadata comes first: its write is what refuses a path that is taken."""
        with TemporaryDirectory(prefix="kpe-") as folder:
            files = {name: Path(folder, name) for name in self._parts}
            for name, part in self._parts.items():
                part.save(files[name])
            self.saveMetadata(self.instance, path, self.sparkSession, {_NOTE: note_on(files)})
            write_files(self.sparkSession, files, path)

    def _handleOverwrite(self, path: str) -> None:
        if is_classic(self.sparkSession):
            return super()._handleOverwrite(path)
        from pyspark.ml.connect.readwrite import RemoteMLWriter

        return RemoteMLWriter.handleOverwrite(path, True)


class _Reader(DefaultParamsReader):
    def load(self, path: str) -> Any:
        metadata = self.loadMetadata(path, self.sparkSession)
        if metadata["class"] != f"{self.cls.__module__}.{self.cls.__name__}":
            raise KpeError(f"{path} holds a {metadata['class']}. Load it with that class.")
        parts = read_parts(self.sparkSession, metadata[_NOTE], path)
        stage: Any = self.cls()
        stage._resetUid(metadata["uid"])
        if unknown := {*metadata["paramMap"]} - {param.name for param in stage.params}:
            raise KpeError(f"the stage {path} sets {min(unknown)}. Upgrade kpe-spark to load it.")
        stage._set(**metadata["paramMap"])
        return stage._hold(parts)
