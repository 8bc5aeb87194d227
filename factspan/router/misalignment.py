"""m: how far the time asked about lies from the time that a candidate's evidence covers."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import date

from factspan.qa.candidates import Candidate, narrated, sentence_of, stated_period
from factspan.router.reading import Reading

HINDSIGHT = 10
"""Text written after the time asked about, and silent on it, counts as this many times further off
than the version that was in force then."""


def placed(candidate: Candidate, reading: Reading) -> Candidate:
    """The candidate with its `gap` and `distance`, and marked if its answer began only later."""
    period, written, evidence = reading.period, candidate.date.day, candidate.evidence

    def days_to(first: date, last: date) -> int:
        return max((first - period.day).days, (period.first - last).days, 0)

    if stated := _stated(candidate, reading):
        gap = days_to(*stated)
        return replace(candidate, gap=gap, distance=gap, premature=stated[0] > period.day)
    if not evidence:  # asked about a time before its cutoff, a model answers about that time
        gap = days_to(date.min if reading.target else written, written)
        return replace(candidate, gap=gap, distance=gap)

    def names_target(text: str) -> bool:
        return period.day != reading.question.as_of and bool(re.search(rf"\b{period.day.year}\b", text))

    gap = days_to(written, written)
    distance = gap * (HINDSIGHT if written > period.day else 1)
    if names_target(f"{evidence.title} {sentence_of(candidate.answer, evidence.text)}"):
        gap = distance = 0
    elif written > period.day and names_target(evidence.text):  # it may speak of that year, or may not
        gap = 0
    event = narrated(candidate.answer, evidence.text) if reading.in_present_tense else None
    lag = max((min(written, period.first) - event.day).days, 0) if event else 0
    return replace(candidate, gap=gap, distance=distance, lag=lag)


def _stated(candidate: Candidate, reading: Reading) -> tuple[date, date] | None:
    """The days for which the evidence says that the answer held."""
    if candidate.since:
        return candidate.since.first, max(candidate.date.day, candidate.since.first)
    if candidate.evidence and (reading.target or reading.in_present_tense):
        # In brackets, years are as often a life or a career as a term of office.
        return stated_period(candidate.answer, candidate.evidence.text, bracketed=bool(reading.target))
    return None
