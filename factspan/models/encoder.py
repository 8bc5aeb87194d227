"""Texts to vectors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from factspan.profiles import EncoderSpec

if TYPE_CHECKING:
    from factspan.models.network import Inputs

Vectors = NDArray[np.float32]


class Encoder(Protocol):
    """A question's inner product with a passage is high when the passage answers it."""

    def questions(self, texts: Sequence[str]) -> Vectors: ...

    def passages(self, passages: Sequence[tuple[str, str]], done: Callable[[int], object]) -> Vectors:
        """Encode (title, text) pairs, telling `done` how many more are finished."""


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

    def passages(self, passages: Sequence[tuple[str, str]], done: Callable[[int], object]) -> Vectors:
        return self._encode([self._spec.passage_prefix + titled(*passage) for passage in passages], done)

    def _encode(self, texts: Sequence[str], done: Callable[[int], object]) -> Vectors:
        from factspan.models.network import mean_pooled

        def step(inputs: Inputs, _: object) -> Vectors:
            states = self._network.model(**inputs).last_hidden_state
            return mean_pooled(states, inputs["attention_mask"]).cpu().numpy()

        vectors = np.stack(self._network.run(self._network.tokenize(texts), step, done=done))
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)
