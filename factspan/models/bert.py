"""BERT, RoBERTa and DPR for inference, called and answering as transformers' models do."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace

import torch
from torch import Tensor

from factspan.models.checkpoint import Config
from factspan.models.eight_bit import EightBitLinear, Ranges
from factspan.models.hardware import device, precision
from factspan.models.layers import ACTIVATIONS, Linear, attend, in_heads, padding_bias, placed
from factspan.models.weights import Weights

_ROBERTAS = ("roberta", "xlm-roberta")
_READ_FIRST_TOKEN = ("AutoModelForSequenceClassification", "DPRQuestionEncoder", "DPRContextEncoder")


def _norm(weights: Weights, name: str, config: Config) -> Callable[[Tensor], Tensor]:
    scale, shift = placed(weights[f"{name}.LayerNorm.weight"]), placed(weights[f"{name}.LayerNorm.bias"])
    return partial(
        torch.layer_norm, normalized_shape=scale.shape, weight=scale, bias=shift, eps=config["layer_norm_eps"]
    )


def _head(weights: Weights, name: str) -> Callable[[Tensor], Tensor]:
    """In float32: rounded to bfloat16, close logits would tie."""
    weight = weights.matrix([name], torch.float32).to(device(), copy=True)
    bias = weights[f"{name}.bias"].to(device(), torch.float32, copy=True)
    return lambda x: torch.nn.functional.linear(x.float(), weight, bias)


class _Layer:
    def __init__(self, weights: Weights, name: str, config: Config, ranges: Ranges) -> None:
        linear = partial(EightBitLinear, ranges) if ranges else Linear
        self._heads = config["num_attention_heads"]
        self._project = linear(weights, *(f"{name}.attention.self.{n}" for n in ("query", "key", "value")))
        self._mix = linear(weights, f"{name}.attention.output.dense")
        self._norm_mixed = _norm(weights, f"{name}.attention.output", config)
        self._widen = linear(weights, f"{name}.intermediate.dense", activation=config["hidden_act"])
        self._narrow = linear(weights, f"{name}.output.dense")
        self._norm = _norm(weights, f"{name}.output", config)

    def __call__(self, x: Tensor, bias: Tensor, wanted: slice) -> Tensor:
        """The next states of the `wanted` tokens."""
        queries, keys, values = in_heads(self._project(x), 3, self._heads)
        attended = attend(queries[:, :, wanted], keys, values, bias, queries.shape[-1] ** -0.5)
        x = self._norm_mixed(self._mix(attended).add_(x[:, wanted]))
        return self._norm(self._narrow(self._widen(x)).add_(x))


class Bert:
    @staticmethod
    def fits(config: Config) -> bool:
        return (
            config["model_type"] in ("bert", "dpr", *_ROBERTAS)
            and config["hidden_act"] in ACTIVATIONS
            and config.get("position_embedding_type", "absolute") == "absolute"
            and not (config.get("is_decoder") or config.get("projection_dim"))
        )

    def __init__(self, architecture: str, weights: Weights, config: Config, ranges: Ranges) -> None:
        self._words, self._places, self._types = (
            weights.embedding(f"embeddings.{kind}_embeddings.weight")
            for kind in ("word", "position", "token_type")
        )
        self._norm = _norm(weights, "embeddings", config)
        self._layers = [
            _Layer(weights, f"encoder.layer.{n}", config, ranges) for n in range(config["num_hidden_layers"])
        ]
        roberta = config["model_type"] in _ROBERTAS
        self._first_place = config["pad_token_id"] + 1 if roberta else 0
        # Where only the first token is read, the last layer leaves out the others.
        self._last_wanted = slice(1 if architecture in _READ_FIRST_TOKEN else None)
        self._spans = self._relevance = self._classes = None
        if architecture in ("AutoModelForQuestionAnswering", "DPRReader"):
            self._spans = _head(weights, "qa_outputs")
        if architecture == "DPRReader":
            self._relevance = _head(weights, "qa_classifier")
        if architecture == "AutoModelForSequenceClassification":
            names = ("classifier.dense", "classifier.out_proj") if roberta else ("pooler.dense", "classifier")
            self._classes = [_head(weights, name) for name in names]

    def __call__(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        token_type_ids: Tensor | None = None,
        output_hidden_states: bool = False,
    ) -> SimpleNamespace:
        places = torch.arange(input_ids.shape[1], device=input_ids.device) + self._first_place
        types = torch.zeros_like(places) if token_type_ids is None else token_type_ids
        x = self._norm((self._words(input_ids) + self._places(places) + self._types(types)).to(precision()))
        bias, states = padding_bias(attention_mask), [x]
        for layer in self._layers:
            x = layer(x, bias, self._last_wanted if layer is self._layers[-1] else slice(None))
            if output_hidden_states:
                states.append(x)
        first = x[:, 0].contiguous()
        output = SimpleNamespace(last_hidden_state=x, hidden_states=states, pooler_output=first)
        if self._spans:
            output.start_logits, output.end_logits = self._spans(x).unbind(-1)
        if self._relevance:
            output.relevance_logits = self._relevance(first)[:, 0]
        if self._classes:
            pool, classify = self._classes
            output.logits = classify(pool(first).tanh())
        return output
