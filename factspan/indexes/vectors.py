"""8-bit vectors, and sets of passages to search. Back ends build on this, so it needs only NumPy."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float32]
Found = list[tuple[int, float]]
"""Passage ids with their scores, best first."""


class Coded(Protocol):
    """Vectors by rising passage id, each of them `centre + scale * codes`."""

    @property
    def ids(self) -> Ints: ...

    @property
    def centre(self) -> Floats:
        """The same throughout an index. Encoders' vectors share a large part, which would waste the bits."""

    def records(self, ids: Ints) -> NDArray[np.void]:
        """The `scale` and `codes` of these passages, whose ids rise."""


def record(dimensions: int) -> np.dtype[np.void]:
    return np.dtype([("scale", "<f4"), ("codes", "i1", (dimensions,))])


def quantised(vectors: Floats, centre: Floats) -> NDArray[np.void]:
    offsets = vectors - centre
    records = np.empty(len(vectors), record(len(centre)))
    records["scale"] = np.maximum(np.abs(offsets).max(axis=1) / 127, np.finfo(np.float32).tiny)
    records["codes"] = np.rint(offsets / records["scale"][:, None])
    return records


def decoded(records: NDArray[np.void]) -> Floats:
    """The vectors, less the centre."""
    return np.asarray(records["codes"] * records["scale"][:, None])


@dataclass(frozen=True, eq=False)
class Block:
    """Coded vectors in memory."""

    ids: Ints
    centre: Floats
    whole: NDArray[np.void]

    @classmethod
    def of(cls, ids: Ints, vectors: Floats, centre: Floats) -> Block:
        return cls(ids, centre, quantised(vectors, centre))

    def records(self, ids: Ints) -> NDArray[np.void]:
        return self.whole[np.searchsorted(self.ids, ids)]


@dataclass(frozen=True, eq=False)
class Allowed:
    """The passages that a search may find. It hashes by identity, so a back end can cache its own form."""

    bits: NDArray[np.uint8]
    """One for each passage id, lowest first."""
    size: int
    count: int

    @classmethod
    def of(cls, mask: Mask) -> Allowed:
        return cls(np.packbits(mask, bitorder="little"), len(mask), int(np.count_nonzero(mask)))

    def __getitem__(self, ids: Ints) -> Mask:
        return np.asarray(self.bits[ids >> 3] >> (ids & 7) & 1, dtype=bool)

    def mask(self) -> Mask:
        return np.unpackbits(self.bits, count=self.size, bitorder="little").view(bool)

    @cached_property
    def ids(self) -> Ints:
        return np.flatnonzero(self.mask())
