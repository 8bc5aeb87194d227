"""What BERT and T5 are made of, for inference alone."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from factspan.models.hardware import device, has_onednn, precision
from factspan.models.weights import Weights

# By transformers' name: oneDNN's operation and its algorithm.
ACTIVATIONS = {"gelu": ("gelu", "none"), "gelu_new": ("gelu", "tanh"), "relu": ("relu", "")}
HIDDEN = -1e9
"""Added to a score of attention, it hides the token."""


def fused_as(activation: str | None) -> tuple[str, str]:
    return ACTIVATIONS[activation] if activation else ("none", "")


def placed(tensor: Tensor) -> Tensor:
    """A copy, so that it holds on to neither the checkpoint's file nor scratch memory."""
    return tensor.to(device(), precision(), copy=True)


class Linear:
    """The linear layers of these names, side by side.

    On x86 the weights are kept in oneDNN's own layout. torch would rearrange them on every call, which is
    most of the time of a short input, and in float32 would use MKL, which runs at half speed on AMD.
    """

    def __init__(self, weights: Weights, *names: str, activation: str | None = None) -> None:
        weight = weights.matrix(names, precision())
        self._weight = (
            torch.ops.mkldnn._reorder_linear_weight(weight, 256) if has_onednn() else placed(weight)
        )
        biases = [weights[f"{name}.bias"] for name in names if f"{name}.bias" in weights]
        self._bias = placed(torch.cat(biases)) if biases else None
        self._operation, self._algorithm = fused_as(activation)

    def __call__(self, x: Tensor) -> Tensor:
        if self._weight.is_mkldnn:
            fused = torch.ops.mkldnn._linear_pointwise.default
            y: Tensor = fused(x, self._weight, self._bias, self._operation, [], self._algorithm)
            return y
        y = functional.linear(x, self._weight, self._bias)
        if self._operation == "gelu":
            return functional.gelu(y, approximate=self._algorithm)
        return y.relu_() if self._operation == "relu" else y


def in_heads(x: Tensor, parts: int, heads: int) -> Tensor:
    """From (rows, tokens, parts * heads * width) to (parts, rows, heads, tokens, width)."""
    return x.view(*x.shape[:2], parts, heads, -1).permute(2, 0, 3, 1, 4)


def padding_bias(mask: Tensor) -> Tensor:
    return torch.where(mask[:, None, None] > 0, 0.0, HIDDEN).to(precision())


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, scale: float) -> Tensor:
    """The heads' results side by side, as (rows, tokens, width)."""
    rows, _, tokens, _ = queries.shape
    if device().type == "cpu" and queries.dtype == torch.bfloat16 and rows * tokens > 64:
        # The fused kernel is slower there but for tiny inputs, and so is a softmax over part of a register.
        if spare := -keys.shape[2] % 32 * (tokens > 1):
            keys, values = (functional.pad(x, (0, 0, 0, spare)) for x in (keys, values))
            bias = functional.pad(bias, (0, spare), value=HIDDEN)
        scores = queries @ keys.contiguous().mT
        mixed = torch.add(bias, scores, alpha=scale, out=scores).softmax(-1) @ values
    else:
        mixed = functional.scaled_dot_product_attention(queries, keys, values, bias, scale=scale)
    return mixed.transpose(1, 2).flatten(2)
