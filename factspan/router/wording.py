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
    reading = answer.reading
    source = (evidence.title, evidence.text) if evidence else ()
    if reading.period.day < answer.as_of and best.gap == 0:  # the question's own date dates the sentence
        return Fact(reading.dated, best.answer, answer.as_of, None, *source)
    lasting = answer.lifetime.p_changed(max(10 * YEAR, best.gap)) < _LASTING
    return Fact(reading.plain, best.answer, answer.as_of, None if lasting else best.date, *source)


def _abstention(answer: Answer) -> str:
    if answer.answer is None and answer.evidence:
        return f'The closest passage, from {answer.evidence.date.spelled()}, says: "{answer.evidence.text}"'
    if answer.answer is None:
        return "I don't know."
    if answer.evidence and answer.reason == WITHDRAWN:
        known = answer.evidence.date.spelled(Precision.MONTH)
        return f"I don't know. The last known answer, as of {known}, was {answer.answer.rstrip('.')}."
    return f"I don't know. My best guess is {answer.answer.rstrip('.')}."
