"""What a user can say about files that do not speak for themselves."""

import codecs
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, field_validator

from kpe_spark.options import Names, Settings
from kpe_spark.record import RECORD_SCHEMA

DateOrder = Literal["day-first", "month-first"]


def _split_pairs(pairs: object) -> object:
    if not isinstance(pairs, list | tuple):
        return pairs
    if not all("=" in str(pair) for pair in pairs):
        raise ValueError("write it as FIELD=NAME, such as text=body")
    return dict(pair.split("=", 1) for pair in pairs)


Pairs = Annotated[dict[str, str], BeforeValidator(_split_pairs)]


class ReadOptions(Settings):
    column_fields: ClassVar[list[str]] = RECORD_SCHEMA.names

    fields: Names | None = None
    format: str | None = None
    column: Pairs = {}  # a field of the record -> its name in the files
    encoding: str | None = None
    dates: DateOrder | None = None

    @field_validator("column")
    @classmethod
    def _check_fields(cls, column: dict[str, str]) -> dict[str, str]:
        if not set(column) <= set(cls.column_fields):
            raise ValueError(f"the record's fields are: {', '.join(cls.column_fields)}")
        return column

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            return encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ValueError("name one such as utf-8, utf-16 or cp1252") from None
