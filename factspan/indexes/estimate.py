"""What a large build will take on this machine, worked out before it begins."""

from __future__ import annotations

import math
import shutil
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from factspan.errors import FactspanError
from factspan.models.encoder import Encoder

_BOOKKEEPING = 240
"""Bytes a passage beside its text and vector: title, keys, catalog and compressed index."""
_SORTING = 220
"""Bytes more, for every passage of the index, while the catalog is sorted."""
_MERGING = 1_500_000_000
"""The most that a shard takes twice while it is merged."""
_READING = 1e-4
"""Seconds to parse, store and compress a passage."""
_TRIAL_SECONDS = 2
_TRIAL_TEXT = (
    "The town lies on the north bank of the river, about twelve kilometres from the coast. Its council, "
    "which was formed in 1894, has nine members and is led by a mayor who is elected every four years. "
)


@dataclass(frozen=True)
class Size:
    passages: int
    characters: int
    """In an average one."""


@dataclass(frozen=True)
class Pace:
    """Of an encoder, on this machine."""

    characters_per_second: float
    dimensions: int

    @classmethod
    def measure(cls, encoder: Encoder) -> Pace:
        passage = ("Ashby", _TRIAL_TEXT * 3)
        dimensions = encoder.passages([passage], int).shape[1]  # also warms it up
        batch, best, began = 8, 0.0, time.perf_counter()
        # A GPU shows its speed only on large batches, which a laptop would take minutes over.
        while batch <= 2048 and (start := time.perf_counter()) - began < _TRIAL_SECONDS:
            encoder.passages([passage] * batch, int)
            best = max(best, batch / (time.perf_counter() - start))
            batch *= 2
        return cls(best * len(passage[1]), dimensions)

    def disk(self, size: Size) -> int:
        return size.passages * (size.characters + self.dimensions + _BOOKKEEPING)

    def seconds(self, size: Size, *, encoded: bool) -> float:
        encoding = size.characters / self.characters_per_second if encoded else 0
        return size.passages * (encoding + _READING)


def peak_disk(added: int, passages: int) -> int:
    """The free space that a build needs, to add so many bytes and end with so many passages."""
    return added + min(added, _MERGING) + passages * _SORTING


def spell_bytes(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{math.ceil(count / 1e6)} MB"


def require_disk(needs: Mapping[Path, int], fix: str) -> None:
    """Folders on one disk share its free space."""
    existing = {
        folder: next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
        for folder in needs
    }
    by_disk: Counter[int] = Counter()
    for folder, count in needs.items():
        by_disk[existing[folder].stat().st_dev] += count
    for folder, path in existing.items():
        if (needed := by_disk[path.stat().st_dev]) > (free := shutil.disk_usage(path).free):
            raise FactspanError(
                f"This needs {spell_bytes(needed)} on the disk of {folder}, which has {spell_bytes(free)} "
                f"free; {fix}."
            )
