"""One pass of the models over labelled questions, from which any policy or rerank can be scored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from factspan.data.questions import Question
from factspan.eval.metrics import Array, token_f1
from factspan.eval.routing import Routing
from factspan.progress import in_batches
from factspan.qa.candidates import Candidate
from factspan.router.answer import Answer
from factspan.router.decision import FirstStage
from factspan.router.engine import Engine
from factspan.router.misalignment import placed
from factspan.router.policies import Fixed, Policy, Route
from factspan.text import exact_match


def correct(answers: Sequence[Answer]) -> Array:
    """The best guess is scored even when the system abstains."""
    return np.array([exact_match(a.answer or "", a.reading.question.answers) for a in answers], dtype=float)


def unadjusted(answer: Answer) -> float:
    return answer.candidates[0].confidence if answer.candidates else answer.confidence


def scored(answer: Answer) -> dict[str, Any]:
    """A row of predictions.jsonl."""
    question, guess = answer.reading.question, answer.answer or ""
    right = exact_match(guess, question.answers)
    return {
        **answer.to_dict(),
        "answers": question.answers,
        "changed": question.changed,
        "correct": right,
        "f1": token_f1(guess, question.answers),
        "stale": not right and exact_match(guess, question.stale_answers),
        "unadjusted": unadjusted(answer),
    }


@dataclass(frozen=True)
class Outcomes:
    engine: Engine
    firsts: Sequence[FirstStage]
    found: Sequence[Sequence[Candidate]]
    """What retrieval gives for each question, whether or not a policy asks for it."""

    @classmethod
    def of(cls, engine: Engine, questions: Sequence[Question]) -> Outcomes:
        firsts: list[FirstStage] = []
        found: list[list[Candidate]] = []
        for batch in in_batches(questions, "Answering", "questions"):
            firsts += (some := engine.first_stage(batch))
            found += engine.look_up([first.reading for first in some]) if engine.store else [[] for _ in some]
        return cls(engine, firsts, found)

    def answers(self, policy: Policy) -> list[Answer]:
        routes = (self.engine.route(first, policy) for first in self.firsts)
        return [
            self.engine.decide(first, route, found if route else [])
            for first, route, found in zip(self.firsts, routes, self.found, strict=True)
        ]

    def from_memory(self) -> Routing:
        """Closed book first, then retrieval."""
        kept = [self.engine.decide(first, Route(False, 0, ""), []) for first in self.firsts]
        routes = [first.route(self.engine.policy) for first in self.firsts]
        usable = np.array([bool(first.usable_memory) for first in self.firsts])
        return Routing(
            first=correct(kept) * usable,  # a memory from after the day is never an answer
            second=correct(self.answers(Fixed(True))),
            confidence=np.array(list(map(unadjusted, kept))) * usable,
            adjusted=np.array([first.trust for first in self.firsts]),
            p_changed=np.where(usable, [route.p_changed for route in routes], 1),
            chosen=np.array([route.retrieve for route in routes]),
        )

    def from_older_snapshot(self) -> Routing | None:
        """The snapshot before the newest first, then all. It covers the questions that have both."""
        engine = self.engine
        days = sorted({snapshot.date for snapshot in engine.store.manifest.snapshots}) if engine.store else []
        cases = [
            (first, Question(first.reading.dated, earlier[-2]), final)
            for first, final in zip(self.firsts, self.answers(Fixed(True)), strict=True)
            if len(earlier := [day for day in days if day <= first.reading.question.as_of]) > 1
        ]
        if not cases:
            return None
        older = []
        for batch in in_batches(cases, "Asking the older snapshot", "questions"):
            for (first, *_), found in zip(batch, engine.stages.read([q for _, q, _ in batch]), strict=True):
                aged = [placed(candidate, first.reading) for candidate in found]
                older.append(engine.decide(replace(first, memory=None), Route(True, 1, ""), aged))
        return Routing(
            first=correct(older),
            second=correct([final for *_, final in cases]),
            confidence=np.array(list(map(unadjusted, older))),
            adjusted=np.array([answer.confidence for answer in older]),
            p_changed=np.array([answer.p_changed for answer in older]),
            chosen=np.array([engine.policy.decide(unadjusted(a), a.p_changed)[0] for a in older]),
        )
