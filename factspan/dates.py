"""Dates as people write them, kept with their precision."""

from __future__ import annotations

import calendar
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from enum import IntEnum
from typing import Literal, cast, get_args

from dateutil import parser

from factspan.errors import FactspanError, choice

YEAR = 365.25
"""In days, the unit of every duration."""

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_MONTH = "|".join(rf"{name[:3]}(?:{name[3:]}|\.)?" for name in MONTHS) + r"|Sept\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_BEFORE_YEAR = rf"{_DAY} (?:of )?(?:{_MONTH}),? |(?:{_MONTH})(?: {_DAY}| of)?,? "
IN_PROSE = rf"(?:\d{{4}}-[01]\d(?:-\d\d)?|(?:{_BEFORE_YEAR})?[12]\d{{3}})\b"
"""A pattern for a date in running text: 2019, July 2019, 24 July 2019, July 24, 2019 or 2019-07-24."""
STATED_START = re.compile(rf"\b(?:since|effective(?: from)?|starting(?: from| on| in)?) ({IN_PROSE})", re.I)

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ].*)?)?)?")
_YEAR_LAST = re.compile(r"(?:[^\W\d]+\.?,? )?(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?:[,T ].*)?")
NUMERIC = r"\b\d\d?(?:/\d\d?/|-\d\d?-|\.\d\d?\.)\d{4}\b"
"""A pattern for a date such as 03/04/2021 in running text."""
_YEAR_IN_NAME = r"(?:19[89]\d|20\d\d)"

Order = Literal["dmy", "mdy"]


class Ambiguous(FactspanError):
    """A date that cannot be read without knowing its order."""

    def __init__(self, cause: str, fix: str = "write it year first") -> None:
        super().__init__(f"{cause}; {fix}.")
        self.cause = cause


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


def parse(value: object, order: Order | None = None) -> When:
    """Read a date in any usual spelling. Without `order`, one that has two readings is refused."""
    if isinstance(value, When):
        return value
    if isinstance(value, date) and value == value:  # a data frame's NaT is a date too
        return When(date(value.year, value.month, value.day))
    text = " ".join(str(value).split()).removesuffix(".0")
    try:
        return _parse(text, order)
    except FactspanError:
        raise
    except (ValueError, OverflowError):
        raise FactspanError(f"{text[:40]!r} is not a date; write it like 2021-02-20.") from None


def _parse(text: str, order: Order | None) -> When:
    if match := _YEAR_FIRST.fullmatch(text) or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text):
        return When.of(*(int(part) for part in match.groups() if part))
    if match := re.fullmatch(r"(1\d{9}|[3-9]\d{8})(\d{3}){0,3}(\.\d+)?", text):  # Unix time, in any unit
        return When(datetime.fromtimestamp(int(match[1]), UTC).date())
    if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", text):  # a spreadsheet's day number
        return When(date(1899, 12, 30) + timedelta(int(text[:5])))
    if match := _YEAR_LAST.fullmatch(text):
        return _year_last(match, order)
    if match := re.fullmatch(r"(\d\d?-[^\W\d]{3}-)(\d\d)", text):  # a spreadsheet's 20-Feb-21
        text = f"{match[1]}{_full_year(match[2])}"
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


def _year_last(match: re.Match[str], order: Order | None) -> When:
    one, other, year = int(match[1]), int(match[3]), _full_year(match[4])
    text = match[0][:40]
    if order:
        day, month = (one, other) if order == "dmy" else (other, one)
        if month > 12 >= day:
            raise FactspanError(f"{text!r} is not in the order {order}; correct it or the --date-order.")
        return When.of(year, month, day)
    likely = When.of(year, other, one) if other <= 12 else When.of(year, one, other)
    if match[2] != "." and one != other and max(one, other) <= 12:  # with dots, the day is first
        raise Ambiguous(f"{text!r} could be {likely.day} or {date(year, one, other)}")
    if len(match[4]) == 2:
        raise Ambiguous(f"{text!r} has no year of four digits")
    return likely


def _full_year(digits: str) -> int:
    if len(digits) == 4:
        return int(digits)
    return int(digits) + (2000 if int(digits) <= date.today().year % 100 + 10 else 1900)


def as_order(option: str | None) -> Order | None:
    return cast("Order", choice("date order", option.lower(), get_args(Order))) if option else None


def order_of(values: Iterable[object]) -> Order | None:
    """The order that dates such as 25/04/2021 show, if there are some and they agree."""
    shown: set[Order] = set()
    for value in values:
        if isinstance(value, str) and (match := _YEAR_LAST.fullmatch(value.strip())):
            smaller, larger = sorted([int(match[1]), int(match[3])])
            if 1 <= smaller <= 12 < larger <= 31:
                shown.add("dmy" if int(match[1]) == larger else "mdy")
    return shown.pop() if len(shown) == 1 else None


def in_name(name: str, order: Order | None = None) -> tuple[When | None, str]:
    """The latest date in a name such as `handbook_2021-02-20`, and the name's other words."""
    spaced = " ".join(re.sub(r"[-_.,/()]", " ", name).split())
    year, month = _YEAR_IN_NAME, r"(?:0[1-9]|1[0-2])"
    spellings = [
        rf"{year} [01]?\d [0-3]?\d|{year}{month}[0-3]\d(?=(?:\d{{4}}|\d{{6}})?(?!\d))",
        rf"[0-3]\d [0-3]\d {year}",
        rf"\b(?:{_BEFORE_YEAR}){year}|\b{year} (?:{_MONTH})(?: {_DAY})?\b",
        rf"{year} {month}\b",
        rf"\b{year}\b",
    ]
    for spelling in spellings:
        pattern = re.compile(rf"(?<!\d)(?:{spelling})(?!\d(?!\d{{3}}))", re.I)
        found = []
        for text in pattern.findall(spaced):
            separator = "." if text.replace(" ", ".") in name else "-"
            try:
                found.append(
                    parse(text if re.search("[a-zA-Z]", text) else text.replace(" ", separator), order)
                )
            except Ambiguous:
                raise
            except FactspanError:  # just a number
                continue
        if found:
            return max(found), " ".join(pattern.sub(" ", spaced).split())
    return None, spaced


def is_today(value: object) -> bool:
    return str(value).strip().lower() in ("today", "now")


def clock(value: DateLike | None) -> date:
    """The day that `as_of` names: today by default, and for a year or a month its last day so far."""
    today = date.today()
    if value is None or is_today(value):
        return today
    return parse(value).known_by(today).day


def spell_duration(days: float) -> str:
    """A duration in its largest whole unit, as in "3 years"."""
    units = [("year", YEAR), ("month", YEAR / 12), ("week", 7), ("day", 1), ("hour", 1 / 24)]
    name, size = next(((n, s) for n, s in units if days >= 1.5 * s), ("minute", 1 / 1440))
    count = max(1, round(days / size))
    return f"{count} {name}{'s' * (count != 1)}"
