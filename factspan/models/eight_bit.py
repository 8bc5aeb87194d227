"""Linear layers in 8-bit integers, for the models whose layers' inputs we have measured."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from factspan.models.adapters import Trained
from factspan.models.hardware import gains_by_eight_bits, precision
from factspan.models.layers import fused_as
from factspan.models.weights import Weights
from factspan.profiles import ModelSpec

Ranges = dict[str, Tensor]
"""For each linear layer, its input channels' least, greatest and mean values."""

RANGES = Path(__file__).parents[1] / "weights" / "ranges.safetensors"
_SMOOTHING = 0.85
"""A few channels are far wider than the rest. As in SmoothQuant, the weights take over this much."""


def ranges_of(spec: ModelSpec) -> Ranges:
    """Empty unless these very weights have been measured, and this processor gains by it."""
    if not gains_by_eight_bits():
        return {}
    return Trained({n: t.float() for n, t in load_file(RANGES).items()}, {}).part(spec.identity)


@cache
def _weight_levels() -> int:
    """Without VNNI, two products are added in 16 bits, and fit only if the weights give up a bit."""
    codes = torch.ops.onednn.qlinear_prepack(torch.full((64, 64), 127, dtype=torch.int8), [256, 64])
    largest, zeros = torch.full((256, 64), 255, dtype=torch.uint8), torch.zeros(64, dtype=torch.long)
    operands = (largest, 1.0, 0, codes, torch.ones(64), zeros, None, 1.0, 0, torch.float32)
    sums = torch.ops.onednn.qlinear_pointwise.default(*operands, "none", [], "")
    return 127 if (sums == 64 * 255 * 127).all() else 63


def _largest(weight: Tensor, dim: int) -> Tensor:
    return torch.maximum(weight.amax(dim), -weight.amin(dim)).clamp(min=1e-12)


class EightBitLinear:
    """The linear layers of these names, side by side. With fixed scales, no text affects another."""

    def __init__(self, ranges: Ranges, weights: Weights, *names: str, activation: str | None = None) -> None:
        weight = weights.matrix(names, torch.float32)
        bias = torch.cat([weights[f"{name}.bias"] for name in names])
        low, high, mean = ranges[names[0]]
        reach = ((high - low) / 2).clamp(min=1e-3)
        smooth = reach**_SMOOTHING / _largest(weight, 0) ** (1 - _SMOOTHING)
        step = smooth * (reach / smooth).max() / 127
        self._gain, zero = 1 / step, 128 - (low + high) / 2 / step
        self._offset = zero + 0.5  # a cast rounds down

        exact = bias + weight @ mean
        self._scales = _largest(weight.mul_(step), 1) / _weight_levels()
        codes = weight.div_(self._scales[:, None]).round_()
        # The mean input gives the exact output, which takes out both the zero point and the rounding's bias.
        self._bias = exact - self._scales * (codes @ (mean / step + zero))
        self._codes = torch.ops.onednn.qlinear_prepack(codes.to(torch.int8), [256, len(step)])
        self._zeros = torch.zeros(len(codes), dtype=torch.long)
        self._operation, self._algorithm = fused_as(activation)

    def __call__(self, x: Tensor) -> Tensor:
        scaled = x.to(torch.float32, copy=True)
        # Unsigned: given signed inputs, oneDNN falls back on a kernel that is a thousand times slower.
        codes = torch.addcmul(self._offset, scaled, self._gain, out=scaled).clamp_(0, 255).to(torch.uint8)
        operands = (codes, 1.0, 0, self._codes, self._scales, self._zeros, self._bias, 1.0, 0, precision())
        y: Tensor = torch.ops.onednn.qlinear_pointwise.default(
            *operands, self._operation, [], self._algorithm
        )
        return y
