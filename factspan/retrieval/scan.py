"""A scan of 8-bit vectors that never writes out most scores, in plain torch.

The first pass multiplies rounded questions with every row, and keeps only each block's best score. The k
best rows lie in the k best blocks, so the second pass scores a few more blocks than that, with the
questions unrounded. `retrieval.kernels` has the same two passes in Triton.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from factspan.indexes.vectors import Allowed, Coded, Floats, Found, Ints
from factspan.retrieval.search import as_found

BLOCK = 128
"""Rows and dimensions are padded to a multiple of this, so that no kernel has an edge to mind."""
SCORES_AT_ONCE = 1 << 28
"""1 GB of them: the maxima of 1,024 questions over 33M rows. More questions take turns."""
_STEP = 1 << 26


def _padded(size: int) -> int:
    return -(-size // BLOCK) * BLOCK


def _tensor(array: NDArray[Any], device: str | torch.device) -> Tensor:
    """torch takes no read-only array, and not every stride."""
    return torch.from_numpy(np.array(array, order="C")).to(device)


class Scan:
    def __init__(self, shards: Sequence[Coded], device: str) -> None:
        rows = _padded(sum(len(shard.ids) for shard in shards))
        width = _padded(len(shards[0].centre)) if shards else 0
        self.codes = torch.zeros((rows // BLOCK, BLOCK, width), dtype=torch.int8, device=device)
        self._scales = torch.full((rows,), -1.0, device=device)
        self._ids = torch.zeros(rows, dtype=torch.int64, device=device)
        start = 0
        for shard in shards:
            place = slice(start, start := start + len(shard.ids))
            records = shard.records(shard.ids)
            self.codes.flatten(0, 1)[place, : len(shard.centre)] = _tensor(records["codes"], device)
            self._scales[place] = _tensor(records["scale"], device)
            self._ids[place] = _tensor(shard.ids, device)
        self._centre = torch.tensor(shards[0].centre if shards else [], device=device)
        self._filters: WeakKeyDictionary[Allowed, tuple[Tensor, Tensor]] = WeakKeyDictionary()

    @staticmethod
    def bytes(shards: Sequence[Coded]) -> int:
        """The memory that it needs: codes, ids, scales and filters, and room to search."""
        return sum(len(s.ids) * (_padded(len(s.centre)) + 40) for s in shards) + 16 * SCORES_AT_ONCE

    def __call__(self, questions: Floats, allowed: Allowed, k: int) -> list[Found]:
        return as_found(*self.top(questions, allowed, k))

    def top(self, questions: Floats, allowed: Allowed, k: int) -> tuple[Floats, Ints]:
        """Scores and ids as FAISS gives them, with -1 where too few passages are allowed."""
        if not (allowed.count and len(questions)):
            return np.empty((len(questions), 0), np.float32), np.empty((len(questions), 0), np.int64)
        if allowed not in self._filters:
            self._filters[allowed] = self._filter(allowed)
        scales, blocks = self._filters[allowed]
        asked = _tensor(questions, self.codes.device).float()
        shared = (asked * self._centre).sum(1, keepdim=True)
        asked = torch.nn.functional.pad(asked, (0, self.codes.shape[2] - asked.shape[1]))
        kept = min(len(blocks), k + max(28, k // 4))  # rounding a question reorders blocks that nearly tie
        turn = max(1, SCORES_AT_ONCE // max(len(blocks), kept * BLOCK))
        found = [self._best(some, scales, blocks, kept, k) for some in asked.split(turn)]
        scores, ids = map(torch.cat, zip(*found, strict=True))
        return (scores + shared).cpu().numpy(), ids.where(scores > -torch.inf, -1).cpu().numpy()

    def _filter(self, allowed: Allowed) -> tuple[Tensor, Tensor]:
        """The scales, negative where a row is hidden; and the blocks that hold any other row."""
        bits = torch.tensor(allowed.bits, device=self._ids.device)
        seen = bits[self._ids >> 3] >> (self._ids & 7).to(torch.uint8) & 1
        scales = self._scales.where(seen.bool(), -1).view(-1, BLOCK)
        return scales, (scales >= 0).any(1).nonzero().flatten()

    def _best(
        self, questions: Tensor, scales: Tensor, blocks: Tensor, kept: int, k: int
    ) -> tuple[Tensor, Tensor]:
        largest = questions.abs().amax(1, keepdim=True).clamp(min=1e-30)
        maxima = self.maxima((questions * (127 / largest)).round().to(torch.int8), scales, blocks)
        chosen = blocks[maxima.topk(kept, sorted=False).indices]
        scores, places = self.scores(questions, scales, chosen).flatten(1).topk(min(k, kept * BLOCK))
        return scores, self._ids[chosen.gather(1, places // BLOCK) * BLOCK + places % BLOCK]

    def maxima(self, questions: Tensor, scales: Tensor, blocks: Tensor) -> Tensor:
        """[question, block]: the best score among a block's allowed rows, for 8-bit questions."""
        step = max(1, _STEP // (BLOCK * max(questions.shape)))
        maxima = scales.new_empty((len(questions), len(blocks)))
        for some, out in zip(blocks.split(step), maxima.split(step, dim=1), strict=True):
            products = torch.einsum("qd,brd->qbr", questions.float(), self.codes[some].float())
            out.copy_(_scaled(products, scales[some]).amax(2))
        return maxima

    def scores(self, questions: Tensor, scales: Tensor, chosen: Tensor) -> Tensor:
        """[question, block, row]: every score in each question's own blocks."""
        products = [self.codes[own].float() @ q for q, own in zip(questions, chosen, strict=True)]
        return _scaled(torch.stack(products), scales[chosen])


def _scaled(products: Tensor, scales: Tensor) -> Tensor:
    return (products * scales).where(scales >= 0, -torch.inf)
