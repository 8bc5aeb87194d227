"""What the system says about one question."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Any

from factspan.duration.lifetime import Lifetime
from factspan.indexes.store import Evidence
from factspan.qa.candidates import Candidate
from factspan.router.policies import Route
from factspan.router.reading import Reading


@dataclass(frozen=True)
class Answer:
    reading: Reading
    route: Route
    lifetime: Lifetime
    answer: str | None = None
    """The best guess, also when abstaining; None when there is not even that."""
    confidence: float = 0.0
    """The chance that the answer is right for the time asked about."""
    calibrated: bool = True
    reason: str | None = None
    """Why the system abstained."""
    evidence: Evidence | None = None
    candidates: tuple[Candidate, ...] = ()
    """Best first."""
    sentence: str | None = None

    @property
    def question(self) -> str:
        return self.reading.question.text

    @property
    def as_of(self) -> date:
        return self.reading.question.as_of

    @property
    def abstained(self) -> bool:
        return self.reason is not None

    @property
    def retrieved(self) -> bool:
        return self.route.retrieve

    @property
    def p_changed(self) -> float:
        return self.route.p_changed

    def to_dict(self) -> dict[str, Any]:
        """The object that `ask --json` prints."""
        evidence = self.evidence
        return {
            "question": self.question,
            "as_of": self.as_of.isoformat(),
            "answer": self.answer,
            "confidence": round(self.confidence, 4),
            "calibrated": self.calibrated,
            "abstained": self.abstained,
            "reason": self.reason,
            "sentence": self.sentence,
            "retrieved": self.retrieved,
            "p_changed": round(self.p_changed, 4),
            "evidence": evidence
            and {
                "id": evidence.id,
                "title": evidence.title,
                "snapshot": evidence.snapshot,
                "date": evidence.date.isoformat(),
                "text": evidence.text,
            },
            "candidates": [
                {
                    "answer": candidate.answer,
                    "source": candidate.source,
                    "date": candidate.date.isoformat(),
                    "confidence": round(candidate.confidence, 4),
                    "adjusted": round(candidate.adjusted, 4),
                }
                for candidate in self.candidates
            ],
        }
