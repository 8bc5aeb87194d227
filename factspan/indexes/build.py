"""Adding and removing snapshots."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import pyarrow as pa
from msgspec import structs

from factspan import dates, profiles
from factspan.errors import FactspanError
from factspan.indexes import cluster, lineage
from factspan.indexes.cataloguing import BUCKET, write_catalog
from factspan.indexes.draft import Catalogued, Progress, read_drafts, unfinished, write_drafts
from factspan.indexes.faiss_packages import require_one_faiss
from factspan.indexes.files import Files
from factspan.indexes.intake import BATCH, Intake
from factspan.indexes.manifest import MANIFEST, Manifest, Snapshot, require_sound
from factspan.indexes.opening import Reading, SourceLike, open_sources
from factspan.indexes.sources import Chunked, Source
from factspan.indexes.tables import Batches, map_table
from factspan.indexes.timeline import OCCURRENCES
from factspan.indexes.vectors import Ints, Mask
from factspan.indexes.workers import Local, Workers
from factspan.indexes.writer import Writer, locked
from factspan.models.encoder import Encoder, MeanEncoder
from factspan.text import one_line


@dataclass(frozen=True)
class Added:
    snapshot: Snapshot
    encoded: int
    """How many passages had to be encoded."""
    notes: list[str]
    changes: list[lineage.Changes]
    """For each source that was compared with the earlier ones."""


def add_snapshot(
    index: str | Path,
    sources: SourceLike | Iterable[SourceLike],
    *,
    date: dates.DateLike | None = None,
    name: str | None = None,
    world: bool = False,
    append: bool = False,
    replace: bool = False,
    profile: profiles.ProfileLike | None = None,
    encoder: Encoder | None = None,
    limit: int | None = None,
    ray: str | None = None,
    **reading: Unpack[Reading],
) -> Added:
    """Put sources into an index as one dated snapshot, making the index if there is none.

    `limit` stops after about that many passages; `ray` is the address of a cluster that parses and encodes.
    On any error the index stays as it was, and the same call goes on from the work already done.
    """
    folder = Path(index)
    if append and replace:
        raise FactspanError("--append and --replace contradict each other; give one of them.")
    if limit is not None and limit < 1:
        raise FactspanError(f"A limit of {limit} passages leaves nothing to add; give --limit 1 or more.")
    chosen = profiles.load(
        profile or (Manifest.read(folder).profile if (folder / MANIFEST).exists() else None)
    )
    require_one_faiss()
    opened = open_sources(sources, folder, date, chosen.wikipedia.words, **reading)
    names = [source.name for source in opened.sources]
    day = opened.day or datetime.date.today()
    name = one_line(name or "") or str(day)

    with locked(folder):
        manifest = manifest_for(folder, world, profile)
        old = manifest.snapshot(name)
        kept = None if replace else old
        if kept:
            _check_reuse(kept, day, names, append)
        if kept and limit and not (kept.partial or append):
            raise FactspanError(
                f"--limit would cut the whole snapshot {name!r} short; give another --name, or --replace."
            )
        held = tuple(dict.fromkeys([*(kept.sources if kept else ()), *names]))
        snapshot = Snapshot(
            id=old.id if old else max((s.id + 1 for s in manifest.snapshots), default=0),
            name=name,
            date=day,
            additions=(kept.additions if kept else ())
            + (held[len(kept.sources) if kept else 0 :] if append else ()),
            partial=bool(limit or (kept and kept.partial and (append or set(held) - set(names)))),
            sources=held,
            origins=(*kept.origins, *held[len(kept.origins) :]) if kept else held,
        )
        writer = Writer(folder, manifest, name, names)
        try:
            with _workers(ray, encoder, manifest.encoder) as workers:
                intake = Intake(writer, workers, snapshot, opened.sources)
                progress = intake.read(limit, dated=bool(opened.day))
            read = [held.index(source) for source in names[: len(progress.passages)]]
            snapshot, new, changes = _followed(writer, snapshot, opened.sources)
            change = _Change(snapshot, read if kept else None, append)
            manifest = _commit(writer, [*(s for s in manifest.snapshots if s != old), snapshot], change, new)
        except FactspanError:
            if sum(entry.rows for entry in writer.draft.shards) < BATCH:  # too little to keep
                writer.discard()
            raise
    return Added(
        next(s for s in manifest.snapshots if s.id == snapshot.id), intake.encoded, opened.notes, changes
    )


def remove_snapshot(index: str | Path, name: str) -> bool:
    """Take a snapshot out, and free the passages that only it held.

    If a build of that name was stopped, only that build is discarded, and the result is False.
    """
    folder = Path(index)
    if name not in unfinished(folder):
        Manifest.read(folder)  # a missing index is reported before anything is made
    with locked(folder):
        if name in unfinished(folder):  # a stopped removal is not among these, and goes on
            write_drafts(folder, [draft for draft in read_drafts(folder) if draft.name != name])
            return False
        manifest = Manifest.read(folder)
        if not (snapshot := manifest.snapshot(name)):
            raise FactspanError(f"{folder} has no snapshot {name!r}; `factspan index list` shows its names.")
        writer = Writer(folder, manifest, name)
        writer.draft.progress = Progress()
        _commit(writer, [s for s in manifest.snapshots if s != snapshot], _Change(snapshot))
    return True


def _workers(
    ray: str | None, encoder: Encoder | None, spec: profiles.EncoderSpec
) -> AbstractContextManager[Workers]:
    def load() -> Encoder:
        return encoder or profiles.build(spec, MeanEncoder)

    return cluster.connected(ray, load) if ray else nullcontext(Local(load))


def _followed(
    writer: Writer, snapshot: Snapshot, sources: Sequence[Source]
) -> tuple[Snapshot, Iterable[pa.RecordBatch], list[lineage.Changes]]:
    """The snapshot and its new occurrences, with each source matched to the one that it continues."""
    folder, manifest, progress = writer.folder, writer.manifest, writer.draft.progress
    paths = [file.path(folder) for file in progress.occurrences]
    # Matching takes memory for every row, so it is spared where only the counts of changes would come of it.
    large = sum(progress.passages) + sum(held.passages for held in manifest.snapshots) > BUCKET
    spared = large and (manifest.world or not manifest.snapshots)
    matched = [
        not isinstance(source, Chunked) and (not spared or (isinstance(source, Files) and bool(source.pages)))
        for source in sources
    ]
    if not any(matched):
        return snapshot, (batch for path in paths for batch in Batches(path)), []
    earlier = map_table(manifest.catalog.path(folder)) if manifest.catalog else OCCURRENCES.empty_table()
    rest = pa.concat_tables(map(map_table, paths))
    origins, batches, changes = list(snapshot.origins), [], []
    for source, count, match in zip(sources, progress.passages, matched, strict=False):
        new, rest = rest.slice(0, count), rest.slice(count)
        if match:
            followed = lineage.follow(source, new, earlier, manifest.snapshots, snapshot)
            new, origins[snapshot.sources.index(source.name)] = followed.occurrences, followed.origin
            changes.append(followed.changes)
        batches += new.to_batches()
    return structs.replace(snapshot, origins=tuple(origins)), batches, changes


@dataclass
class _Change:
    """Which of a snapshot's old occurrences go."""

    snapshot: Snapshot
    sources: Sequence[int] | None = None
    """Only those of these sources; None for all."""
    append: bool = False
    """Only those of the documents' versions that came again."""
    before: int = 0
    lost: int = 0

    def dropped(self, old: pa.RecordBatch, new: pa.RecordBatch) -> Mask:
        dropped: Mask = old["snapshot"].to_numpy() == self.snapshot.id
        if self.sources is None:
            return dropped
        dropped &= np.isin(old["source"].to_numpy(), self.sources)
        if self.append:
            return dropped & np.isin(_versions(old), _versions(new))
        documents = np.unique(old["document"].to_numpy()[dropped])
        self.before += len(documents)
        self.lost += len(np.setdiff1d(documents, new["document"].to_numpy()))
        return dropped

    def check_loss(self) -> None:
        if self.lost > self.before / 2:
            raise FactspanError(
                f"This would drop {self.lost:,} of {self.before:,} documents from the snapshot "
                f"{self.snapshot.name!r}; give --replace if that is meant, or --append to keep them."
            )


def _commit(
    writer: Writer, snapshots: Sequence[Snapshot], change: _Change, new: Iterable[pa.RecordBatch] = ()
) -> Manifest:
    folder, manifest, progress = writer.folder, writer.manifest, writer.draft.progress

    def catalogue() -> Catalogued:
        require_sound(folder, filter(None, [manifest.catalog]))
        old = Batches(manifest.catalog.path(folder)) if manifest.catalog else None
        catalogued = write_catalog(
            folder,
            snapshots,
            old or [],
            new,
            change.dropped,
            rows=sum(progress.passages) + (int(old.metadata[b"rows"]) if old else 0),
            ids=writer.next_passage,
            world=manifest.world,
        )
        change.check_loss()
        return catalogued

    inputs = [snapshots, change, writer.next_passage, [file.sha256 for file in progress.occurrences]]
    return writer.commit(writer.once(writer.draft.catalogued, inputs, catalogue) if snapshots else None)


def manifest_for(folder: Path, world: bool, profile: profiles.ProfileLike | None) -> Manifest:
    if not (folder / MANIFEST).exists():
        chosen = profiles.load(profile)
        return Manifest(world=world, profile=chosen.name, encoder=chosen.encoder)
    manifest = Manifest.read(folder)
    if world and not manifest.world:
        raise FactspanError(f"{folder} is a private index; drop --world, or give --index a new folder.")
    if profile:
        manifest.require_encoder(profiles.load(profile).encoder, folder)
    return manifest


def _check_reuse(old: Snapshot, day: datetime.date, sources: Sequence[str], append: bool) -> None:
    if day != old.date:
        raise FactspanError(
            f"The snapshot {old.name!r} is dated {old.date}; give that --date, another --name, or --replace."
        )
    if not append and set(sources) - set(old.sources):
        raise FactspanError(
            f"The snapshot {old.name!r} was made from other sources; "
            "give --append to add to it, --replace to overwrite it, or another --name."
        )


def _versions(occurrences: pa.RecordBatch) -> Ints:
    """One number for each document and own date."""
    return np.asarray(occurrences["document"].to_numpy() ^ occurrences["last"].to_numpy())
