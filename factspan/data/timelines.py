"""Data sets of facts with their start and end: TimeQA, YAGO11k, DyKnow and CLARK-News."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any
from urllib.parse import unquote

from factspan import dates
from factspan.data.pack import DataPack
from factspan.dates import When
from factspan.errors import FactspanError

DYKNOW_COLLECTED = date(2023, 12, 13)
CLARK_COLLECTED = date(2024, 4, 25)


@dataclass(frozen=True)
class Spell:
    """The time for which one answer to a question held."""

    question: str
    answer: str
    start: When
    end: When | None
    """None if it still held when the data was collected."""
    written: str = ""
    """The question as a person wrote it, with its period."""

    @property
    def undated(self) -> str:
        """The written question without its period."""
        return " ".join(_PERIOD.sub("", self.written or self.question).split()).strip(" ,?")

    @property
    def days(self) -> int:
        """Counted as for SituatedQA."""
        assert self.end
        return (self.end.first - self.start.first).days or 30


def _in_order(start: When | None, end: When | None) -> bool:
    return bool(start and (not end or end.day >= start.first))


def _partial(text: str) -> When | None:
    """A date whose unknown month or day is written as 00 or ##."""
    match = re.match(r"\+?(\d{4})-(..)-(..)", text)
    try:
        return When.of(*(int(p) for p in match.groups() if p not in ("00", "##"))) if match else None
    except ValueError:
        return None


_PERIOD = re.compile(
    r"\b(?:from|between|in) ((?:[a-z]{3,9} )?\d{4}) (?:to|and|until) ((?:[a-z]{3,9} )?\d{4})", re.I
)


def timeqa_records(data: DataPack, split: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each subject with its record. A tenth of train's subjects are the dev split."""
    for record in data.json(f"timeqa/human_annotated_{'test' if split == 'test' else 'train'}.json.gz"):
        subject = unquote(record["link"].removeprefix("/wiki/")).replace("_", " ")
        if split == "test" or (zlib.crc32(subject.encode()) % 10 == 0) == (split == "dev"):
            yield subject, record


def timeqa(data: DataPack, split: str) -> list[Spell]:
    """The answerable questions that name a period."""
    meanings = {key: relation["meaning"] for key, relation in data.json("timeqa/relations.json").items()}
    spells = []
    for subject, record in timeqa_records(data, split):
        question = f"what is the {meanings[record['type']]} of {subject}"
        for written, answers in record["questions"]:
            if (period := _PERIOD.search(written)) and (answer := answers[0]["answer"]):
                try:
                    start, end = map(dates.parse, period.groups())
                except FactspanError:
                    continue
                if end.first >= start.first:
                    spells.append(Spell(question, answer, start, end, written))
    return spells


def yago_names(data: DataPack) -> dict[str, str]:
    return {
        row[1]: re.sub(r" \(.*", "", row[0].strip("<>").replace("_", " "))
        for row in data.tsv("yago11k/entity2id.txt")
    }


# The other relations are events (born, died, won, created), which have no duration.
_YAGO_QUESTIONS = {
    "<worksAt>": "where does {} work",
    "<playsFor>": "who does {} play for",
    "<isMarriedTo>": "who is {} married to",
    "<owns>": "what does {} own",
    "<isAffiliatedTo>": "which party does {} belong to",
}


def yago(data: DataPack) -> list[Spell]:
    """The train facts with a known end: a blank one may mean either ongoing or unknown."""
    names = yago_names(data)
    relations = {number: name for name, number, *_ in data.tsv("yago11k/relation2id.txt")}
    spells = []
    for subject, relation, answer, *period in data.tsv("yago11k/train.txt"):
        start, end = map(_partial, period)
        question = _YAGO_QUESTIONS.get(relations[relation])
        if question and start and end and _in_order(start, end):
            spells.append(Spell(question.format(names[subject]), names[answer], start, end))
    return spells


def dyknow(data: DataPack) -> list[Spell]:
    def timelines(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
        if "answers" in node:
            yield node
        else:
            for child in node.values():
                yield from timelines(child)

    spells = []
    for timeline in timelines(data.json("dyknow/qa_generated.json")):
        for entry in timeline["answers"]:
            answer, *fields = entry.split(" |")
            period = {field[0]: _partial(field[2:].strip()) for field in fields}
            start, end = period.get("S"), period.get("E")
            if start and _in_order(start, end):
                spells.append(Spell(timeline["questions"][0], answer, start, end))
    return spells


def half(subject: str) -> str:
    """The split of a data set that has none: half of its subjects are kept for testing."""
    return "test" if zlib.crc32(subject.encode()) % 2 else "dev"


def clark_rows(data: DataPack, split: str) -> list[dict[str, str]]:
    """The open questions about one split's subjects."""
    subjects = {row["subjectLabel"] for row in data.csv("clark_news/property_to_results.csv")} - {""}
    rows = []
    for row in data.csv("clark_news/questions.csv"):
        if row["Answer"] not in ("yes", "no"):
            named = [subject for subject in subjects if subject in row["Question"]]
            if named and half(max(named, key=lambda subject: (len(subject), subject))) == split:
                rows.append(row)
    return rows


def clark(data: DataPack, split: str) -> list[Spell]:
    def when(text: str) -> When | None:
        return _partial(text.replace("-01-01T", "-00-00T"))  # 1 January stands for a year

    spells = []
    for row in clark_rows(data, split):
        start, end = when(row["Start timestamp"]), when(row["End timestamp"])
        if end and end.first >= CLARK_COLLECTED:
            end = None
        if start and _in_order(start, end):
            spells.append(Spell(row["Question"], row["Answer"], start, end))
    return spells
