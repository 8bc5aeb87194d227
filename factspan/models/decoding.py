"""Beam search for encoder-decoder models; with one beam it is greedy.

Unlike transformers' `generate`, it drops each row from the batch as it ends: most end in a few tokens.
"""

from __future__ import annotations

import inspect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor

from factspan.models.hardware import device
from factspan.models.network import Inputs, Network
from factspan.models.t5 import T5, T5Decoder


class Decoder(Protocol):
    """One batch in the course of being decoded."""

    states: Tensor
    """The encoder's."""

    def step(self, tokens: Tensor) -> Tensor:
        """Read each row's next tokens, and give the logits of the one after."""

    def keep(self, rows: Tensor) -> None:
        """Go on with these rows, which may repeat."""


class _AnyDecoder:
    """For any of transformers' models."""

    def __init__(self, model: Any, input_ids: Tensor, attention_mask: Tensor) -> None:
        self._model, self._mask, self._cache = model, attention_mask, None
        self.states = model.get_encoder()(input_ids=input_ids, attention_mask=self._mask).last_hidden_state
        self._source = self.states
        # Its name changes within the range of transformers that we support.
        self._name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"

    def step(self, tokens: Tensor) -> Tensor:
        output = self._model(
            encoder_outputs=(self._source,),
            attention_mask=self._mask,
            decoder_input_ids=tokens,
            use_cache=True,
            **{self._name: self._cache},
        )
        self._cache = output[self._name]
        logits: Tensor = output.logits[:, -1]
        return logits

    def keep(self, rows: Tensor) -> None:
        assert self._cache is not None
        self._source, self._mask = self._source[rows], self._mask[rows]
        self._cache.batch_select_indices(rows)


@dataclass(frozen=True)
class Path:
    row: int
    tokens: tuple[int, ...] = ()
    log_probs: tuple[float, ...] = ()
    """Of each token, the closing one included."""

    @property
    def mean(self) -> float:
        return sum(self.log_probs) / len(self.log_probs)


def start(network: Network, inputs: Inputs) -> Decoder:
    """Encode a batch."""
    make = T5Decoder if isinstance(network.model, T5) else _AnyDecoder
    return make(network.model, inputs["input_ids"], inputs["attention_mask"])


def search(
    decoder: Decoder, openings: Sequence[Sequence[int]], end: int | None, max_tokens: int, beams: int = 1
) -> list[list[Path]]:
    """For each row the best `beams` ways to go on from its opening, by their mean log probability."""
    ended: list[list[Path]] = [[] for _ in openings]
    live, tokens = [Path(row) for row in range(len(openings))], openings
    for length in range(1, max_tokens + 1):
        scores = decoder.step(torch.tensor(tokens, device=device())).float().log_softmax(-1)
        log_probs, choices = (x.tolist() for x in scores.topk(beams + 1))  # one of them may be the end
        options = defaultdict(list)
        for parent, path in enumerate(live):
            for token, log_prob in zip(choices[parent], log_probs[parent], strict=True):
                longer = Path(path.row, (*path.tokens, token), (*path.log_probs, log_prob))
                options[path.row].append((parent, longer))
        kept = []
        for row, some in options.items():
            some.sort(key=lambda option: -option[1].mean)
            closed = [path for _, path in some[:beams] if path.tokens[-1] == end or length == max_tokens]
            ended[row] = sorted(ended[row] + closed, key=lambda path: -path.mean)[:beams]
            going = [(parent, path) for parent, path in some if path.tokens[-1] != end][:beams]
            if len(ended[row]) < beams or going[0][1].mean > ended[row][-1].mean:
                kept += going
        if not kept or length == max_tokens:
            break
        if (parents := [parent for parent, _ in kept]) != list(range(len(live))):
            decoder.keep(torch.tensor(parents, device=device()))
        live = [path for _, path in kept]
        tokens = [path.tokens[-1:] for path in live]
    return ended
