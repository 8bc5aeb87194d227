"""A possible answer, with its confidence and its date."""

from __future__ import annotations

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass

from factspan import dates
from factspan.errors import FactspanError
from factspan.indexes.passages import sentences
from factspan.indexes.store import Evidence

CLOSED_BOOK = "closed-book"

_START = re.compile(rf"\b(?:since|effective(?: from)?|starting(?: from| on| in)?) ({dates.IN_PROSE})", re.I)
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

    def begun_by(self, day: datetime.date) -> bool:
        """False for what is only announced: "effective 1 March" in a memo from January."""
        return self.since is None or self.since.first <= day


def stated_start(answer: str, text: str) -> dates.When | None:
    """The date in "Boris Johnson (since 24 July 2019)" or "Since 2019 it has been Boris Johnson"."""
    sentence = next((sentence for sentence in sentences(text) if answer in sentence), "")
    before, _, after = sentence.partition(answer)
    match = _START.search(after)
    if not match or match.start() > _NEAR:
        match = _START.match(before)
    if match:
        with suppress(FactspanError):  # "since 31 June 2019"
            return dates.parse(match[1])
    return None
