"""The settings of `kpe nightly` and `kpe forget`."""

from datetime import date

from pydantic import Field, field_validator

from kpe_spark.nightly.schema import UNDATED
from kpe_spark.options import Location
from kpe_spark.pipelines.settings import ExtractSettings, JobSettings


class NightlySettings(ExtractSettings):
    output: Location = Field(min_length=1)
    dry_run: bool = False
    retag: bool = False
    days: tuple[str, str] | None = None
    max_broken: float = Field(0.01, ge=0, le=1)
    step_mb: float | None = Field(None, gt=0)
    quiet_hours: float = Field(12, ge=0)

    @field_validator("days", mode="before")
    @classmethod
    def _split_range(cls, days: object) -> object:
        if days == UNDATED:
            return UNDATED, UNDATED
        if not isinstance(days, str | date):
            return days
        first, dots, last = str(days).partition("..")
        try:
            start = date.fromisoformat(first) if first else date.min
            end = date.fromisoformat(last) if last else date.max if dots else start
        except ValueError:
            raise ValueError(f"write 2024-05-01, 2024-05-01..2024-05-31 or {UNDATED}") from None
        if start > end:
            raise ValueError("the first day comes after the last")
        return start.isoformat(), end.isoformat()


class ForgetSettings(JobSettings):
    output: Location = Field(min_length=1)
    ids: Location | None = None
    namespace: str | None = None
    purge: bool = False
