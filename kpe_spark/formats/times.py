"""Dates and times in the usual spellings, as UTC."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

from dateutil import parser

from kpe_spark.errors import KpeError
from kpe_spark.formats.options import DateOrder

_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)([/.-])(\d\d?)\2(\d\d|\d{4})\b")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_NO_DATE = datetime.min


class TimeReader:
    """Reads one file's times. A date such as 25/03/2024 settles the order for the others."""

    def __init__(self, file: str, order: DateOrder | None) -> None:
        self._file, self._order = file, order

    def learn_order(self, values: Sequence[object]) -> None:
        for value in values:
            if self._order:
                return
            if isinstance(value, str) and (match := _DAY_AND_MONTH.match(value)):
                if int(match[1]) > 12 or match[2] == ".":
                    self._order = "day-first"
                elif int(match[3]) > 12:
                    self._order = "month-first"

    def read(self, value: object) -> datetime:
        """A time with no zone is taken as UTC. Raises ValueError for what is not a time."""
        if isinstance(value, str):
            value = self._parse(value.strip())
        if isinstance(value, datetime):
            return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
        if isinstance(value, date):
            return datetime(value.year, value.month, value.day, tzinfo=UTC)
        if isinstance(value, int | float):
            return _from_number(value)
        raise ValueError("not a time")

    def _parse(self, text: str) -> datetime | float:
        if _NUMBER.fullmatch(text) and not (text.isdigit() and len(text) == len("20240325")):
            return int(text) if text.isdigit() else float(text)
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
        match = _DAY_AND_MONTH.match(text)
        if match and not self._order and int(match[1]) != int(match[3]):
            raise KpeError(
                f"{self._file} has the date {text!r}, whose day and month could be either way "
                "round.\nSay which: --dates day-first or --dates month-first"
            )
        day_first = bool(match) and self._order == "day-first"
        time = parser.parse(text[:100], default=_NO_DATE, dayfirst=day_first, tzinfos=_offset)
        if time.year == _NO_DATE.year:
            raise ValueError("no year")
        return time


def _offset(name: str | None, seconds: int | None) -> int:
    if name and seconds is None:
        raise ValueError(f"{name} names more than one time zone")
    return seconds or 0


def _from_number(number: float) -> datetime:
    """The unit is the one that gives a date in the age of computers."""
    if 20_000 <= number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 10**11:
            return _EPOCH + timedelta(microseconds=int(number * 10**6 // per_second))
    raise ValueError("not a time")
