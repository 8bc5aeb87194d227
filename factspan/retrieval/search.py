"""Search back ends: the nearest passages among those that are allowed."""

from __future__ import annotations

from typing import Protocol

from factspan.indexes.vectors import Allowed, Floats, Found


class Search(Protocol):
    def __call__(self, questions: Floats, allowed: Allowed, k: int) -> list[Found]:
        """Up to `k` passages for each question, and none that is not allowed."""
