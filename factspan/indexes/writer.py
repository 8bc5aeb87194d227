"""Changing an index: one writer at a time, and nothing shows until the manifest is replaced."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout
from msgspec.structs import replace

from factspan.errors import FactspanError
from factspan.indexes.catalog import OCCURRENCES, with_timeline
from factspan.indexes.ledger import LEDGER, Ledger
from factspan.indexes.manifest import DATA, MANIFEST, Manifest, ShardEntry, Snapshot
from factspan.indexes.shards import Shard, map_table, write_shard, write_table
from factspan.indexes.store import Store
from factspan.models.encoder import Encoder
from factspan.progress import bar

SHARD_ROWS = 2048
"""A kill loses one shard's work at most: under a minute on two cores."""
_LOCK = "writer.lock"


@contextmanager
def locked(folder: Path) -> Iterator[Ledger]:
    """Hold the folder for writing. If no index comes of it, a folder made here is taken away again."""
    made = not folder.exists()
    names = set() if made or not folder.is_dir() else {p.name for p in folder.iterdir() if p.name[0] != "."}
    if folder.is_file() or (names and not names & {MANIFEST, LEDGER, _LOCK}):
        raise FactspanError(f"{folder} holds something other than an index; give --index a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / _LOCK, timeout=0), closing(Ledger(folder)) as ledger:
            yield ledger
    except Timeout:
        made = False
        raise FactspanError(f"Another process is writing to {folder}; try again when it ends.") from None
    except sqlite3.Error as error:
        raise FactspanError(
            f"Cannot use {folder / LEDGER} ({error}); free some disk space, or delete that file."
        ) from None
    finally:
        if made and not (folder / DATA).exists():
            with suppress(OSError):
                for name in (LEDGER, _LOCK):
                    (folder / name).unlink(missing_ok=True)
                folder.rmdir()


class Writer:
    def __init__(self, folder: Path, manifest: Manifest, ledger: Ledger) -> None:
        Store(folder, manifest)  # refuses a damaged index
        self._folder = folder
        self._manifest = manifest
        self._ledger = ledger
        self._uncommitted = ledger.sync(manifest)
        catalog = map_table(folder, manifest.catalog) if manifest.catalog else OCCURRENCES.empty_table()
        self.occurrences: pa.Table = catalog.select(OCCURRENCES.names)

    def encode_waiting(self, encoder: Encoder) -> None:
        with bar("Encoding", self._ledger.waiting, "passages") as progress:
            for table in self._ledger.take_waiting(SHARD_ROWS):
                pairs = list(zip(table["title"].to_pylist(), table["text"].to_pylist(), strict=True))
                entry = write_shard(self._folder, table, encoder.passages(pairs, progress.update))
                self._ledger.record(entry)
                self._uncommitted.append(entry)

    def commit(self, snapshots: Sequence[Snapshot], occurrences: pa.Table) -> Manifest:
        """Make these the contents of the index, and free what they do not use."""
        old = self._manifest
        entries = [*old.shards, *self._uncommitted]
        used = np.zeros(max([old.next_passage, *(entry.last + 1 for entry in entries)]), dtype=bool)
        used[occurrences["passage"].to_numpy()] = True
        shards: list[ShardEntry] = []
        sizes = np.zeros(len(used), dtype=np.int64)
        for entry in entries:
            shard = Shard(self._folder, entry)
            sizes[shard.ids] = shard.sizes()
            if (keep := used[shard.ids]).any():
                shards.append(entry if keep.all() else shard.keeping(keep))

        counted = []
        owner, passage, document = (occurrences[n].to_numpy() for n in ("snapshot", "passage", "document"))
        for snapshot in sorted(snapshots, key=lambda snapshot: (snapshot.date, snapshot.id)):
            held = np.unique(passage[owner == snapshot.id])
            new = held[used[held]]
            used[new] = False
            documents = len(np.unique(document[owner == snapshot.id]))
            counts = {"passages": len(held), "new_passages": len(new), "bytes": int(sizes[new].sum())}
            counted.append(replace(snapshot, documents=documents, **counts))

        catalog = None
        if counted:
            catalog = write_table(self._folder, with_timeline(occurrences, counted, world=old.world))
        manifest = replace(
            old, next_passage=len(used), snapshots=tuple(counted), shards=tuple(shards), catalog=catalog
        )
        manifest.write(self._folder)
        self._ledger.sync(manifest)
        self._free(manifest)
        return manifest

    def _free(self, manifest: Manifest) -> None:
        live = {file.name for file in manifest.files}
        for path in (self._folder / DATA).glob("?" * 32 + ".*"):
            if path.name not in live:
                with suppress(PermissionError):  # Windows keeps a mapped file; a later commit frees it
                    path.unlink()
