"""Changing an index: one writer at a time, and nothing shows until the manifest is replaced."""

from __future__ import annotations

import errno
import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout
from msgspec.structs import replace
from numpy.typing import NDArray

from factspan.errors import FactspanError
from factspan.indexes import search, shards
from factspan.indexes.cataloguing import read_holders
from factspan.indexes.draft import DRAFTS, Catalogued, Draft, free, read_drafts, write_drafts
from factspan.indexes.manifest import DATA, MANIFEST, File, Manifest, ShardEntry, require_sound, write_file
from factspan.indexes.shards import Digests, Shard
from factspan.indexes.tables import map_table
from factspan.indexes.vectors import Floats, Ints, quantised
from factspan.progress import bar

T = TypeVar("T")

COMPRESS_FROM = 100_000
"""Passages. Scanning as many exactly takes some tens of milliseconds."""
_LOCK = "writer.lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder for writing. If nothing comes of it, a folder made here is taken away again."""
    made = not folder.exists()
    names = set() if made or not folder.is_dir() else {p.name for p in folder.iterdir() if p.name[0] != "."}
    if folder.is_file() or (names and not names & {MANIFEST, DRAFTS, _LOCK}):
        raise FactspanError(f"{folder} holds something other than an index; give --index a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / _LOCK, timeout=0):
            free(folder)
            try:
                yield
            finally:
                free(folder)
    except Timeout:
        made = False
        raise FactspanError(f"Another process is writing to {folder}; try again when it ends.") from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise FactspanError(
            f"Cannot write to {folder} ({error.strerror}); free some space and run the same command, "
            "which goes on from where it stopped."
        ) from None
    finally:
        if made and not (folder / MANIFEST).exists() and not (folder / DRAFTS).exists():
            with suppress(OSError):
                (folder / _LOCK).unlink(missing_ok=True)
                if (folder / DATA).exists():
                    (folder / DATA).rmdir()
                folder.rmdir()


class Writer:
    """Takes over the draft that an earlier run left for this snapshot or these sources."""

    def __init__(self, folder: Path, manifest: Manifest, name: str, sources: Sequence[str] = ()) -> None:
        require_sound(folder, manifest.files, thorough=False)
        self.folder = folder
        self.manifest = manifest
        self.draft = Draft(name, sources, manifest.encoder, manifest.catalog, manifest.centre)
        self._others = read_drafts(folder)
        related = [d for d in self._others if d.name == name or set(d.sources) & set(sources)]
        for draft in sorted(related, key=lambda draft: draft.name != name)[:1]:
            self._others.remove(draft)
            self._adopt(draft)

    def _adopt(self, draft: Draft) -> None:
        manifest = self.manifest
        if draft.encoder != manifest.encoder or manifest.centre not in (b"", draft.centre):
            return
        faulty = {file for file in draft.files if file.fault(self.folder, thorough=False)}
        if draft.base == manifest.catalog and not faulty:
            self.draft = replace(draft, name=self.draft.name, sources=self.draft.sources)
            return
        self.draft.centre = draft.centre  # the vectors are still good, under new ids
        for entry in draft.shards:
            if faulty.isdisjoint(entry.files):
                self.draft.shards.append(shards.renumbered(self.folder, entry, self.next_passage))

    @property
    def entries(self) -> list[ShardEntry]:
        return [*self.manifest.shards, *self.draft.shards]

    @property
    def next_passage(self) -> int:
        return self.draft.shards[-1].last + 1 if self.draft.shards else self.manifest.next_passage

    def save(self) -> None:
        """From here on, what the draft names survives a kill."""
        write_drafts(self.folder, [*self._others, self.draft])

    def discard(self) -> None:
        write_drafts(self.folder, self._others)

    def code(self, vectors: Floats) -> NDArray[np.void]:
        if not np.isfinite(vectors).all():
            raise FactspanError(
                "The encoder gave a vector that is not finite; check the model in the profile."
            )
        self.draft.centre = (
            self.draft.centre or vectors.mean(axis=0, dtype=np.float64).astype("<f4").tobytes()
        )
        centre = np.frombuffer(self.draft.centre, "<f4")
        if vectors.shape[1] != len(centre):
            raise FactspanError(
                f"These vectors have {vectors.shape[1]} dimensions, and those of {self.folder} have "
                f"{len(centre)}; use the encoder that made it, or a new index."
            )
        return quantised(vectors, centre)

    def append(self, digests: Digests, texts: pa.RecordBatch, records: NDArray[np.void]) -> None:
        """Store passages under the next ids."""
        ids = np.arange(len(texts)) + self.next_passage
        entries = self.draft.shards
        entries.append(shards.write_shard(self.folder, ids, digests, texts, records))
        self.save()
        if len(last := shards.to_merge([entry.rows for entry in entries])[-1]) > 1:
            entries[last.start :] = [shards.merged(self.folder, entries[last.start :], self.draft.centre)]
            self.save()
            free(self.folder)

    def once(self, done: dict[str, T], inputs: object, step: Callable[[], T]) -> T:
        """A slow step of the commit, unless an earlier run has taken it."""
        key = hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()
        if key not in done:
            done[key] = step()
            self.save()
        return done[key]

    def commit(self, catalogued: Catalogued | None) -> Manifest:
        """Make this the contents of the index, or with None empty it."""
        old = self.manifest
        manifest = Manifest(world=old.world, profile=old.profile, encoder=old.encoder)
        if catalogued:
            holders = read_holders(self.folder, catalogued)
            entries, sizes = self._in_use(holders, len(catalogued.snapshots))
            manifest = replace(
                old,
                next_passage=len(holders),
                snapshots=tuple(
                    replace(s, bytes=n) for s, n in zip(catalogued.snapshots, sizes, strict=True)
                ),
                shards=tuple(entries),
                catalog=catalogued.catalog,
                spans=catalogued.spans,
                centre=self.draft.centre,
            )
            manifest = self._compressed(manifest)
        manifest.write(self.folder)
        # The other drafts keep their vectors. The rest is out of date, and may hold what was just removed.
        self._others = [
            Draft(d.name, d.sources, d.encoder, d.base, d.centre, shards=d.shards)
            for d in self._others
            if d.shards
        ]
        self.discard()
        return manifest

    def _in_use(self, holders: Ints, snapshots: int) -> tuple[list[ShardEntry], list[int]]:
        """Shards of just the passages that are held, and the bytes that each snapshot is first to hold."""
        used, sizes = holders > 0, np.zeros(snapshots + 1)
        kept: list[tuple[ShardEntry, int]] = []
        for entry in self.entries:
            keys = map_table(entry.keys.path(self.folder))
            own = holders[keys["id"].to_numpy()]
            sizes += np.bincount(own, keys["bytes"].to_numpy(), len(sizes))
            if rows := int(np.count_nonzero(own)):
                kept.append((entry, rows))
        entries = []
        groups = shards.to_merge([rows for _, rows in kept])
        with bar("Compacting", len(groups), "shards") as progress:
            for group in groups:
                some = [kept[i][0] for i in group]
                if len(some) > 1 or some[0].rows > kept[group.start][1]:
                    which = np.packbits(used[some[0].first : some[-1].last + 1]).tobytes()
                    merge = partial(shards.merged, self.folder, some, self.draft.centre, used)
                    some = [self.once(self.draft.rewritten, [some, which], merge)]
                entries += some
                progress.update()
        return entries, [int(size) for size in sizes[1:]]

    def _compressed(self, manifest: Manifest) -> Manifest:
        folder, entries, derived = self.folder, list(manifest.shards), self.draft.derived
        total = sum(entry.rows for entry in entries)

        def opened(entry: ShardEntry) -> Shard:
            return Shard(folder, entry, manifest.centre)

        def train() -> File:
            return write_file(folder, ".faiss", search.trained(list(map(opened, entries))).data)

        def lists(entry: ShardEntry) -> File:
            assert quantiser
            content = search.inverted_lists(opened(entry), np.fromfile(quantiser.path(folder), np.uint8))
            return write_file(folder, ".lists", content.data)

        quantiser, before = manifest.quantiser, manifest.trained_before
        seen = sum(int(np.searchsorted(opened(entry).ids, before)) for entry in entries)
        if total < COMPRESS_FROM or seen < total / 2:
            entries = [replace(entry, lists=None) for entry in entries]
            quantiser, before = None, 0
        if total >= COMPRESS_FROM:
            with bar("Compressing", sum(e.rows for e in entries if not e.lists), "passages") as progress:
                if not quantiser:
                    quantiser, before = self.once(derived, entries, train), manifest.next_passage
                for i, entry in enumerate(entries):
                    if not entry.lists:
                        file = self.once(derived, [entry, quantiser], partial(lists, entry))
                        entries[i] = replace(entry, lists=file)
                        progress.update(entry.rows)
        return replace(manifest, shards=tuple(entries), quantiser=quantiser, trained_before=before)
