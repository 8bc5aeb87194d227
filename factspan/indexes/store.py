"""An index, opened for reading. It sees the state at its opening, whatever a writer does afterwards."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from factspan.dates import When
from factspan.indexes.catalog import Catalog
from factspan.indexes.manifest import MANIFEST, Manifest, require_sound
from factspan.indexes.search import Compressed, Exact
from factspan.indexes.shards import Shard
from factspan.indexes.tables import Batches, map_bytes, map_table
from factspan.indexes.vectors import record
from factspan.progress import bar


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
        require_sound(folder, manifest.files, thorough=False)
        self.folder = folder
        self.manifest = manifest
        self.shards = [Shard(folder, entry, manifest.centre) for entry in manifest.shards]
        self.catalog = Catalog(folder, manifest) if manifest.catalog else None
        self.search: Exact | Compressed = Exact(self.shards)
        if manifest.quantiser:
            files = [manifest.quantiser, *(entry.lists for entry in manifest.shards if entry.lists)]
            quantiser, *lists = (np.frombuffer(map_bytes(file.path(folder)), np.uint8) for file in files)
            self.search = Compressed(self.shards, quantiser, lists)

    @classmethod
    def open(cls, folder: Path) -> Store:
        while True:
            manifest = Manifest.read(folder)
            try:
                return cls(folder, manifest)
            except (ValueError, OSError):
                if Manifest.read(folder) == manifest:  # otherwise a writer has just freed those files
                    require_sound(folder, manifest.files, thorough=False)
                    require_sound(folder, manifest.files)
                    raise

    def evidence(self, passage: int, as_of: date) -> Evidence:
        assert self.catalog
        shard = self.shards[bisect_right(self.shards, passage, key=lambda shard: shard.entry.first) - 1]
        title, text = shard.passage(passage)
        at = self.catalog.standing(passage, as_of)
        return Evidence(at.key, title, at.snapshot, at.date, text, at.replaced, at.withdrawn)


def verify(folder: Path) -> list[str]:
    """Everything that is wrong with an index, each fault with the name of its file."""
    manifest = Manifest.read(folder)
    faults: list[str] = []
    with bar("Verifying", sum(file.bytes for file in manifest.files) >> 20, "MB") as progress:
        for file in manifest.files:
            faults += filter(None, [file.fault(folder)])
            progress.update(file.bytes >> 20)
    if faults and Manifest.read(folder) != manifest:  # a writer has freed those files meanwhile
        return verify(folder)
    if faults or _agrees(folder, manifest):
        return faults
    return [f"{folder / MANIFEST} does not describe the passages, vectors and catalog that it names"]


def _agrees(folder: Path, manifest: Manifest) -> bool:
    """The manifest is the one file without a checksum."""
    size = record(len(manifest.centre) // 4).itemsize
    listed, held = np.zeros((2, manifest.next_passage), dtype=bool)
    try:
        for entry in manifest.shards:
            ids = map_table(entry.keys.path(folder))["id"].to_numpy()
            if (ids[0], ids[-1], len(ids), len(ids) * size) != (
                entry.first,
                entry.last,
                entry.rows,
                entry.vectors.bytes,
            ):
                return False
            held[ids] = True
        for batch in Batches(manifest.catalog.path(folder)) if manifest.catalog else []:
            listed[batch["passage"].to_numpy()] = True
    except IndexError:
        return False
    return np.array_equal(listed, held)
