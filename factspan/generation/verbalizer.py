"""Stage 7: one sentence, from a prompt that opens with the day's timestamp (Cao and Wang, 2022)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Protocol

from factspan.dates import YEAR, Precision, When, spell_duration
from factspan.generation.statements import by_rule, is_faithful
from factspan.models.decoding import greedy
from factspan.models.network import Network
from factspan.profiles import VerbalizerSpec
from factspan.text import capitalised, recase

SLOT = "@"
"""The model writes this where the answer goes, so the answer is always given word for word."""
_MAX_TOKENS = 48


@dataclass(frozen=True)
class Fact:
    question: str
    answer: str
    as_of: date
    known: When | None = None
    """The date of the evidence. A fact that does not change has none."""
    title: str = ""
    passage: str = ""

    @property
    def age(self) -> int:
        return (self.as_of - self.known.day).days if self.known else 0

    @property
    def old(self) -> bool:
        """Told in the past tense. From this age on, the prompt counts in years."""
        return self.age >= 1.5 * YEAR


class Verbalizer(Protocol):
    def sentences(self, facts: Sequence[Fact]) -> list[str]: ...


def prompt(timestamp: str, fact: Fact, *, cased: bool = True) -> str:
    """`cased` is off only for training sentences that come in lower case."""
    today = timestamp.replace("{date}", When(fact.as_of).spelled())
    known = f" Known {spell_duration(max(fact.age, 1))} ago." if fact.known else ""
    return f"{today}{known} Q: {_asked(fact)} A: {fact.answer} {'Say' if cased else 'lower'}:"


def _asked(fact: Fact) -> str:
    """The question with the capitals that the evidence gives its names."""
    mid_sentence = re.sub(r"(^|[.!?] )\w+", " ", fact.passage)
    return recase(fact.question.rstrip(" ?.!"), f"{fact.title} {mid_sentence}")


class T5Verbalizer:
    def __init__(self, spec: VerbalizerSpec) -> None:
        self._timestamp = spec.timestamp
        self._network = Network("AutoModelForSeq2SeqLM", spec)

    def sentences(self, facts: Sequence[Fact]) -> list[str]:
        return [_dated(s, fact) for s, fact in zip(self._statements(facts), facts, strict=True)]

    def statements(self, questions: Sequence[str], answers: Sequence[str]) -> list[str]:
        """Undated, for the duration models that read statements. The timestamp then has no effect."""
        return self._statements(
            [Fact(q, a, date(2021, 1, 1)) for q, a in zip(questions, answers, strict=True)]
        )

    def drafts(self, facts: Sequence[Fact]) -> list[str | None]:
        """The model's statements, with None for each that fails the check."""
        outputs = greedy(self._network, [prompt(self._timestamp, fact) for fact in facts], _MAX_TOKENS)
        return [
            capitalised(output.text).replace(SLOT, fact.answer)
            if output.finished and output.text.count(SLOT) == 1 and is_faithful(output.text, fact.question)
            else None
            for output, fact in zip(outputs, facts, strict=True)
        ]

    def _statements(self, facts: Sequence[Fact]) -> list[str]:
        return [
            draft or by_rule(_asked(fact), fact.answer, past=fact.old)
            for draft, fact in zip(self.drafts(facts), facts, strict=True)
        ]


def _dated(statement: str, fact: Fact) -> str:
    if fact.known:
        finest = Precision.DAY if 0 < fact.age < 31 else Precision.MONTH
        statement += f"{'' if fact.old else ','} as of {fact.known.spelled(finest)}"
    return statement if statement.endswith(".") else f"{statement}."
