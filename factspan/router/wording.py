"""Puts answers into sentences: the verbalizer words those that the system stands by."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from factspan.dates import YEAR, Precision
from factspan.generation.verbalizer import Fact, Verbalizer
from factspan.router.answer import Answer
from factspan.router.decision import WITHDRAWN

_LASTING = 0.15
"""A fact less likely than this to change within ten years is told without a date."""


def with_sentences(answers: Sequence[Answer], verbalizer: Callable[[], Verbalizer]) -> list[Answer]:
    facts = [_fact(answer) for answer in answers if not answer.abstained]
    sentences = iter(verbalizer().sentences(facts) if facts else [])
    return [replace(a, sentence=_abstention(a) if a.abstained else next(sentences)) for a in answers]


def _fact(answer: Answer) -> Fact:
    best, evidence = answer.candidates[0], answer.evidence
    horizon = max(10 * YEAR, (answer.as_of - best.date.day).days)
    known = None if answer.lifetime.p_changed(horizon) < _LASTING else best.date
    source = (evidence.title, evidence.text) if evidence else ()
    return Fact(answer.question, best.answer, answer.as_of, known, *source)


def _abstention(answer: Answer) -> str:
    if answer.answer is None:
        return "I don't know."
    if answer.evidence and answer.reason == WITHDRAWN:
        known = answer.evidence.date.spelled(Precision.MONTH)
        return f"I don't know. The last known answer, as of {known}, was {answer.answer.rstrip('.')}."
    return f"I don't know. My best guess is {answer.answer.rstrip('.')}."
