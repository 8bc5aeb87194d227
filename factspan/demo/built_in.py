"""A model-written corpus of well-known facts on two dates, and a tour of it."""

from __future__ import annotations

from datetime import date
from pathlib import Path

from factspan.data.documents import Document
from factspan.data.questions import Question
from factspan.indexes.sources import RowFile

EARLIER, LATER = date(2018, 12, 20), date(2021, 2, 20)

_CHANGED = "Who is the prime minister of the United Kingdom?"
TOUR = [
    ("A fact that changed, at two dates", [Question(_CHANGED, EARLIER), Question(_CHANGED, LATER)]),
    ("The same evidence, years later", [Question(_CHANGED, date(2025, 1, 1))]),
    ("A fact that lasts", [Question("Who wrote Pride and Prejudice?", date(2025, 1, 1))]),
    ("A question that the corpus cannot answer", [Question("Who is the mayor of Reykjavik?", LATER)]),
]


def snapshots() -> dict[date, list[Document]]:
    folder = Path(__file__).parent
    return {day: list(RowFile(folder / f"{day}.jsonl").documents()) for day in (EARLIER, LATER)}
