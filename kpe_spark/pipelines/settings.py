"""The settings of each job, from the command line and a TOML file."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from kpe_spark.errors import KpeError
from kpe_spark.formats.options import ReadOptions
from kpe_spark.options import LoadOptions, Location, Names, Options

_Inputs = Annotated[
    tuple[Annotated[Location, Field(min_length=1)], ...],
    BeforeValidator(lambda it: [it] if isinstance(it, str | Path) else it),
]


def read_toml(file: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise KpeError(f"cannot read the settings file {file}: {error.strerror}.") from None
    except ValueError as error:
        raise KpeError(f"{file} is not valid TOML: {error}.") from None
    return {name.replace("-", "_"): value for name, value in stored.items()}


class JobSettings(ReadOptions):
    inputs: _Inputs = ()
    output: Location | None = Field(None, min_length=1)
    overwrite: bool = False
    master: str | None = None

    @classmethod
    def load(cls, config: Path | None, given: Mapping[str, Any]) -> Self:
        """The settings in the file `config`, overridden by those `given`."""
        return cls.parse({**(read_toml(config) if config else {}), **given})

    @property
    def needs_spark(self) -> bool:
        """Whether the user asked for Spark, however small the input."""
        return self.master is not None

    @property
    def also_read(self) -> list[str]:
        """What the job reads beside its inputs, and so must not replace."""
        return []


class ExtractSettings(JobSettings, LoadOptions):
    method: Location = "auto"
    top: int = Field(10, ge=1)
    keep: Names | None = None
    udf: Literal["arrow", "pandas"] | None = None

    @property
    def needs_spark(self) -> bool:
        return super().needs_spark or self.udf is not None

    @property
    def also_read(self) -> list[str]:
        named = [self.stop_phrases, self.vocabulary, None if self.idf == "input" else self.idf]
        return [name for name in named if name and isinstance(name, str)]

    @property
    def options(self) -> dict[str, Any]:
        """The extractor's options that were set, so that a model's own defaults stand."""
        return self.model_dump(include=set(LoadOptions.model_fields), exclude_unset=True)


class IdfSettings(JobSettings):
    output: Location = Field(min_length=1)
    min_documents: int = Field(1, ge=1)
    words_only: bool = False
    language: str | None = None
    sub_spans: int = Options.model_fields["sub_spans"]  # type: ignore[assignment]
