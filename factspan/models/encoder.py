"""Texts to vectors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from factspan.profiles import EncoderSpec, ModelSpec

if TYPE_CHECKING:
    from factspan.models.network import Inputs, Network

Vectors = NDArray[np.float32]
Passage = tuple[str, str]
"""A title and a text."""


class Encoder(Protocol):
    """A question's inner product with a passage is high when the passage answers it."""

    def questions(self, texts: Sequence[str]) -> Vectors: ...

    def passages(self, passages: Sequence[Passage], done: Callable[[int], object]) -> Vectors:
        """Encode them, telling `done` how many more are finished."""


def titled(title: str, text: str) -> str:
    """A passage as every model reads it."""
    return f"{title}. {text}" if title else text


class MeanEncoder:
    """The normalised mean of a transformer's states, as in E5 and most sentence encoders."""

    def __init__(self, spec: EncoderSpec) -> None:
        from factspan.models.network import Network

        self._spec = spec
        self._network = Network("AutoModel", spec)

    def questions(self, texts: Sequence[str]) -> Vectors:
        return self._encode([self._spec.query_prefix + text for text in texts], int)

    def passages(self, passages: Sequence[Passage], done: Callable[[int], object]) -> Vectors:
        return self._encode([self._spec.passage_prefix + titled(*passage) for passage in passages], done)

    def _encode(self, texts: Sequence[str], done: Callable[[int], object]) -> Vectors:
        from factspan.models.network import mean_pooled

        def step(inputs: Inputs, _: object) -> Vectors:
            states = self._network.model(**inputs).last_hidden_state
            return mean_pooled(states, inputs["attention_mask"]).cpu().numpy()

        vectors = np.stack(self._network.run(self._network.tokenize(texts), step, done=done))
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)


class DprEncoder:
    """DPR's two towers: raw first-token states, compared by their inner product. Each loads on first use."""

    def __init__(self, spec: EncoderSpec) -> None:
        self._spec = spec

    @cached_property
    def _question_tower(self) -> Network:
        from factspan.models.network import Network

        spec = ModelSpec(model=self._spec.question_model, revision=self._spec.question_revision)
        return Network("DPRQuestionEncoder", spec)

    @cached_property
    def _passage_tower(self) -> Network:
        from factspan.models.network import Network

        return Network("DPRContextEncoder", self._spec)  # AutoModel would load it as a question tower

    def questions(self, texts: Sequence[str]) -> Vectors:
        return self._encode(self._question_tower, [texts], int)

    def passages(self, passages: Sequence[Passage], done: Callable[[int], object]) -> Vectors:
        return self._encode(self._passage_tower, list(zip(*passages, strict=True)), done)

    @staticmethod
    def _encode(tower: Network, columns: Sequence[Sequence[str]], done: Callable[[int], object]) -> Vectors:
        def step(inputs: Inputs, _: object) -> Any:
            return tower.model(**inputs).pooler_output.float().cpu().numpy()

        return np.stack(tower.run(tower.tokenize(*columns), step, done=done))
