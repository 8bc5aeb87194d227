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
        native = able and torch.backends.cpu.get_cpu_capability() == "AVX512"  # unless torch is held back
    return torch.bfloat16 if native else torch.float32


def has_onednn() -> bool:
    """Whether the models run on an x86 processor for which torch has oneDNN's kernels."""
    x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device().type == "cpu" and x86 and torch.backends.mkldnn.is_available()


def gains_by_eight_bits() -> bool:
    """VNNI multiplies bytes twice as fast as bfloat16. AMX has little left to gain."""
    wide = has_onednn() and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return wide and torch.cpu._is_vnni_supported() and not torch.cpu._is_amx_tile_supported()
