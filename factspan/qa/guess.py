"""What a QA model says before calibration."""

from dataclasses import dataclass

from factspan.models.encoder import Vectors


@dataclass(frozen=True)
class Guess:
    answer: str
    likelihood: float
    """The model's own probability of the answer: the confidence until a calibrator is trained."""
    scores: dict[str, float]
    """What a calibrator sees. Each is higher when the answer is more likely to be right."""
    embedding: Vectors | None = None
    """The model's states, for a calibrator on the features of Zhang and Choi."""
