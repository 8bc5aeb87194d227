"""FAISS on CUDA cards: a flat or IVF index for each shard, dealt out among the cards.

A search on a card may ignore an `IDSelector` without a word, so none is used. It asks for more rows than
it needs and drops the hidden ones; what that cannot settle is scanned on the CPU. Only `Card` touches a
GPU, and it has never run on one.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import faiss
import numpy as np

from factspan.errors import FactspanError
from factspan.indexes.search import Exact
from factspan.indexes.vectors import Allowed, Coded, Floats, Found, Ints, Mask, decoded
from factspan.retrieval.search import as_found

MOST = 2048
"""The greatest `k` and `nprobe` on a card."""
_PROBES = 64
"""At the least. Questions lie far from all passages, so a large shard needs a third of its lists."""
_TRAINING_ROWS = 64
"""For each list."""
_SPARE_BYTES = 4 << 30
"""For FAISS's scratch space, and for the models that load later."""


class Card:
    def __init__(self, number: int) -> None:
        self._number = number

    @cached_property
    def _resources(self) -> Any:
        return faiss.StandardGpuResources()

    def free_bytes(self) -> int:
        """FAISS does not tell. Beside a torch without CUDA nothing does, and the index is taken to fit."""
        import torch

        known = torch.cuda.is_available()
        return torch.cuda.mem_get_info(self._number)[0] - _SPARE_BYTES if known else sys.maxsize

    def take(self, index: Any) -> Any:
        options = faiss.GpuClonerOptions()
        options.useFloat16 = True
        options.use_cuvs = False
        return faiss.index_cpu_to_gpu(self._resources, self._number, index, options)


def cards() -> list[Card]:
    return [Card(number) for number in range(faiss.get_num_gpus())]


def dealt(shards: Sequence[Coded], cards: Sequence[Card], *, ivf: bool) -> list[list[Coded]] | None:
    """Each card's shards, unless they do not fit."""
    free = [card.free_bytes() for card in cards]
    hands: list[list[Coded]] = [[] for _ in cards]
    for shard in sorted(shards, key=lambda shard: -len(shard.ids)):
        rows, width = len(shard.ids), len(shard.centre)
        emptiest = free.index(max(free))
        # A list on a card holds 64-bit ids too, and its room is rounded up to a power of two.
        free[emptiest] -= rows * (3 * (width + 8) // 2 if ivf else 2 * width + 4)
        hands[emptiest].append(shard)
    return hands if min(free) >= 0 else None


class _Placed:
    """A shard on a card, less the centre that all vectors share."""

    def __init__(self, shard: Coded, card: Card, *, ivf: bool) -> None:
        self.shard = shard
        vectors = decoded(shard.records(shard.ids))
        rows, width = vectors.shape
        self._lists = max(1, min(math.isqrt(rows), rows // _TRAINING_ROWS)) if ivf else 0
        index = faiss.IndexFlatIP(width)
        if ivf:
            kind = faiss.ScalarQuantizer.QT_8bit
            index = faiss.IndexIVFScalarQuantizer(index, width, self._lists, kind, index.metric_type, False)
        self._index = card.take(index)
        if ivf:
            self._index.cp.min_points_per_centroid = 1  # a small shard is no cause for a warning
            self._index.train(vectors[:: max(1, rows // (_TRAINING_ROWS * self._lists))])
        self._index.add(vectors)  # all at once: a flat index on a card copies itself whenever it grows
        self._masks: WeakKeyDictionary[Allowed, tuple[Mask, int]] = WeakKeyDictionary()

    def search(self, questions: Floats, allowed: Allowed, k: int) -> tuple[Floats, Ints]:
        if allowed not in self._masks:
            self._masks[allowed] = (mask := allowed[self.shard.ids], int(mask.sum()))
        mask, count = self._masks[allowed]
        scores = np.full((len(questions), k), -np.inf, dtype=np.float32)
        ids = np.full(scores.shape, -1)
        if not count:
            return scores, ids
        share, wanted = count / len(mask), min(k, count)
        # The fewer rows are allowed, the further off the nearest of them are.
        probes = min(math.ceil(max(_PROBES, self._lists / 3) / share), self._lists, MOST)
        settings = faiss.SearchParametersIVF(nprobe=probes) if self._lists else None
        deepest = min(len(mask), MOST)
        depths = {min(wanted if share == 1 else math.ceil(2 * wanted / share), deepest), deepest}
        waiting = np.arange(len(questions))
        for depth in sorted(depths) if wanted / share <= MOST else []:
            near, rows = self._index.search(questions[waiting], depth, params=settings)
            seen = (rows >= 0) & mask[rows]
            done = seen.sum(axis=1) >= wanted
            firsts = (seen & (seen.cumsum(axis=1) <= wanted))[done]
            scores[waiting[done], :wanted] = near[done][firsts].reshape(-1, wanted)
            ids[waiting[done], :wanted] = self.shard.ids[rows[done][firsts]].reshape(-1, wanted)
            if not len(waiting := waiting[~done]):
                break
        scores += (questions @ self.shard.centre)[:, None]
        if len(waiting):
            exact = Exact([self.shard]).among(self.shard.ids[mask], questions[waiting], k)
            for i, found in zip(waiting, exact, strict=True):
                ids[i, :wanted], scores[i, :wanted] = zip(*found, strict=True)
        return scores, ids


class FaissGpu:
    def __init__(self, shards: Sequence[Coded], cards: Sequence[Card], *, ivf: bool = False) -> None:
        hands = dealt(shards, cards, ivf=ivf)
        if hands is None:
            raise FactspanError("The index does not fit in the cards' free memory; use --backend auto.")
        self._ivf = ivf
        self._exact = Exact(shards)
        self._hands = [
            [_Placed(shard, card, ivf=ivf) for shard in hand] for card, hand in zip(cards, hands, strict=True)
        ]
        # A card's indexes share its scratch space, so one thread makes all their searches.
        self._threads = [ThreadPoolExecutor(1) for _ in cards]

    def __call__(self, questions: Floats, allowed: Allowed, k: int) -> list[Found]:
        if not self._ivf:
            return as_found(*self.top(questions, allowed, k))
        # IVF rounds the vectors a second time, so a few more are fetched and scored from the store's.
        _, ids = self.top(questions, allowed, k + max(8, k // 4))
        return [
            self._exact.among(np.sort(own[own >= 0]), question[None], k)[0]
            for question, own in zip(questions, ids, strict=True)
        ]

    def top(self, questions: Floats, allowed: Allowed, k: int) -> tuple[Floats, Ints]:
        """The cards' scores and ids, best first."""
        k = min(k, allowed.count)
        if not (k and len(questions)):
            return np.empty((len(questions), 0), np.float32), np.empty((len(questions), 0), np.int64)
        searches = [
            thread.submit(placed.search, questions, allowed, k)
            for thread, hand in zip(self._threads, self._hands, strict=True)
            for placed in hand
        ]
        best = faiss.ResultHeap(len(questions), k, keep_max=True)
        for search in searches:
            best.add_result(*search.result())
        best.finalize()
        return best.D, best.I
