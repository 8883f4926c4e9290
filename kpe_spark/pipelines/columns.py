"""Checking that an input has the columns that a job's settings name."""

from collections.abc import Sequence

from kpe_spark.fields import columns_read
from kpe_spark.formats.names import missing_columns, no_text_column
from kpe_spark.pipelines.settings import JobSettings
from kpe_spark.record import DEFAULT_FIELDS


def text_columns(names: Sequence[str], settings: JobSettings) -> list[str]:
    """The columns whose text is read."""
    subject = settings.inputs[0] if len(settings.inputs) == 1 else "the input"
    for field, name in settings.column.items():
        if field not in names:
            raise missing_columns("--column", [name], names)
    if not settings.fields and not set(names) & set(DEFAULT_FIELDS):
        raise no_text_column(subject, names)
    return columns_read(names, settings.fields)
