"""m: how far the time asked about lies from the time that a candidate's evidence covers."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import date

from factspan.qa.candidates import Candidate, stated_period
from factspan.router.reading import Reading


def placed(candidate: Candidate, reading: Reading) -> Candidate:
    """The candidate with its `gap`, and marked if its answer began only after the time asked about."""
    period = reading.period
    first, last = _covered(candidate, reading)
    gap = max((first - period.day).days, (period.first - last).days, 0)
    stated = candidate.since or (reading.target and _stated(candidate))
    return replace(candidate, gap=gap, premature=bool(stated) and first > period.day)


def _stated(candidate: Candidate) -> tuple[date, date] | None:
    return stated_period(candidate.answer, candidate.evidence.text) if candidate.evidence else None


def _covered(candidate: Candidate, reading: Reading) -> tuple[date, date]:
    written, evidence, target = candidate.date.day, candidate.evidence, reading.target
    if candidate.since:
        return candidate.since.first, max(written, candidate.since.first)
    if not target:
        return written, written
    if not evidence:  # asked about a time before its cutoff, a model answers about that time
        return date.min, written
    if stated := _stated(candidate):
        return stated
    if target.first <= written and re.search(rf"\b{target.day.year}\b", f"{evidence.title} {evidence.text}"):
        return target.first, written
    return written, written
