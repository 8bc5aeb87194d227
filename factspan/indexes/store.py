"""An index, opened for reading. It sees the state at its opening, whatever a writer does afterwards."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from factspan.dates import When
from factspan.errors import FactspanError
from factspan.indexes.catalog import Catalog
from factspan.indexes.manifest import Manifest
from factspan.indexes.shards import Shard, map_table


@dataclass(frozen=True)
class Evidence:
    """A passage as it stands on the day of a question."""

    id: str
    """Its document's key."""
    title: str
    snapshot: str
    date: When
    text: str
    replaced: bool = False
    """A later version of its document does not hold it."""
    withdrawn: bool = False
    """It was gone when its source was added again to a private index."""


class Store:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        for file in manifest.files:
            if fault := file.fault(folder, thorough=False):
                raise FactspanError(f"The index is damaged: {fault}; restore it or build a new index.")
        self.folder = folder
        self.manifest = manifest
        self.shards = [Shard(folder, entry) for entry in manifest.shards]
        self.catalog = manifest.catalog and Catalog(
            map_table(folder, manifest.catalog), manifest.snapshots, world=manifest.world
        )

    @classmethod
    def open(cls, folder: Path) -> Store:
        while True:
            manifest = Manifest.read(folder)
            try:
                return cls(folder, manifest)
            except (FactspanError, FileNotFoundError):
                if Manifest.read(folder) == manifest:  # otherwise a writer has just freed those files
                    raise

    def evidence(self, passage: int, as_of: date) -> Evidence:
        assert self.catalog
        shard = self.shards[bisect_right(self.shards, passage, key=lambda shard: shard.entry.first) - 1]
        row = int(np.searchsorted(shard.ids, passage))
        title, text = (shard.passages[name][row].as_py() for name in ("title", "text"))
        at = self.catalog.standing(passage, as_of)
        return Evidence(at.key, title, at.snapshot, at.date, text, at.replaced, at.withdrawn)


def verify(folder: Path) -> list[str]:
    """Everything that is wrong with an index, each fault with the name of its file."""
    manifest = Manifest.read(folder)
    if faults := [fault for file in manifest.files if (fault := file.fault(folder))]:
        return faults
    shards = Store(folder, manifest).shards
    for shard in shards:
        if not shard.entry.rows == len(shard.ids) == shard.vectors.ntotal:
            faults.append(f"{shard.entry.vectors.path(folder)} does not have one vector for each passage")
    if manifest.catalog:
        listed = np.unique(map_table(folder, manifest.catalog)["passage"].to_numpy())
        if not shards or not np.array_equal(listed, np.concatenate([shard.ids for shard in shards])):
            faults.append(f"{manifest.catalog.path(folder)} does not list the passages of the shards")
    return faults
