"""The passage reranker."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from factspan.models.network import Network
from factspan.profiles import ModelSpec


class PassageReranker(Protocol):
    def scores(self, questions: Sequence[str], passages: Sequence[str]) -> list[float]:
        """For each pair, the log odds that the passage answers the question."""


class CrossEncoder:
    architecture = "AutoModelForSequenceClassification"

    def __init__(self, spec: ModelSpec) -> None:
        self._network = Network(self.architecture, spec)

    def scores(self, questions: Sequence[str], passages: Sequence[str]) -> list[float]:
        network = self._network
        return network.run(
            network.tokenize(questions, passages),
            lambda inputs, _: network.model(**inputs).logits[:, -1].tolist(),
        )
