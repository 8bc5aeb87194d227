"""A pretrained network with its tokenizer, on the best device and in the best precision."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from tokenizers import Encoding

from factspan.models.adapters import Trained
from factspan.models.bert import Bert
from factspan.models.checkpoint import describe, pretrained
from factspan.models.eight_bit import ranges_of
from factspan.models.hardware import device, precision
from factspan.models.t5 import T5
from factspan.models.tokenizer import Tokenizer
from factspan.models.weights import Weights
from factspan.profiles import ModelSpec

T = TypeVar("T")
Inputs = dict[str, torch.Tensor]

# Small batches stay in a processor's cache; a GPU wants large ones.
_BATCH_TOKENS = {"cpu": 1536, "cuda": 32768}


class Network:
    model: Any

    def __init__(
        self, architecture: str, spec: ModelSpec, *, training: bool = False, hooks: bool = False
    ) -> None:
        """Load `spec.model` as the transformers class of that name, with its trained weights merged.

        BERT and T5 run on our own layers, unless they are to be trained or to take torch's `hooks`.
        """
        self.spec = spec
        self.trained = Trained.load(Path(spec.weights), spec) if spec.weights and not training else None
        description = describe(spec)
        self.config, self.tokenizer = description.config, Tokenizer(description.vocabulary)
        fast = not (training or hooks)
        if fast and Bert.fits(self.config):
            self.model = Bert(
                architecture, Weights(architecture, spec, self.trained), self.config, ranges_of(spec)
            )
        elif fast and T5.fits(self.config) and architecture == "AutoModelForSeq2SeqLM":
            self.model = T5(Weights(architecture, spec, self.trained), self.config)
        else:
            dtype = torch.float32 if training else precision()
            self.model = pretrained(
                architecture,
                spec,
                dtype=torch.float32 if self.trained else dtype,  # an update is merged before it is rounded
                attn_implementation="eager" if device().type == "cpu" else None,  # faster on short texts
            )
            if self.trained:
                self.trained.merge_into(self.model)
                self.model.to(dtype)
            self.model.to(device())

    @property
    def metadata(self) -> dict[str, str]:
        """How the trained weights were made."""
        return self.trained.metadata if self.trained else {}

    def tokenize(
        self, texts: Sequence[str], pairs: Sequence[str] | None = None, *, control_tokens: bool = False
    ) -> list[Encoding]:
        inputs = list(zip(texts, pairs, strict=True)) if pairs else list(texts)
        return self.tokenizer.encode(inputs, self.spec.max_tokens, control_tokens=control_tokens)

    def pad(self, encodings: Sequence[Encoding]) -> Inputs:
        ids = padded([e.ids for e in encodings], self.tokenizer.pad)
        lengths = ids.new_tensor(list(map(len, encodings)))
        mask = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
        inputs = {"input_ids": ids, "attention_mask": mask.long()}
        # DPR's configs have token types, but it was trained without them.
        if self.config.get("type_vocab_size", 0) > 1 and self.config["model_type"] != "dpr":
            inputs["token_type_ids"] = padded([e.type_ids for e in encodings], 0)
        return inputs

    @torch.inference_mode()
    def run(
        self,
        encodings: Sequence[Encoding],
        step: Callable[[Inputs, list[int]], Iterable[T]],
        *,
        done: Callable[[int], object] = int,
    ) -> list[T]:
        """Call `step` with batches of similar length and their positions; its results come back in order."""
        results: dict[int, T] = {}
        for batch in by_length([len(e) for e in encodings], _BATCH_TOKENS[device().type]):
            results.update(zip(batch, step(self.pad([encodings[i] for i in batch]), batch), strict=True))
            done(len(batch))
        return [results[i] for i in range(len(encodings))]


def padded(rows: Sequence[Sequence[int]], fill: int) -> torch.Tensor:
    table = np.full((len(rows), max(map(len, rows))), fill, dtype=np.int64)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(table).to(device())


def by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Positions in batches, longest first, each within the budget and with little padding."""
    batch: list[int] = []
    tokens = 0
    for i in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        size = (len(batch) + 1) * lengths[batch[0]] if batch else 0
        if size > budget or size - tokens - lengths[i] > budget // 16:
            yield batch
            batch, tokens = [], 0
        batch.append(i)
        tokens += lengths[i]
    if batch:
        yield batch


def mean_pooled(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    weights = mask.unsqueeze(-1).float()
    return (states.float() * weights).sum(1) / weights.sum(1)
