"""The two passes of `retrieval.scan`, each fused into one Triton kernel.

They have run in Triton's interpreter and compile for sm_80 to sm_90, but have never run on a card.
"""

# Triton reads a kernel's annotations itself, and takes none but its own.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from factspan.retrieval.scan import BLOCK, Scan

RESCORED = 32
"""Rows for each program of the second pass."""


@triton.jit(do_not_specialize=["asked", "live"])
def maxima_kernel(
    questions, codes, scales, blocks, out, asked, live,
    WIDTH: tl.constexpr, BLOCK: tl.constexpr, TILE: tl.constexpr, DEPTH: tl.constexpr,
):  # fmt: skip
    # Neighbouring programs share a block, so it comes from memory once and from the L2 cache after that.
    tiles = tl.cdiv(asked, TILE)
    slot = tl.program_id(0) // tiles
    question = tl.program_id(0) % tiles * TILE + tl.arange(0, TILE)
    first = tl.load(blocks + slot).to(tl.int64) * BLOCK  # offsets pass 32 bits at 2.8M rows of 768
    row, column = tl.arange(0, BLOCK), tl.arange(0, DEPTH)
    left = questions + (question % asked)[:, None] * WIDTH + column[None, :]
    right = codes + first * WIDTH + (row[None, :] * WIDTH + column[:, None])
    products = tl.zeros((TILE, BLOCK), tl.int32)
    for start in range(0, WIDTH, DEPTH):
        products = tl.dot(tl.load(left + start), tl.load(right + start), products, out_dtype=tl.int32)
    scale = tl.load(scales + first + row)
    hidden = tl.where(scale >= 0, 0.0, float("-inf"))
    best = tl.max(products.to(tl.float32) * scale[None, :] + hidden[None, :], axis=1)
    tl.store(out + question.to(tl.int64) * live + slot, best, mask=question < asked)


@triton.jit(do_not_specialize=["kept"])
def scores_kernel(
    questions, codes, scales, chosen, out, kept,
    WIDTH: tl.constexpr, BLOCK: tl.constexpr, ROWS: tl.constexpr,
):  # fmt: skip
    slot = tl.program_id(0).to(tl.int64)
    first = tl.load(chosen + slot).to(tl.int64) * BLOCK
    row, column = tl.program_id(1) * ROWS + tl.arange(0, ROWS), tl.arange(0, BLOCK)
    left = questions + slot // kept * WIDTH + column
    right = codes + first * WIDTH + (row[:, None] * WIDTH + column[None, :])
    products = tl.zeros((ROWS, BLOCK), tl.float32)
    for start in range(0, WIDTH, BLOCK):
        products += tl.load(right + start).to(tl.float32) * tl.load(left + start)[None, :]
    scale = tl.load(scales + first + row)
    tl.store(out + slot * BLOCK + row, tl.where(scale >= 0, tl.sum(products, axis=1) * scale, float("-inf")))


class Tiling(NamedTuple):
    """Of the first pass. Each stage holds (questions + BLOCK) * depth bytes of a card's shared memory."""

    questions: int
    depth: int
    warps: int
    stages: int


def tiling_for(asked: int) -> Tiling:
    """Within the 99 KB that every card since Ampere has. Hopper multiplies 64 questions at the least."""
    if asked <= 64:
        return Tiling(64, 128, 4, 3)
    return Tiling(128, 128, 4, 3) if asked <= 128 else Tiling(256, 64, 8, 4)


class FusedScan(Scan):
    tiling: Tiling | None = None
    """In place of `tiling_for`, to tune it."""

    def maxima(self, questions: Tensor, scales: Tensor, blocks: Tensor) -> Tensor:
        asked, width = questions.shape
        tile, depth, warps, stages = self.tiling or tiling_for(asked)
        out = scales.new_empty((asked, len(blocks)))
        with torch.cuda.device_of(out):
            maxima_kernel[(len(blocks) * triton.cdiv(asked, tile),)](
                questions.contiguous(), self.codes, scales, blocks, out, asked, len(blocks),
                width, BLOCK, tile, depth, num_warps=warps, num_stages=stages,
            )  # fmt: skip
        return out

    def scores(self, questions: Tensor, scales: Tensor, chosen: Tensor) -> Tensor:
        out = scales.new_empty((*chosen.shape, BLOCK))
        with torch.cuda.device_of(out):
            scores_kernel[(chosen.numel(), BLOCK // RESCORED)](
                questions.contiguous(), self.codes, scales, chosen.contiguous(), out, chosen.shape[1],
                questions.shape[1], BLOCK, RESCORED,
            )  # fmt: skip
        return out
