"""What a user can say about files that do not speak for themselves."""

import codecs
from typing import Literal

from pydantic import field_validator

from kpe_spark.options import Names, Settings
from kpe_spark.record import RECORD_SCHEMA

DateOrder = Literal["day-first", "month-first"]


class ReadOptions(Settings):
    fields: Names | None = None
    format: str | None = None
    column: dict[str, str] = {}  # a field of the record -> its name in the files
    encoding: str | None = None
    dates: DateOrder | None = None

    @field_validator("column", mode="before")
    @classmethod
    def _split_pairs(cls, pairs: object) -> object:
        if not isinstance(pairs, list | tuple):
            return pairs
        if not all("=" in str(pair) for pair in pairs):
            raise ValueError("write it as FIELD=NAME, such as text=body")
        return dict(pair.split("=", 1) for pair in pairs)

    @field_validator("column")
    @classmethod
    def _check_fields(cls, column: dict[str, str]) -> dict[str, str]:
        if not set(column) <= set(RECORD_SCHEMA.names):
            raise ValueError(f"the record's fields are: {', '.join(RECORD_SCHEMA.names)}")
        return column

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            return encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ValueError("name one such as utf-8, utf-16 or cp1252") from None
