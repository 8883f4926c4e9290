"""The options that decide a document's phrases, the same in every interface."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from kpe_spark.errors import KpeError


def split_commas(names: object) -> object:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


Names = Annotated[tuple[str, ...], BeforeValidator(split_commas), Field(min_length=1)]
Location = Annotated[str, BeforeValidator(lambda it: str(it) if isinstance(it, Path) else it)]

Terms = str | tuple[str, ...] | dict[str, tuple[str, ...]]


def _check_terms(given: object) -> Terms:
    if isinstance(given, str | Path):
        return str(given)
    if isinstance(given, Mapping):
        return dict(zip(_texts(given.keys()), map(_texts, given.values()), strict=True))
    return _texts(given)


def _texts(given: object) -> tuple[str, ...]:
    texts = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    # A table would give its columns' names.
    if hasattr(given, "columns") or not all(isinstance(text, str) for text in texts):
        raise ValueError("give a file, a list of texts, or a dict from terms to their synonyms")
    # A set's order changes from run to run, and order decides between terms.
    return tuple(sorted(texts) if isinstance(given, set | frozenset) else texts)


class Settings(BaseModel):
    """Checked, unchangeable settings."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Check `values`, and report every wrong one in plain words."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise KpeError("\n".join(map(cls._describe, error.errors()))) from None

    @classmethod
    def _describe(cls, fault: Any) -> str:
        name = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            return f"there is no setting {name!r}. The settings are: {', '.join(cls.model_fields)}."
        if fault["type"] == "missing":
            return f"the setting {name!r} is needed."
        return f"{name} cannot be {fault['input']!r:.200}. {fault['msg']}."


class Options(Settings):
    """What `load`, the UDFs and a settings file take beside the method and `top`."""

    fields: Names | None = None
    idf: Location | None = None
    language: str | None = None  # English, if it is not given

    # Candidates
    sub_spans: int = Field(0, ge=0, le=6)
    phrase_fields: Names | None = None

    # The word graph
    window: int | None = Field(None, ge=2, le=50)
    link_verbs: bool = False

    # Ranking
    phrase_score: Literal["whole", "mean"] = "whole"
    near_duplicates: bool = False


class ListOptions(Settings):
    """The user's own words. Unlike `Options`, a model never stores them."""

    stop_phrases: Annotated[Any, BeforeValidator(_check_terms)] | None = None
    vocabulary: Annotated[Any, BeforeValidator(_check_terms)] | None = None


class LoadOptions(ListOptions, Options):
    """All that `load` takes beside the method."""
