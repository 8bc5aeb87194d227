"""SituatedQA (Zhang and Choi, 2021): search queries with the timelines of their answers."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Any

from factspan.data.pack import DataPack
from factspan.dates import When
from factspan.text import normalise

WIKIPEDIA_2018 = date(2018, 12, 20)
WIKIPEDIA_2021 = date(2021, 2, 20)


@dataclass(frozen=True)
class Timeline:
    answers: tuple[str, ...]
    start: When | None
    previous_answers: tuple[str, ...]
    previous_start: When | None

    @property
    def previous_days(self) -> int | None:
        """How long the previous answer held, as the paper counts it: less than a year's precision is 30."""
        if not (self.start and self.previous_start):
            return None
        days = (self.start.first - self.previous_start.first).days
        return None if days < 0 else days or 30


@dataclass(frozen=True)
class Situated:
    question: str
    answers_2018: tuple[str, ...]
    timelines: tuple[Timeline, ...]
    """One from each annotator; none if the answer does not depend on time."""

    @property
    def timeline(self) -> Timeline | None:
        return self.timelines[-1] if self.timelines else None

    @property
    def changed(self) -> bool:
        """Between 2018 and 2021."""
        return bool(self.timeline and self.timeline.start and self.timeline.start.day.year >= 2019)

    @property
    def answers_2021(self) -> tuple[str, ...]:
        """An answer that has not changed may be worded as it was in 2018."""
        current = self.timeline.answers if self.timeline else ()
        return current if self.changed else (*self.answers_2018, *current)


def situated(data: DataPack, split: str) -> list[Situated]:
    return [
        Situated(row["question"], tuple(row["nq_answers"]), tuple(map(_timeline, row["timelines"] or [])))
        for row in data.json_lines(f"situatedqa/raw_data/temp.{split}.jsonl")
    ]


def _timeline(row: dict[str, Any]) -> Timeline:
    answers, previous = (tuple(filter(None, row[f"{which}_answers"] or ())) for which in ("cur", "prev"))
    return Timeline(answers, _start(row["cur_start"]), previous, _start(row["prev_start"]))


def _start(start: dict[str, int | None] | None) -> When | None:
    try:
        return When.of(start["year"], start["month"], start["date"]) if start and start["year"] else None
    except ValueError:
        return None


def dependence(data: DataPack, split: str) -> dict[str, bool]:
    """Whether each question's answer depends on time; these come from four more QA data sets too."""
    rows = data.json_lines(f"situatedqa/id_data/temp.{split}.jsonl")
    return {row["question"]: row["is_dependent"] == "yes" for row in rows}


def overlap_key(question: str) -> str:
    return normalise(question).replace(" ", "")


def held_out(data: DataPack) -> set[str]:
    """The keys of all dev and test questions. They recur in other data sets, and must not be trained on."""
    return {
        overlap_key(question)
        for split in ("dev", "test")
        for question in [*dependence(data, split), *(row.question for row in situated(data, split))]
    }
