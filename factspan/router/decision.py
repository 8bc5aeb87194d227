"""From what the models found to an answer or an abstention. No model runs here."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from factspan.duration.lifetime import Lifetime
from factspan.qa.candidates import Candidate
from factspan.router.answer import Answer
from factspan.router.policies import Policy, Route, choose_route
from factspan.router.reading import Reading
from factspan.router.rerank import Rerank, adjusted, lifetime_on

WITHDRAWN = "the passage that said so has since been withdrawn"


@dataclass(frozen=True)
class FirstStage:
    """What is known before anything is looked up."""

    reading: Reading
    memory: Candidate | None
    """The closed-book answer. A private index has none."""
    lifetime: Lifetime

    @property
    def usable_memory(self) -> Candidate | None:
        """What a model learnt after `as_of` must not colour the answer."""
        memory = self.memory
        return memory if memory and memory.date.day <= self.reading.question.as_of else None

    @property
    def trust(self) -> float:
        """c * S(m) of the answer from memory, where it may be used."""
        return adjusted(self.usable_memory, self.lifetime) if self.usable_memory else 0.0

    def route(self, policy: Policy) -> Route:
        if not self.memory:
            return Route(True, 0.0, "a private index answers from its documents alone")
        p_changed = self.lifetime.p_changed(self.memory.gap)
        route = choose_route(policy, self.memory.confidence, p_changed, too_new=not self.usable_memory)
        return Route(True, p_changed, "only a passage can answer it") if self.reading.open_ended else route


def decide(
    first: FirstStage, route: Route, found: Sequence[Candidate], rerank: Rerank, weak: float
) -> Answer:
    """`found` is what retrieval gave, and `weak` the c below which the system abstains."""
    reading, memory, lifetime = first.reading, first.memory, first.lifetime
    as_of = reading.question.as_of
    unknown = Answer(reading, route, lifetime, reason=f"no document is dated {as_of} or before")
    if reading.open_ended:
        return _with_passage(unknown, found)
    remembered = [memory] if memory and memory.answer and first.usable_memory else []
    if candidates := rerank([*found, *remembered], lifetime, weak):
        best = candidates[0]
        return Answer(
            reading,
            route if memory else replace(route, p_changed=lifetime.p_changed(best.gap)),
            lifetime_on(as_of, best, lifetime),
            answer=best.answer,
            confidence=best.adjusted,
            calibrated=best.calibrated,
            reason=_reason_to_abstain(best, weak),
            evidence=best.evidence,
            candidates=tuple(candidates),
        )
    if memory and memory.answer:
        return replace(
            unknown,
            answer=memory.answer,
            confidence=adjusted(memory, lifetime),
            calibrated=memory.calibrated,
            reason=f"nothing is known from {as_of} or before; the guess is from a model trained later",
        )
    return unknown


def _reason_to_abstain(best: Candidate, weak: float) -> str | None:
    if best.confidence < weak:
        return "the evidence is too weak" if best.evidence else "the answer from memory is too unsure"
    if weak and best.withdrawn:
        return WITHDRAWN
    if weak and best.premature:
        return "the only answer found began after the time asked about"
    return None


def _with_passage(unknown: Answer, found: Sequence[Candidate]) -> Answer:
    """The passage most likely to be relevant and still true, and no fragment of it as an answer."""

    def worth(candidate: Candidate) -> tuple[bool, float]:
        survival = unknown.lifetime.survival(candidate.gap)
        return not candidate.replaced, candidate.relevance + math.log(survival + 1e-3)

    best = max((candidate for candidate in found if not candidate.withdrawn), key=worth, default=None)
    reason = f"a {unknown.reading.open_ended} question cannot be answered with a short quotation"
    return replace(unknown, reason=reason, evidence=best.evidence if best else None)
