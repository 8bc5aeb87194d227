"""How long an answer lasts, as a distribution. Durations are in days."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from factspan.dates import YEAR
from factspan.errors import FactspanError

Floats = NDArray[np.float64]

_SHORTEST, _LONGEST = 1e-6, 1e5 * YEAR


class Lifetime(ABC):
    @abstractmethod
    def _survival(self, days: float) -> float: ...

    @property
    @abstractmethod
    def median_days(self) -> float:
        """The whole duration of an answer, given that it changes at all."""

    @property
    def p_never(self) -> float:
        return 0.0

    def given_age(self, days: float) -> Lifetime:
        """The lifetime of an answer known to have held for this long already."""
        return self

    def survival(self, days: float | timedelta) -> float:
        """S(m): the chance that an answer true now is still true after this long."""
        span = days / timedelta(days=1) if isinstance(days, timedelta) else days
        if not span >= 0:
            raise FactspanError(f"{span:g} days is not a duration; give zero or more.")
        return min(1.0, self._survival(min(span, _LONGEST))) if span else 1.0

    def p_changed(self, days: float | timedelta) -> float:
        """The CDF of the answer's remaining life."""
        return 1 - self.survival(days)

    def ttl(self, risk: float = 0.1) -> float:
        """Days until the chance of a change reaches `risk`; infinite if it never does."""
        if not 0 < risk < 1:
            raise FactspanError(f"The risk {risk} is not a chance; give one between 0 and 1.")
        return _reaches(self.p_changed, risk)


def _reaches(cdf: Callable[[float], float], level: float) -> float:
    low, high = _SHORTEST, _LONGEST
    if cdf(high) < level:
        return math.inf
    while high > low * (1 + 1e-6):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if cdf(middle) < level else (low, middle)
    return low


# A fact has a pace: answers that follow one another with some mean duration, from a quarter of an hour
# to 240 years, either at random (shape 1, like records) or nearly on schedule (shape 4, like elections).
SCALES = 24
MEANS = np.tile(2.0 ** np.arange(SCALES) / 96, 2)
SHAPES = np.repeat([1, 4], SCALES)
_STAGES = np.arange(SHAPES.max())
_FACTORIALS = np.array([math.factorial(stage) for stage in _STAGES])
_AGE_OF_LASTING_FACTS = 50 * YEAR


def _stages_done(days: float) -> Floats:
    """A gamma duration is `shape` Poisson stages: by pace, the chance that just n of them are over."""
    expected = (days * SHAPES / MEANS)[:, None]
    return np.asarray(np.exp(-expected) * expected**_STAGES / _FACTORIALS * (SHAPES[:, None] > _STAGES))


def whole_survival(days: float) -> Floats:
    """By pace, the chance that an answer lasts this long from its start."""
    return np.asarray(_stages_done(days).sum(1))


def remaining_survival(days: float) -> Floats:
    """By pace, the chance that the answer holding on an arbitrary day lasts this much longer."""
    return np.asarray((_stages_done(days) * (1 - _STAGES / SHAPES[:, None])).sum(1))


@dataclass(frozen=True, eq=False, repr=False)
class Paced(Lifetime):
    """Our model's lifetime: a chance of never changing, and otherwise a belief about the fact's pace."""

    never: float
    paces: Floats
    typical_days: float
    """The median of the answers that have been seen to end. These favour the quicker paces."""
    age: float | None = None

    def __repr__(self) -> str:
        return f"Lifetime(median_days={self.median_days:.4g}, p_never={self.p_never:.2f})"

    def given_age(self, days: float) -> Paced:
        return replace(self, age=min(max(days, 1), 10 * _AGE_OF_LASTING_FACTS))

    def _belief(self) -> tuple[float, Floats]:
        """The chance of never, and the weight of each pace, up to a common factor."""
        changing = (1 - self.never) * self.paces
        if self.age is None:
            return self.never, changing
        # Bayes: on an arbitrary day, an answer's age has the density S(age) / mean. S(age) is left out
        # here, since it cancels in S(age + m) / S(age).
        lasting = math.exp(-self.age / _AGE_OF_LASTING_FACTS) / _AGE_OF_LASTING_FACTS
        return self.never * lasting + 1e-300, changing / MEANS

    def _mass(self, days: float) -> float:
        never, weights = self._belief()
        alive = remaining_survival(days) if self.age is None else whole_survival(self.age + days)
        return never + float(weights @ alive)

    def _survival(self, days: float) -> float:
        return self._mass(days) / self._mass(0)

    @property
    def p_never(self) -> float:
        return self._belief()[0] / self._mass(0)

    @property
    def median_days(self) -> float:
        if self.age is None:
            return self.typical_days
        weights, start = self.paces / MEANS, self.age
        alive = float(weights @ whole_survival(start))
        return start + _reaches(lambda days: 1 - float(weights @ whole_survival(start + days)) / alive, 0.5)


@dataclass(frozen=True, eq=False)
class Discrete(Lifetime):
    """Zhang and Choi's lifetime: a few durations, each with a probability, all counted from now."""

    days: Floats
    probabilities: Floats

    @classmethod
    def exactly(cls, days: float) -> Discrete:
        return cls(np.array([days]), np.ones(1))

    def _survival(self, days: float) -> float:
        return float(self.probabilities[self.days >= days].sum())

    @property
    def median_days(self) -> float:
        return float(self.days[np.searchsorted(np.cumsum(self.probabilities), 0.5 - 1e-9)])

    def argmax(self) -> Discrete:
        return self.exactly(float(self.days[self.probabilities.argmax()]))

    def expectation(self) -> Discrete:
        return self.exactly(float(self.days @ self.probabilities))
