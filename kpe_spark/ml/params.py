"""Spark ML params, with their getters and setters, made from the fields of a `Settings` class."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeVar

from pydantic import Field
from pydantic.alias_generators import to_camel
from pyspark.ml.param import Param, Params

from kpe_spark.options import Location, Names, Settings

Stage = TypeVar("Stage", bound=type[Params])

# For the fields that have no description of their own.
_DESCRIPTIONS = {
    "fields": "The fields to read.",
    "idf": "The folder of a table from kpe idf.",
    "language": "The language of documents whose own is unknown. Default: English.",
    "link_verbs": "Whether verbs are in the word graph too.",
    "near_duplicates": "Whether to keep phrases that nearly repeat a better one.",
    "phrase_fields": "Take only single nouns from the other fields.",
    "phrase_score": "whole, or mean to score a phrase by the mean of its words.",
    "stop_phrases": "Phrases never to give: a file or a list.",
    "sub_spans": "Also take a candidate's parts, of up to this many words.",
    "vocabulary": "The only terms to give: a file, a list, or a dict of each term's synonyms.",
    "window": "Link words that stand within this many graph words of each other.",
}


class StageSettings(Settings):
    input_col: str | None = Field(None, description="A column of text, or a struct of fields.")
    input_cols: Names | None = Field(
        None, description="Columns that are a document's fields. With neither, the record's own."
    )
    output_col: str = Field("keyphrases", min_length=1, description="The column to add.")
    output_field: Literal["phrase", "key", "term"] | None = Field(
        None, description="Give only this field of each phrase, as CountVectorizer needs."
    )
    method: Location = Field("auto", description="A method's name, or a trained model's folder.")
    top: int = Field(10, ge=1, description="The most phrases a document.")


class CountingSettings(Settings):
    min_doc_freq: int = Field(1, ge=1, description="Leave out keys in fewer documents.")
    words_only: bool = Field(False, description="Count words, but not candidate phrases.")


def with_params(*kinds: type[Settings], but: tuple[str, ...] = ()) -> Callable[[Stage], Stage]:
    """A field `stop_phrases` gives `stopPhrases`, `getStopPhrases` and `setStopPhrases`."""

    def add(stage: Stage) -> Stage:
        defaults = dict(getattr(stage, "_defaults", {}))
        for kind in kinds:
            for field in kind.model_fields.keys() - set(but):
                name, info = to_camel(field), kind.model_fields[field]
                about = info.description or _DESCRIPTIONS.get(field, f"As load's {field}.")
                param = Param(Params._dummy(), name, about, partial(_checked, kind, field))
                for attribute, value in _accessors(param).items():
                    setattr(stage, attribute, value)
                defaults[name] = info.default
        stage._defaults = defaults  # type: ignore[attr-defined]
        return stage

    return add


def given_values(stage: Params, kind: type[Settings]) -> dict[str, Any]:
    """The params that were set, by field, so that a model's own defaults stand."""
    names = {field: to_camel(field) for field in kind.model_fields}
    return {
        field: stage.getOrDefault(name)
        for field, name in names.items()
        if stage.hasParam(name) and stage.isSet(name) and stage.getOrDefault(name) is not None
    }


def _checked(kind: type[Settings], field: str, value: Any) -> Any:
    """The value as JSON can hold it. `Params` calls this whenever a param is set."""
    return kind.parse({field: value}).model_dump(mode="json", include={field})[field]


def _accessors(param: Param) -> dict[str, Any]:
    def get_value(self: Params) -> Any:
        return self.getOrDefault(param.name)

    def set_value(self: Any, value: Any) -> Any:
        return self.setParams(**{param.name: value})

    get_value.__doc__ = set_value.__doc__ = param.doc
    title = param.name[0].upper() + param.name[1:]
    return {param.name: param, f"get{title}": get_value, f"set{title}": set_value}
