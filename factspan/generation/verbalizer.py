"""Stage 7: one sentence, from a generator that is prompted with the day's timestamp."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import Protocol

from factspan.data.dated import Dated
from factspan.dates import Precision, When, spell_duration
from factspan.generation.casing import as_evidence_writes, cased, respelled, spellings
from factspan.generation.english import in_each_tense, tidied
from factspan.generation.facts import Fact, filled, sentence
from factspan.generation.faithful import is_faithful
from factspan.generation.generator import Generator
from factspan.generation.statements import by_rule
from factspan.profiles import ModelSpec
from factspan.text import capitalised

MAX_TOKENS = 64
_BEAMS = 8


class Verbalizer(Protocol):
    def sentences(self, facts: Sequence[Fact]) -> list[str]: ...


def source(fact: Fact, question: str, *, recase: bool = True, age: bool = True) -> str:
    """What follows the timestamp. `recase` is off only for training sentences whose capitals are unknown."""
    when = "Over. " if fact.over else ""
    if fact.known:  # a small model is poor at subtracting dates, so it is told the age too
        ago = f", {spell_duration(max(fact.age, 1))} ago" if age else ""
        when = f"Known {fact.known.spelled(Precision.MONTH)}{ago}. "
    return f"{when}Q: {question} A: {fact.answer[:100]} {'Say' if recase else 'Copy'}:"


class T5Verbalizer:
    def __init__(self, spec: ModelSpec, generator: Generator | None = None) -> None:
        self.generator = generator or Generator(spec)
        self._spellings = spellings(self.generator.network.tokenizer.pieces())

    def sentences(self, facts: Sequence[Fact]) -> list[str]:
        return list(map(sentence, self._statements(facts), facts))

    def statements(self, questions: Sequence[str], answers: Sequence[str]) -> list[str]:
        """Undated and without a full stop, for the duration models that read statements."""
        facts = [Fact(q, a, date(2021, 1, 1)) for q, a in zip(questions, answers, strict=True)]
        return list(map(capitalised, self._statements(facts)))

    def asked(self, fact: Fact) -> str:
        """The question as the model reads it."""
        return cased(tidied(fact.question), fact.title, fact.passage, self._spellings)

    def row(self, fact: Fact, *, age: bool = True) -> Dated:
        return Dated(source(fact, self.asked(fact), age=age), When(fact.as_of))

    def drafts(self, facts: Sequence[Fact], beams: int = 1) -> list[str | None]:
        """For each fact the model's best statement that passes the check, if any does."""
        found = self.generator.candidates([self.row(fact) for fact in facts], beams, MAX_TOKENS)
        if beams > 1:  # a second try may also have its tense put right by rule
            found = [[option for text in texts for option in in_each_tense(text)] for texts in found]
        return list(map(self._first_to_pass, found, facts))

    def _first_to_pass(self, statements: Sequence[str], fact: Fact) -> str | None:
        asked = self.asked(fact)
        mended = (as_evidence_writes(respelled(text, asked), asked, fact.passage) for text in statements)
        return next((filled(text, fact.answer) for text in mended if passes(text, fact)), None)

    def retried(self, facts: Sequence[Fact], drafts: Sequence[str | None]) -> list[str | None]:
        """Beam search is slower, so it is kept for the few that greedy search got wrong."""
        again = iter(self.drafts([f for f, draft in zip(facts, drafts, strict=True) if not draft], _BEAMS))
        return [draft or next(again) for draft in drafts]

    def _statements(self, facts: Sequence[Fact]) -> list[str]:
        drafts = self.retried(facts, self.drafts(facts))
        return [
            draft or by_rule(self.asked(fact), fact.answer, past=fact.past)
            for draft, fact in zip(drafts, facts, strict=True)
        ]


def passes(statement: str, fact: Fact) -> bool:
    return is_faithful(statement, tidied(fact.question), fact.answer, past=fact.past)
