"""T5 for inference. In a step of decoding, transformers' bookkeeping outweighs the arithmetic."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from factspan.models.checkpoint import Config
from factspan.models.hardware import device, precision
from factspan.models.layers import (
    ACTIVATIONS,
    HIDDEN,
    Linear,
    attend,
    in_heads,
    padding_bias,
    placed,
)
from factspan.models.weights import Weights


def _norm(weights: Weights, name: str, config: Config) -> Callable[[Tensor], Tensor]:
    scale = placed(weights[f"{name}.weight"])
    return partial(
        torch.rms_norm, normalized_shape=scale.shape, weight=scale, eps=config["layer_norm_epsilon"]
    )


class _SelfAttention:
    def __init__(self, weights: Weights, name: str, config: Config) -> None:
        self._heads = config["num_heads"]
        self._norm = _norm(weights, f"{name}.layer_norm", config)
        self._project = Linear(weights, *(f"{name}.SelfAttention.{n}" for n in "qkv"))
        self._mix = Linear(weights, f"{name}.SelfAttention.o")

    def __call__(self, x: Tensor, bias: Tensor, past: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The next states, and the keys and values of all tokens so far."""
        projected = in_heads(self._project(self._norm(x)), 3, self._heads)
        seen = projected[1:] if past is None else torch.cat([past, projected[1:]], 3)
        return self._mix(attend(projected[0], seen[0], seen[1], bias, 1.0)).add_(x), seen


class _CrossAttention:
    def __init__(self, weights: Weights, name: str, config: Config) -> None:
        self._heads = config["num_heads"]
        self._norm = _norm(weights, f"{name}.layer_norm", config)
        self._ask, self._mix = (Linear(weights, f"{name}.EncDecAttention.{n}") for n in "qo")
        self._project = Linear(weights, *(f"{name}.EncDecAttention.{n}" for n in "kv"))

    def source(self, states: Tensor) -> Tensor:
        """The keys and values of the encoder's states."""
        return in_heads(self._project(states), 2, self._heads).contiguous()

    def __call__(self, x: Tensor, source: Tensor, bias: Tensor) -> Tensor:
        queries = in_heads(self._ask(self._norm(x)), 1, self._heads)[0]
        return self._mix(attend(queries, source[0], source[1], bias, 1.0)).add_(x)


class _FeedForward:
    def __init__(self, weights: Weights, name: str, config: Config) -> None:
        self._norm = _norm(weights, f"{name}.layer_norm", config)
        gated, stem = config["is_gated_act"], f"{name}.DenseReluDense"
        self._widen = Linear(
            weights, f"{stem}.wi_0" if gated else f"{stem}.wi", activation=config["dense_act_fn"]
        )
        self._gate = Linear(weights, f"{stem}.wi_1") if gated else None
        self._narrow = Linear(weights, f"{stem}.wo")

    def __call__(self, x: Tensor) -> Tensor:
        normed = self._norm(x)
        wide = self._widen(normed)
        return self._narrow(wide.mul_(self._gate(normed)) if self._gate else wide).add_(x)


class _Stack:
    def __init__(self, weights: Weights, side: str, config: Config) -> None:
        decoder = side == "decoder"
        count = config["num_decoder_layers" if decoder else "num_layers"]
        blocks = [f"{side}.block.{n}.layer" for n in range(count)]
        self.attentions = [_SelfAttention(weights, f"{block}.0", config) for block in blocks]
        self.crossings = [_CrossAttention(weights, f"{block}.1", config) for block in blocks if decoder]
        self.feeds = [_FeedForward(weights, f"{block}.{1 + decoder}", config) for block in blocks]
        self.norm = _norm(weights, f"{side}.final_layer_norm", config)
        # Near distances have a bucket each, and far ones share buckets of growing width.
        self._reach = reach = config["relative_attention_max_distance"]
        buckets = config["relative_attention_num_buckets"] // (1 if decoder else 2)
        offsets, exact = torch.arange(-reach, reach + 1), buckets // 2
        far = exact + (torch.log(offsets.abs() / exact) / math.log(reach / exact) * (buckets - exact)).long()
        bucket = torch.where(offsets.abs() < exact, offsets.abs(), far.clamp(max=buckets - 1))
        table = weights[f"{blocks[0]}.0.SelfAttention.relative_attention_bias.weight"].float()
        biases = table[bucket if decoder else bucket + buckets * (offsets > 0)].T
        self._biases = placed(biases.masked_fill(offsets > 0, HIDDEN) if decoder else biases)

    def position_bias(self, start: int, end: int) -> Tensor:
        """For the tokens from `start` to `end`, as they attend to all up to `end`."""
        places = torch.arange(end, device=device())
        offsets = (places - places[start:, None]).clamp(-self._reach, self._reach)
        return self._biases[None, :, offsets + self._reach]


class T5:
    @staticmethod
    def fits(config: Config) -> bool:
        return config["model_type"] == "t5" and config["dense_act_fn"] in ACTIVATIONS

    def __init__(self, weights: Weights, config: Config) -> None:
        # These are one tensor, which a file holds under any of its names.
        tied = ("shared", "encoder.embed_tokens", "decoder.embed_tokens")
        table = next((name for name in tied if f"{name}.weight" in weights), tied[0])
        self.embedding = weights.embedding(f"{table}.weight")
        self.encoder, self.decoder = _Stack(weights, "encoder", config), _Stack(weights, "decoder", config)
        self.vocabulary = Linear(weights, "lm_head" if "lm_head.weight" in weights else table)
        self.scale = config["d_model"] ** -0.5 if config["scale_decoder_outputs"] else 1.0


class T5Decoder:
    """One batch in the course of being decoded."""

    def __init__(self, model: T5, input_ids: Tensor, attention_mask: Tensor) -> None:
        self._model, encoder = model, model.encoder
        self._padding = padding_bias(attention_mask)
        x = model.embedding(input_ids).to(precision())
        bias = encoder.position_bias(0, x.shape[1]) + self._padding
        for attention, feed in zip(encoder.attentions, encoder.feeds, strict=True):
            x = feed(attention(x, bias)[0])
        self.states = encoder.norm(x)
        self._sources = {n: layer.source(self.states) for n, layer in enumerate(model.decoder.crossings)}
        self._pasts: dict[int, Tensor] = {}
        self._length = 0

    def step(self, tokens: Tensor) -> Tensor:
        model, decoder, start = self._model, self._model.decoder, self._length
        self._length += tokens.shape[1]
        x, bias = model.embedding(tokens).to(precision()), decoder.position_bias(start, self._length)
        for n, source in self._sources.items():
            x, self._pasts[n] = decoder.attentions[n](x, bias, self._pasts.get(n))
            x = decoder.feeds[n](decoder.crossings[n](x, source, self._padding))
        return model.vocabulary(decoder.norm(x[:, -1]) * model.scale)

    def keep(self, rows: Tensor) -> None:
        self._padding = self._padding[rows]
        for cache in (self._sources, self._pasts):
            for n in cache:  # one at a time, so that they are never held twice
                cache[n] = cache[n].index_select(1, rows)
