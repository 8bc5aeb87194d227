"""From what the models found to an answer or an abstention. No model runs here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from factspan.data.questions import Question
from factspan.duration.lifetime import Lifetime
from factspan.qa.candidates import Candidate
from factspan.router.answer import Answer
from factspan.router.policies import Policy, Route, choose_route
from factspan.router.rerank import Rerank, adjusted, lifetime_on

WITHDRAWN = "the passage that said so has since been withdrawn"


@dataclass(frozen=True)
class FirstStage:
    """What is known before anything is looked up."""

    question: Question
    memory: Candidate | None
    """The closed-book answer. A private index has none."""
    lifetime: Lifetime

    def route(self, policy: Policy) -> Route:
        if not self.memory:
            return Route(True, 0.0, "a private index answers from its documents alone")
        memory = self.memory
        return choose_route(policy, self.lifetime, memory.confidence, memory.date.day, self.question.as_of)


def decide(
    first: FirstStage, route: Route, found: Sequence[Candidate], rerank: Rerank, weak: float
) -> Answer:
    """`found` is what retrieval gave, and `weak` the c below which the system abstains."""
    question, memory, lifetime = first.question, first.memory, first.lifetime
    as_of = question.as_of
    remembered = [memory] if memory and memory.answer and memory.date.day <= as_of else []
    candidates = rerank([*found, *remembered], lifetime, as_of, weak)
    best = candidates[0] if candidates else None
    reason: str | None
    if best:
        answer, confidence, calibrated = best.answer, best.adjusted, best.calibrated
        reason = _reason_to_abstain(best, question, weak)
        if not memory:
            route = Route(route.retrieve, lifetime.p_changed(as_of - best.date.day), route.reason)
        lifetime = lifetime_on(as_of, best, lifetime)
    elif memory and memory.answer:
        answer, confidence, calibrated = memory.answer, adjusted(memory, lifetime, as_of), memory.calibrated
        reason = f"nothing is known from {as_of} or before; the guess is from a model trained later"
    else:
        answer, confidence, calibrated = None, 0.0, True
        reason = f"no document is dated {as_of} or before"
    evidence = best.evidence if best else None
    return Answer(
        question.text,
        as_of,
        answer,
        confidence,
        calibrated,
        reason,
        evidence,
        tuple(candidates),
        route,
        lifetime,
    )


def _reason_to_abstain(best: Candidate, question: Question, weak: float) -> str | None:
    if best.confidence < weak:
        return "the evidence is too weak" if best.evidence else "the answer from memory is too unsure"
    if best.withdrawn:
        return WITHDRAWN
    if best.since and not best.begun_by(question.as_of):
        return f"the only answer found holds from {best.since.isoformat()}"
    return None
