"""Stage 3: keep the answer from memory, or look it up."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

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


def _still_right(confidence: float | None, p_changed: float) -> float:
    """c * S(m). A model that gives no c is taken to have been right at its cutoff."""
    return (1 if confidence is None else confidence) * (1 - p_changed)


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
        if _still_right(confidence, p_changed) < self.trust:
            return True, "the answer from memory is not sure enough to trust"
        return False, "the answer from memory is likely to be right and to hold still"


@dataclass(frozen=True)
class Fixed:
    retrieve: bool

    def decide(self, confidence: float | None, p_changed: float) -> tuple[bool, str]:
        return self.retrieve, f"the policy is to {'always' if self.retrieve else 'never'} retrieve"


@dataclass(frozen=True)
class Threshold:
    """Retrieve when c * S(m) is below a level, such as the one that a budget sets."""

    level: float

    @classmethod
    def for_budget(cls, share: float, trusts: Sequence[float]) -> Threshold:
        """The level under which about this share of these values of c * S(m) lies."""
        below = round(share * len(trusts))
        return cls([-math.inf, *sorted(trusts)[1:], math.inf][below])

    def decide(self, confidence: float | None, p_changed: float) -> tuple[bool, str]:
        if _still_right(confidence, p_changed) < self.level - 1e-12:
            return True, "it is among the least sure answers, which the budget covers"
        return False, "the budget for retrieval goes to answers that are less sure"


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


def choose_route(policy: Policy, confidence: float | None, p_changed: float, *, too_new: bool) -> Route:
    """`too_new` says that the model's cutoff is after `as_of`, which no policy may overlook."""
    if too_new:
        return Route(True, p_changed, "the model's memory is from after the day asked about")
    retrieve, reason = policy.decide(confidence, p_changed)
    return Route(retrieve, p_changed, reason)
