"""What a search back end is. One is bound to a store, and keeps its state from question to question."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

from factspan.indexes.vectors import Allowed, Floats, Found, Ints

_FUSION = 60
"""The usual constant of reciprocal rank fusion."""


class Search(Protocol):
    def __call__(self, questions: Floats, allowed: Allowed, k: int) -> list[Found]:
        """For each question, the `k` allowed passages of highest inner product, or all if there are fewer."""


class WordSearch(Protocol):
    def __call__(self, questions: Sequence[str], allowed: Allowed, k: int) -> list[Found]:
        """For each question, the best `k` of the allowed passages that share a word with it."""


def as_found(scores: Floats, ids: Ints) -> list[Found]:
    """From arrays as FAISS gives them, where an id of -1 is no passage."""
    return [
        [(passage, score) for passage, score in zip(*row, strict=True) if passage >= 0]
        for row in zip(ids.tolist(), scores.tolist(), strict=True)
    ]


def fused(*rankings: Found) -> Found:
    """By reciprocal rank, which needs no weight fitted to each encoder's scale."""
    scores: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, (passage, _) in enumerate(ranking, start=1):
            scores[passage] += 1 / (_FUSION + rank)
    return sorted(scores.items(), key=lambda hit: -hit[1])
