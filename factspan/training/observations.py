"""What each data set says about how long facts last, in the one form that the survival model learns from."""

from __future__ import annotations

import math
import random
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from factspan.data import timelines
from factspan.data.pack import DataPack, everyday_questions
from factspan.data.situatedqa import WIKIPEDIA_2021, dependence, held_out, overlap_key, situated
from factspan.data.timelines import Spell
from factspan.dates import YEAR, When
from factspan.duration.lifetime import Floats, remaining_survival, whole_survival
from factspan.errors import choice


@dataclass(frozen=True)
class Observed:
    """A duration between two bounds. Without an upper one it is right-censored, and may be never."""

    low: float
    high: float = math.inf
    remaining: bool = False
    """It is the time between an arbitrary day and a change, not an answer's whole duration."""
    weight: float = 1.0
    days: float | None = None
    """The whole duration as one number, for an answer that was seen to end."""
    trust: float = 1.0
    """How much that number counts towards the median."""

    def likelihoods(self) -> Floats:
        """The chance of seeing this if the fact never changes, and then under each pace."""
        survival = remaining_survival if self.remaining else whole_survival
        if self.high == math.inf:
            return np.append(1.0, survival(self.low))
        return np.append(0.0, survival(self.low) - survival(self.high))


NEVER = Observed(1e4 * YEAR)
CHANGES = Observed(0, 100 * YEAR)
_WHOLE_SHARE = 0.3


@dataclass(frozen=True)
class Example:
    question: str
    answer: str | None
    observed: tuple[Observed, ...]


def about(days: float, weight: float = 1.0) -> Observed:
    return Observed(days / 1.6, days * 1.6, weight=weight, days=days)


def between(start: When, end: When, *, remaining: bool = False) -> Observed:
    """The time from one date to another, as exactly as their precision allows."""
    days = max((end.middle - start.middle).days, 0)
    slack = max(days / 5, *((when.day - when.first).days + 1 for when in (start, end))) / 2
    return Observed(max(days - slack, 0), days + slack, remaining, days=None if remaining else days or 30)


def _from_situatedqa(data: DataPack) -> Iterator[Example]:
    rows = situated(data, "train")
    for row in rows:
        if not (timeline := row.timeline):
            yield Example(row.question, row.answers_2018[0], (NEVER,))
            continue
        observed = []
        if timeline.start and timeline.start.first <= WIKIPEDIA_2021:
            # Looking back from an arbitrary day to the last change is like looking forward to the next.
            start = timeline.start.known_by(WIKIPEDIA_2021)
            observed.append(between(start, When(WIKIPEDIA_2021), remaining=True))
        if timeline.start and timeline.previous_start and timeline.previous_days:
            # These are the only durations of questions that people really asked.
            observed.append(replace(between(timeline.previous_start, timeline.start), trust=3))
        answer = (timeline.previous_answers or row.answers_2018)[0]
        # Annotators who found no dates at all were mostly looking at facts that hardly change.
        yield Example(row.question, answer, tuple(observed) or (Observed(3 * YEAR, remaining=True),))
    timed = {row.question for row in rows}
    for question, dependent in dependence(data, "train").items():
        if question not in timed:
            yield Example(question, None, (replace(CHANGES if dependent else NEVER, weight=0.5),))


def _from_spells(spells: Iterable[Spell], collected: date | None, weight: float) -> Iterator[Example]:
    """Histories, as a question asked on an arbitrary day meets them: long spells cover more days."""
    rng = random.Random(0)
    histories: dict[str, list[Spell]] = defaultdict(list)
    for spell in spells:
        histories[spell.question].append(spell)
    for question, history in histories.items():
        ended = [between(spell.start, spell.end) for spell in history if spell.end]
        spans = [(o.days or 0, True) for o in ended]
        spans += [
            (max((collected - s.start.middle).days, 1), False) for s in history if collected and not s.end
        ]
        # The weight of a history grows slowly with its length, so that long ones do not dominate.
        share = weight / math.sqrt(len(spans))
        observed = [replace(o, weight=share * _WHOLE_SHARE) for o in ended]
        for days, seen_to_end in rng.choices(spans, [days for days, _ in spans], k=2 * len(spans)):
            left = days * rng.uniform(0.01, 1)
            observed.append(Observed(left / 1.2, left * 1.2 if seen_to_end else math.inf, True, share / 2))
        yield from _in_both_styles(Example(question, history[-1].answer, tuple(observed)))


def _from_timeqa(data: DataPack) -> Iterator[Example]:
    spells = timelines.timeqa(data, "train")
    yield from _from_spells(spells, None, 0.5)
    # The same facts asked about a past period, as people wrote them, never change.
    for spell in {spell.question: spell for spell in spells}.values():
        yield Example(spell.written, spell.answer, (replace(NEVER, weight=0.5),))


def _from_yago(data: DataPack) -> list[Example]:
    """Five wordings cannot teach much, so a sample will do."""
    examples = list(_from_spells(timelines.yago(data), None, 0.3))
    return random.Random(0).sample(examples, min(len(examples), 1200))


def _from_evergreen(data: DataPack) -> Iterator[Example]:
    for name, weight in (("train", 0.7), ("train_synth", 0.3)):
        for row in data.csv(f"evergreenqa/{name}.csv"):
            # Its labellers count currencies and capitals as changing, so no bound is too long.
            label = NEVER if float(row["is_evergreen"]) else Observed(0, 1000 * YEAR)
            yield Example(row["English"], None, (replace(label, weight=weight),))


_RECENCY_DAYS = {
    "An-Hour": 1 / 24,
    "A-Few-Hours": 1 / 6,
    "A-Day": 1,
    "A-Few-Days": 3,
    "A-Week": 7,
    "A-Few-Weeks": 20,
    "A-Month": 30,
    "A-Few-Months": 110,
    "A-Year": YEAR,
    "A-Few-Years": 3 * YEAR,
    "Many-Years": 15 * YEAR,
}


def _from_recency(data: DataPack) -> Iterator[Example]:
    for row in data.json("recencyqa/RecencyQA.json"):
        if row["source"] == "llm-generated":  # the others are questions of test sets
            observed = tuple(
                replace(about(_RECENCY_DAYS[label]) if label in _RECENCY_DAYS else NEVER, weight=0.3 * share)
                for label, share in row["label_distribution"].items()
            )
            example = Example(row["question"], None, tuple(replace(o, trust=0.1) for o in observed))
            yield from _in_both_styles(example) if "current" in example.question else [example]


def _from_everyday(_: DataPack) -> Iterator[Example]:
    for days, question in everyday_questions():
        if days == "never":
            yield Example(question, None, (replace(NEVER, weight=2),))
        else:
            yield from _in_both_styles(
                Example(question, None, (replace(about(float(days), weight=2), trust=0.5),))
            )


def _in_both_styles(example: Example) -> Iterator[Example]:
    """With and without "current". Quick sources use the word and slow ones do not, but it tells no pace."""
    question = example.question
    other = re.sub(r" (current|currently|right now)\b", "", question)
    if other == question:
        other, found = re.subn(r"\b(is|'s) the ", r"\1 the current ", question, count=1)
        other = other if found else f"{question} currently"
    halves = tuple(replace(o, weight=o.weight / 2) for o in example.observed)
    return (Example(text, example.answer, halves) for text in (question, other))


SOURCES: dict[str, Callable[[DataPack], Iterable[Example]]] = {
    "situatedqa": _from_situatedqa,
    "timeqa": _from_timeqa,
    "yago11k": _from_yago,
    "dyknow": lambda data: _from_spells(timelines.dyknow(data), timelines.DYKNOW_COLLECTED, 1.0),
    # CLARK chose facts for having changed within three years, so it makes every kind of fact look quick.
    "clark": lambda data: _from_spells(timelines.clark(data, "dev"), timelines.CLARK_COLLECTED, 0.1),
    "evergreenqa": _from_evergreen,
    "recencyqa": _from_recency,
    "everyday": _from_everyday,
}


def training_examples(data: DataPack, without: Collection[str] = ()) -> list[Example]:
    for name in without:
        choice("source", name, SOURCES)
    banned = held_out(data) | {overlap_key(row["English"]) for row in data.csv("evergreenqa/test.csv")}
    examples = (example for name, read in SOURCES.items() if name not in without for example in read(data))
    return [example for example in examples if overlap_key(example.question) not in banned]
