"""A question's answers over time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from factspan.router.answer import Answer
from factspan.text import normalise


@dataclass(frozen=True)
class Period:
    start: date
    end: date | None
    """The day on which the index first says something else; None while the answer stands."""
    answer: Answer
    """As it was given on the first day, with its source."""

    def to_dict(self) -> dict[str, Any]:
        """The object that `timeline --json` prints."""
        given = self.answer.to_dict()
        days = {"start": self.start.isoformat(), "end": self.end and self.end.isoformat()}
        return days | {key: given[key] for key in ("answer", "confidence", "abstained", "reason", "evidence")}


def merged(answers: Sequence[Answer]) -> list[Period]:
    """Runs of one answer, from answers in order of date. Unknown stretches before the first are left out."""

    def said(answer: Answer) -> str | None:
        return None if answer.abstained else normalise(answer.answer or "")

    periods: list[Period] = []
    for answer in answers:
        if said(answer) != (said(periods[-1].answer) if periods else None):
            if periods:
                periods[-1] = replace(periods[-1], end=answer.as_of)
            periods.append(Period(answer.as_of, None, answer))
    return periods
