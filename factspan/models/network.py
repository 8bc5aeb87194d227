"""A pretrained network with its tokenizer, on the best device and in the best precision."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from tokenizers import Encoding

from factspan.errors import FactspanError
from factspan.models.adapters import Trained
from factspan.profiles import ModelSpec

T = TypeVar("T")
Inputs = dict[str, torch.Tensor]

# Small batches stay in a processor's cache; a GPU wants large ones.
_BATCH_TOKENS = {"cpu": 1536, "cuda": 32768}
_WEIGHTS = {"model.safetensors", "pytorch_model.bin"}
_VOCABULARIES = {"tokenizer.json", "vocab.txt", "vocab.json", "spiece.model"}

# oneDNN and its wrapper each keep the kernels of 1,024 shapes: a gigabyte, on texts of many lengths.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")

# Every FLAN-T5 checkpoint draws this warning, which is no concern of the user's.
logging.getLogger("transformers.modeling_utils").addFilter(
    lambda record: "NOT tie" not in record.getMessage()
)


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def precision() -> torch.dtype:
    """bfloat16 where the hardware computes in it; emulated, it is slower than float32."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return torch.bfloat16 if native else torch.float32


class Network:
    def __init__(self, architecture: str, spec: ModelSpec, *, training: bool = False) -> None:
        """Load `spec.model` with the transformers class of that name, and merge its trained weights."""
        self.spec = spec
        self.trained = Trained.load(Path(spec.weights), spec) if spec.weights and not training else None
        dtype = torch.float32 if training else precision()
        config = _pretrained(
            "AutoConfig", spec
        )  # a single file, so that an unreachable hub is found out soonest
        self.tokenizer = _pretrained("BertTokenizer" if config.model_type == "dpr" else "AutoTokenizer", spec)
        self.model = _pretrained(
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
        """Users' text stays text: a "</s>" or "[SEP]" in it is not read as a control token."""
        if not texts:
            return []
        limit = min(self.spec.max_tokens, self.tokenizer.model_max_length)
        encodings: list[Encoding] = self.tokenizer(
            list(texts),
            pairs and list(pairs),
            truncation=True,
            max_length=limit,
            split_special_tokens=not control_tokens,
        ).encodings
        return encodings

    def pad(self, encodings: Sequence[Encoding]) -> Inputs:
        inputs = {
            "input_ids": padded([e.ids for e in encodings], self.tokenizer.pad_token_id),
            "attention_mask": padded([e.attention_mask for e in encodings], 0),
        }
        # DPR's configs have token types, but it was trained without them.
        if getattr(self.model.config, "type_vocab_size", 0) > 1 and self.model.config.model_type != "dpr":
            inputs["token_type_ids"] = padded([e.type_ids for e in encodings], 0)
        return inputs

    @torch.inference_mode()
    def run(
        self,
        encodings: Sequence[Encoding],
        step: Callable[[Inputs, list[int]], Iterable[T]],
        *,
        scale: int = 1,
        done: Callable[[int], object] = int,
    ) -> list[T]:
        """Call `step` with batches of similar length and their positions; its results come back in order."""
        results: dict[int, T] = {}
        for batch in by_length([len(e) for e in encodings], scale * _BATCH_TOKENS[device().type]):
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
        if size > budget or size - tokens - lengths[i] > budget // 8:
            yield batch
            batch, tokens = [], 0
        batch.append(i)
        tokens += lengths[i]
    if batch:
        yield batch


def mean_pooled(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    weights = mask.unsqueeze(-1).float()
    return (states.float() * weights).sum(1) / weights.sum(1)


def _nearest(spec: ModelSpec) -> str:
    """The model's folder in the cache if it is whole there, and otherwise its name.

    Given a name, transformers asks the hub about optional files, for minutes if it is out of reach.
    The vocabulary is looked for too, since without one a tokenizer loads all the same and knows no words.
    """
    if Path(spec.model).is_dir():
        return spec.model
    config = try_to_load_from_cache(spec.model, "config.json", revision=spec.revision or None)
    if isinstance(config, str):
        held = {path.name for path in Path(config).parent.iterdir()}
        if held & _WEIGHTS and held & _VOCABULARIES:
            return str(Path(config).parent)
    return spec.model


def _pretrained(architecture: str, spec: ModelSpec, **options: object) -> Any:
    # Downloads keep their bars; loading takes a moment and needs none.
    hook = transformers.logging.set_tqdm_hook(
        lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True})
    )
    try:
        return getattr(transformers, architecture).from_pretrained(
            _nearest(spec), revision=spec.revision or None, **options
        )
    except (OSError, ValueError) as error:
        raise FactspanError(
            f"Cannot fetch the model {spec.identity!r}; check its name in the profile and your "
            "connection to huggingface.co, or name a folder that holds it."
        ) from error
    finally:
        transformers.logging.set_tqdm_hook(hook)
