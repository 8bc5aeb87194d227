"""XGBoost calibrators: from a model's scores to c, the chance that it was right at its evidence's date."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from factspan.errors import FactspanError
from factspan.qa.guess import Guess

if TYPE_CHECKING:
    import xgboost

FEATURES = ("scores", "paper")


def features(guesses: Sequence[Guess], kind: str) -> NDArray[np.float32]:
    """`scores` alone, or as in Zhang and Choi the model's states and its likelihood."""
    if kind == "scores":
        return np.array([[g.scores[name] for name in sorted(g.scores)] for g in guesses], dtype=np.float32)
    rows = [np.append(g.embedding, g.likelihood) for g in guesses if g.embedding is not None]
    if len(rows) < len(guesses):
        raise FactspanError("This model gives no embeddings; train its calibrator with --features scores.")
    return np.array(rows, dtype=np.float32)


class Calibrator:
    """Without a booster, it passes the model's own likelihood through."""

    def __init__(self, booster: xgboost.Booster | None = None) -> None:
        self.booster = booster

    @classmethod
    def load(cls, path: str, models: str) -> Calibrator:
        """A calibrator belongs to the models that it was fitted to, and is not used with others."""
        if not path:
            return cls()
        import xgboost

        try:
            content = bytearray(Path(path).read_bytes() or b"empty")
            booster = xgboost.Booster({"nthread": 1}, model_file=content)
        except (OSError, xgboost.core.XGBoostError):
            raise FactspanError(f"Cannot read the calibrator {path}; correct the profile.") from None
        return cls(booster if booster.attr("models") == models else None)

    def save(self, path: Path) -> None:
        assert self.booster
        path.write_bytes(self.booster.save_raw("json"))

    @property
    def calibrated(self) -> bool:
        return self.booster is not None

    def confidences(self, guesses: Sequence[Guess]) -> list[float]:
        if self.booster is None or not guesses:
            return [guess.likelihood for guess in guesses]
        table = features(guesses, self.booster.attr("features") or "scores")
        return [float(c) for c in self.booster.inplace_predict(table)]
