"""Dates as people write them, kept with their precision."""

from __future__ import annotations

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from enum import IntEnum

from dateutil import parser

from factspan.errors import FactspanError

YEAR = 365.25
"""In days, the unit of every duration."""

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_MONTH = "|".join(rf"{name[:3]}(?:{name[3:]}|\.)?" for name in MONTHS) + r"|Sept\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_BEFORE_YEAR = rf"{_DAY} (?:of )?(?:{_MONTH}),? |(?:{_MONTH})(?: {_DAY}| of)?,? "
IN_PROSE = rf"(?:\d{{4}}-[01]\d(?:-\d\d)?|(?:{_BEFORE_YEAR})?[12]\d{{3}})\b"
"""A pattern for a date in running text: 2019, July 2019, 24 July 2019, July 24, 2019 or 2019-07-24."""

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ].*)?)?)?")
_YEAR_LAST = re.compile(r"(?:[^\W\d]+\.?,? )?(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4})(?:[,T ].*)?")


class Precision(IntEnum):
    YEAR = 1
    MONTH = 2
    DAY = 3


@dataclass(frozen=True, order=True)
class When:
    """A year, a month or a day."""

    day: date
    """The day by which it had certainly come: the last of the period, unless an earlier one is known."""
    precision: Precision = Precision.DAY

    @classmethod
    def of(cls, year: int, month: int | None = None, day: int | None = None) -> When:
        if month is None:
            return cls(date(year, 12, 31), Precision.YEAR)
        if day is None:
            return cls(date(year, month, calendar.monthrange(year, month)[1]), Precision.MONTH)
        return cls(date(year, month, day))

    @property
    def first(self) -> date:
        month = self.day.month if self.precision >= Precision.MONTH else 1
        return date(self.day.year, month, self.day.day if self.precision == Precision.DAY else 1)

    @property
    def middle(self) -> date:
        return self.first + (self.day - self.first) / 2

    def known_by(self, day: date) -> When:
        """The same period, for something that already existed on `day`."""
        return When(day, self.precision) if self.first <= day < self.day else self

    def isoformat(self) -> str:
        return "-".join(self.day.isoformat().split("-")[: self.precision])

    def spelled(self, finest: Precision = Precision.DAY) -> str:
        """As in "20 February 2021"."""
        parts = [str(self.day.day), MONTHS[self.day.month - 1], str(self.day.year)]
        return " ".join(parts[-min(self.precision, finest) :])


DateLike = str | int | date | When


def parse(value: object) -> When:
    """Read a date in any usual spelling. One that has two readings is refused."""
    if isinstance(value, When):
        return value
    if isinstance(value, date) and value == value:  # a data frame's NaT is a date too
        return When(date(value.year, value.month, value.day))
    text = " ".join(str(value).split()).removesuffix(".0")
    try:
        return _parse(text)
    except FactspanError:
        raise
    except (ValueError, OverflowError):
        raise FactspanError(f"{text[:40]!r} is not a date; write it like 2021-02-20.") from None


def _parse(text: str) -> When:
    if match := _YEAR_FIRST.fullmatch(text) or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text):
        return When.of(*(int(part) for part in match.groups() if part))
    if match := re.fullmatch(r"(1\d{9})(\d{3})?", text):  # Unix time, in seconds or milliseconds
        return When(datetime.fromtimestamp(int(match[1]), UTC).date())
    if re.fullmatch(r"[2-6]\d{4}", text):  # a spreadsheet's day number
        return When(date(1899, 12, 30) + timedelta(int(text)))
    if match := _YEAR_LAST.fullmatch(text):
        day, month, year = int(match[1]), int(match[3]), int(match[4])
        if match[2] != "." and day != month and max(day, month) <= 12:  # with dots, the day is first
            raise FactspanError(
                f"{text[:40]!r} could be {date(year, month, day)} or {date(year, day, month)}; "
                "write it in one of those ways."
            )
        return When.of(year, month, day) if month <= 12 else When.of(year, day, month)
    text = text.replace(" of ", " ")
    if len(text) > 80:
        raise ValueError(text)
    # A field that follows the default was not in the text.
    one, other = (
        parser.parse(text, default=default, ignoretz=True)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 15))
    )
    if one.year != other.year or f"{one.year:04}" not in text:
        raise ValueError(text)
    if one.month != other.month:
        return When.of(one.year)
    return When.of(one.year, one.month, one.day if one.day == other.day else None)


def clock(value: DateLike | None) -> date:
    """The day that `as_of` names: today by default, and for a year or a month its last day so far."""
    today = date.today()
    if value is None or str(value).strip().lower() in ("today", "now"):
        return today
    return parse(value).known_by(today).day


def spell_duration(days: float) -> str:
    """A duration in its largest whole unit, as in "3 years"."""
    units = [("year", YEAR), ("month", YEAR / 12), ("week", 7), ("day", 1), ("hour", 1 / 24)]
    name, size = next(((n, s) for n, s in units if days >= 1.5 * s), ("minute", 1 / 1440))
    count = max(1, round(days / size))
    return f"{count} {name}{'s' * (count != 1)}"
