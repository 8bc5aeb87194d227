"""The device and the precision that this machine computes fastest in."""

from __future__ import annotations

import os
from functools import cache

import torch

# oneDNN and its wrapper each keep the kernels of 1,024 shapes: a gigabyte, on texts of many lengths.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def precision() -> torch.dtype:
    """bfloat16 where the hardware computes in it; emulated, it is slower than float32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        able = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
        native = able and has_onednn() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def has_onednn() -> bool:
    """Whether the models run on an x86 processor for which torch has oneDNN's kernels."""
    x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device().type == "cpu" and x86 and torch.backends.mkldnn.is_available()


def gains_by_eight_bits() -> bool:
    """x86 multiplies bytes at least twice as fast as its best floats, but with AMX little is left to gain."""
    return has_onednn() and not (precision() == torch.bfloat16 and torch.cpu._is_amx_tile_supported())
