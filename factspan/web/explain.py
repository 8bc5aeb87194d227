"""What the page shows beyond the answer."""

from __future__ import annotations

import math
from typing import Any

from factspan.dates import YEAR
from factspan.router.answer import Answer
from factspan.router.rerank import lifetime_on

_STEPS = 60
_SURE = 1 - 1e-9


def explained(answer: Answer) -> dict[str, Any]:
    target = answer.reading.target
    return answer.to_dict() | {
        "route": answer.route.reason,
        "target": target and target.isoformat(),
        "decay": decay(answer),
    }


def decay(answer: Answer) -> dict[str, Any] | None:
    """The answer's confidence at each age of its evidence, through the confidence that it was given."""
    if not answer.candidates:
        return None
    best = answer.candidates[0]
    lifetime = lifetime_on(best.date.day, best, answer.lifetime)

    def doubt(days: float) -> float:
        return 1 - min(best.confidence * lifetime.survival(days), _SURE)

    # Support and rivals have moved c * S(m). Counting them as more or fewer sources keeps it a chance.
    alone = math.log(doubt(best.gap))
    sources = math.log(1 - min(answer.confidence, _SURE)) / alone if alone else 1
    horizon = max(1.3 * best.gap, min(lifetime.ttl(risk=0.8), 20 * YEAR), 7)
    ages = sorted({best.gap, *(round(horizon * step / _STEPS, 2) for step in range(_STEPS + 1))})
    return {"age": best.gap, "points": [(age, round(1 - doubt(age) ** sources, 4)) for age in ages]}
