"""Search back ends: the nearest passages among those that a mask allows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from factspan.indexes.shards import Mask, Shard
from factspan.models.encoder import Vectors

Found = list[tuple[int, float]]
"""Passage ids with their scores, best first."""


class Search(Protocol):
    def __call__(self, shards: Sequence[Shard], questions: Vectors, allowed: Mask, k: int) -> list[Found]:
        """Up to `k` passages for each question. `allowed` is indexed by passage id, and is exact."""


def faiss_search(shards: Sequence[Shard], questions: Vectors, allowed: Mask, k: int) -> list[Found]:
    """An exact scan of the mapped 8-bit vectors."""
    import faiss

    best = faiss.ResultHeap(len(questions), k, keep_max=True)
    for shard in shards:
        if not (mask := allowed[shard.ids]).any():
            continue
        bits = np.packbits(mask, bitorder="little")
        only_allowed = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits))
        scores, rows = shard.vectors.search(questions, k, params=only_allowed)
        best.add_result(scores, np.where(rows < 0, -1, shard.ids[rows]))
    best.finalize()
    return [
        [(passage, score) for passage, score in zip(ids, scores, strict=True) if passage >= 0]
        for ids, scores in zip(best.I.tolist(), best.D.tolist(), strict=True)
    ]
