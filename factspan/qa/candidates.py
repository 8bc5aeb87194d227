"""A possible answer, with its confidence and its date."""

from __future__ import annotations

import datetime
import re
from dataclasses import dataclass

from factspan import dates
from factspan.errors import FactspanError
from factspan.indexes.passages import sentences
from factspan.indexes.store import Evidence

CLOSED_BOOK = "closed-book"

_RANGE = re.compile(
    rf"(?:\bfrom |\bbetween |\()({dates.IN_PROSE})(?: to | until | and | ?[-\u2013] ?)({dates.IN_PROSE})",
    re.I,
)
_OTHER_SUBJECT = re.compile(r"\d|\b(?:by|but|then|until)\b")  # "25 days, rising to 30 effective ..."
_YEAR = re.compile(r"(?<![\d,.$])\b(?:1[5-9]|20)\d\d\b(?![,.]\d)")
_PAST = re.compile(r"\b(?:[a-z]{3,}ed|was|were|had|became|began|held|led|left|lost|ran|took|won)\b")
_PRESENT = re.compile(
    r"\b(?:is|are|has|have|will|current|currently|incumbent|now|remains|since|still|today)\b", re.I
)
_NEAR = 60
"""Characters between an answer and a date that speaks of it."""


@dataclass(frozen=True)
class Candidate:
    answer: str
    date: dates.When
    """Its evidence's date, or the closed-book model's cutoff."""
    confidence: float
    """c: the chance that the answer was right on that date."""
    evidence: Evidence | None = None
    calibrated: bool = True
    since: dates.When | None = None
    """When the evidence says that the answer began to hold."""
    relevance: float = 0.0
    """Of its passage to the question."""
    gap: int = 0
    """m: the days between the time asked about and the time that the evidence covers."""
    distance: int = 0
    """Which of two candidates speaks better for that time: the gap, but far longer for mere hindsight."""
    lag: int = 0
    """The days by which the event that names the answer came before the document that tells of it."""
    premature: bool = False
    """The evidence says that the answer began after the time asked about."""
    adjusted: float = 0.0
    """The chance that it is right on the day asked about. The rerank sets it."""

    @property
    def source(self) -> str:
        return self.evidence.snapshot if self.evidence else CLOSED_BOOK

    @property
    def replaced(self) -> bool:
        return bool(self.evidence and self.evidence.replaced)

    @property
    def withdrawn(self) -> bool:
        return bool(self.evidence and self.evidence.withdrawn)


def stated_start(answer: str, text: str) -> dates.When | None:
    """The date in "Boris Johnson (since 24 July 2019)" or "Since 2019 it has been Boris Johnson"."""
    return next(iter(_dates_near(dates.STATED_START, answer, text)), None)


def stated_period(answer: str, text: str, *, bracketed: bool) -> tuple[datetime.date, datetime.date] | None:
    """The first and last day in "Cameron was prime minister from 2010 to 2016" or "Cameron (2010-2016)"."""
    found = _dates_near(_RANGE, answer, text if bracketed else text.replace("(", " "))
    return (found[0].first, found[1].day) if found else None


def narrated(answer: str, text: str) -> dates.When | None:
    """The year that a story has reached at "Brown took over", if the answer is told of only in the past."""
    told = sentences(text)
    naming = [i for i, sentence in enumerate(told) if answer in sentence]
    if not naming or _YEAR.search(answer) or any(_PRESENT.search(told[i]) for i in naming):
        return None
    if not _PAST.search(told[naming[-1]]):
        return None
    years = next(filter(None, map(_YEAR.findall, told[naming[-1] :: -1])), None)
    return dates.When.of(max(map(int, years))) if years else None


def sentence_of(answer: str, text: str) -> str:
    return next((sentence for sentence in sentences(text) if answer in sentence), "")


def _dates_near(pattern: re.Pattern[str], answer: str, text: str) -> list[dates.When]:
    """The dates of a match shortly after the answer, or at the start of its sentence."""
    before, _, after = sentence_of(answer, text).partition(answer or ".")
    match = pattern.search(after)
    if not match or match.start() > _NEAR or _OTHER_SUBJECT.search(after[: match.start()]):
        match = pattern.match(before)
    try:
        return list(map(dates.parse, match.groups())) if match else []
    except FactspanError:  # "since 31 June 2019"
        return []
