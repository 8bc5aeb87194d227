"""Answers as people and programs read them."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from factspan.dates import YEAR, spell_duration

if TYPE_CHECKING:
    from factspan.duration.lifetime import Lifetime
    from factspan.router.answer import Answer
    from factspan.router.timeline import Period


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def table(rows: Sequence[Sequence[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def indented(rows: Sequence[Sequence[object]]) -> str:
    return textwrap.indent(table(rows), "  ")


def outlook(lifetime: Lifetime) -> str:
    days = lifetime.ttl(risk=0.5)
    return "not expected to change" if days > 50 * YEAR else f"about {spell_duration(days)} more"


def summary(answer: Answer) -> str:
    headline = answer.sentence or answer.answer or "I don't know."
    if answer.abstained and answer.answer and not answer.sentence:
        headline = f"I don't know. Best guess: {answer.answer}"
    rows: list[tuple[str, str]] = [("abstained", answer.reason)] if answer.reason else []
    if answer.answer:
        rows.append(
            ("confidence", f"{answer.confidence:.0%}{'' if answer.calibrated else ' (not calibrated)'}")
        )
    if answer.answer or answer.evidence:
        rows.append(("source", _source(answer)))
    if not answer.abstained and answer.reading.period.day == answer.as_of:
        doubtful = answer.lifetime.p_changed(answer.candidates[0].gap) >= 0.5
        rows.append(("will last", "probably changed already" if doubtful else outlook(answer.lifetime)))
    return f"{headline}\n{indented(rows)}"


def _source(answer: Answer) -> str:
    if evidence := answer.evidence:
        named = evidence.id if evidence.title in ("", evidence.id) else f"{evidence.title} ({evidence.id})"
        dated = evidence.date.isoformat()
        return f"{named}, {dated}" + (
            "" if evidence.snapshot == dated else f", in snapshot {evidence.snapshot}"
        )
    cutoff = f", up to {answer.candidates[0].date.isoformat()}" if answer.candidates else ""
    return f"the closed-book model's memory{cutoff}"


def periods(found: Sequence[Period]) -> str:
    rows = [
        (p.start, p.end or "", "(not known)", "", "")
        if p.answer.abstained
        else (p.start, p.end or "", p.answer.answer, f"{p.answer.confidence:.0%}", _source(p.answer))
        for p in found
    ]
    return table([("from", "until", "answer", "confidence", "source"), *rows])


def why(answer: Answer) -> str:
    route = answer.route
    lines = [
        f"{'Looked up' if route else 'Not looked up'}: {route.reason} (P(changed) = {route.p_changed:.0%})."
    ]
    if target := answer.reading.target:
        lines.append(f"The question asks about {target.isoformat()}.")
    if answer.candidates:
        rows = [
            (c.answer, c.source, c.date.isoformat(), f"{c.confidence:.0%}", f"{c.adjusted:.0%}")
            for c in answer.candidates
        ]
        lines.append(indented([("candidate", "source", "date", "confidence", "adjusted"), *rows]))
    if answer.evidence:
        lines.append(textwrap.fill(f"Passage: {answer.evidence.text}", 100))
    return "\n".join(lines)
