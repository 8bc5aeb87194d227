"""Puts answers into sentences: the verbalizer words those that the system stands by."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from factspan.dates import YEAR, Precision
from factspan.generation.facts import Fact, is_grounded, plain_sentence
from factspan.generation.verbalizer import Verbalizer
from factspan.router.answer import Answer
from factspan.router.decision import WITHDRAWN

_LASTING = 0.15
"""A fact less likely than this to change within ten years is told without a date."""


def with_sentences(answers: Sequence[Answer], verbalizer: Callable[[], Verbalizer]) -> list[Answer]:
    """Whoever's the verbalizer is, a sentence that fails the check gives way to a plain one."""
    facts = [_fact(answer) for answer in answers if not answer.abstained]
    written = zip(verbalizer().sentences(facts) if facts else [], facts, strict=True)
    sentences = (text if text and is_grounded(text, fact) else plain_sentence(fact) for text, fact in written)
    return [replace(a, sentence=_abstention(a) if a.abstained else next(sentences)) for a in answers]


def _fact(answer: Answer) -> Fact:
    best, evidence, reading = answer.candidates[0], answer.evidence, answer.reading
    title, passage = (evidence.title, evidence.text) if evidence else ("", "")
    fact = Fact(reading.dated, best.answer, answer.as_of, None, title, passage)
    if reading.period.day < answer.as_of and best.gap == 0:  # the question's own date dates the sentence
        return replace(fact, over=True)
    if answer.lifetime.p_changed(max(10 * YEAR, best.gap)) < _LASTING:
        return fact
    return replace(fact, question=reading.plain, known=best.date)


def _abstention(answer: Answer) -> str:
    if answer.answer is None and answer.evidence:
        known, text = answer.evidence.date.spelled(), answer.evidence.text
        return f'I don\'t know. The closest passage, from {known}, says: "{text}"'
    if answer.answer is None:
        return "I don't know."
    guess = answer.answer.removesuffix(".")
    if not answer.candidates:  # the guess is from a model trained after `as_of`, so it has no date to give
        return f"I don't know. Nothing is known from that time; my best guess is {guess}."
    known = answer.candidates[0].date.spelled(Precision.MONTH)
    if answer.reason == WITHDRAWN:
        return f"I don't know. The last known answer, as of {known}, was {guess}."
    return f"I don't know. My best guess, from what was last known in {known}, is {guess}."
