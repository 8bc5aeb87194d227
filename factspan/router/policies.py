"""Stage 3: keep the answer from memory, or look it up."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Protocol

from factspan.duration.lifetime import Lifetime
from factspan.errors import choice
from factspan.profiles import imported


@dataclass(frozen=True)
class Route:
    """A decision with its grounds. It is true when the question should be looked up."""

    retrieve: bool
    p_changed: float
    """The chance that the answer changed between the model's cutoff and the day asked about."""
    reason: str

    def __bool__(self) -> bool:
        return self.retrieve


class Policy(Protocol):
    def decide(self, confidence: float | None, p_changed: float) -> tuple[bool, str]:
        """Whether to retrieve, and why. `confidence` is c, where it is known."""


class Paper:
    """Zhang and Choi's: retrieve when the answer has more likely changed than not."""

    def decide(self, confidence: float | None, p_changed: float) -> tuple[bool, str]:
        if p_changed >= 0.5:
            return True, "the answer has probably changed since the model's cutoff"
        return False, "the answer has probably not changed since the model's cutoff"


@dataclass(frozen=True)
class Adaptive:
    """Also retrieve when c * S(m) is too low: a small model is often wrong about lasting facts too."""

    trust: float

    def decide(self, confidence: float | None, p_changed: float) -> tuple[bool, str]:
        changed, reason = Paper().decide(confidence, p_changed)
        if changed:
            return changed, reason
        if (1 if confidence is None else confidence) * (1 - p_changed) < self.trust:
            return True, "the answer from memory is not sure enough to trust"
        return False, "the answer from memory is likely to be right and to hold still"


@dataclass(frozen=True)
class Fixed:
    retrieve: bool

    def decide(self, confidence: float | None, p_changed: float) -> tuple[bool, str]:
        return self.retrieve, f"the policy is to {'always' if self.retrieve else 'never'} retrieve"


def named_policy(policy: str | Policy, trust: float) -> Policy:
    if not isinstance(policy, str):
        return policy
    if ":" in policy:
        own: Policy = imported(policy)()
        return own
    known: dict[str, Policy] = {
        "adaptive": Adaptive(trust),
        "paper": Paper(),
        "always": Fixed(True),
        "never": Fixed(False),
    }
    return known[choice("policy", policy, known)]


def choose_route(
    policy: Policy, lifetime: Lifetime, confidence: float | None, cutoff: date, as_of: date
) -> Route:
    p_changed = lifetime.p_changed(abs(as_of - cutoff))
    if cutoff > as_of:
        return Route(True, p_changed, "the model's memory is from after the day asked about")
    retrieve, reason = policy.decide(confidence, p_changed)
    return Route(retrieve, p_changed, reason)
