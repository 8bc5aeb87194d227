"""Adding and removing snapshots."""

from __future__ import annotations

import datetime
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import pyarrow as pa

from factspan import dates, profiles
from factspan.errors import FactspanError
from factspan.indexes.catalog import OCCURRENCES
from factspan.indexes.ledger import Ledger
from factspan.indexes.manifest import MANIFEST, Manifest, Snapshot
from factspan.indexes.opening import Reading, SourceLike, open_sources
from factspan.indexes.passages import cut
from factspan.indexes.shards import Ints
from factspan.indexes.sources import Source
from factspan.indexes.writer import Writer, locked
from factspan.models.encoder import Encoder, MeanEncoder
from factspan.progress import bar
from factspan.text import one_line


@dataclass(frozen=True)
class Added:
    snapshot: Snapshot
    encoded: int
    """How many passages had to be encoded."""
    notes: list[str]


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

    Everything is read and checked before anything is encoded. On any error the index stays as it was.
    """
    folder = Path(index)
    if append and replace:
        raise FactspanError("--append and --replace contradict each other; give one of them.")
    if ray:
        raise FactspanError("Building on Ray is not available yet; drop --ray.")
    opened = open_sources(sources, folder, date, **reading)
    readers = {source.name: source for source in opened.sources}
    stated = opened.day
    day = stated or datetime.date.today()

    with locked(folder) as ledger:
        manifest = _manifest(folder, world, profile)
        writer = Writer(folder, manifest, ledger)
        name = one_line(name or "") or str(day)
        old = manifest.snapshot(name)
        kept = None if replace else old
        if kept:
            _check_reuse(kept, day, list(readers), append)
        snapshot = Snapshot(
            id=old.id if old else max((s.id + 1 for s in manifest.snapshots), default=0),
            name=name,
            date=day,
            appended=kept.appended if kept else append,
            partial=limit is not None,
            sources=tuple(dict.fromkeys([*(kept.sources if kept else ()), *readers])),
        )
        new = pa.concat_tables(_read(source, snapshot, ledger, limit) for source in readers.values())
        if not stated and not new["last"].to_numpy().all():
            raise FactspanError("Some rows have no date; say when they were current with --date.")

        occurrences = writer.occurrences
        dropped = occurrences["snapshot"].to_numpy() == snapshot.id
        if kept:
            dropped &= np.isin(occurrences["source"].to_numpy(), new["source"].to_numpy())
            if append:
                dropped &= np.isin(_versions(occurrences), _versions(new))
            else:
                _check_loss(name, occurrences.filter(dropped), new)

        encoded = ledger.waiting
        if encoded:
            writer.encode_waiting(encoder or profiles.build(manifest.encoder, MeanEncoder))
        others = [s for s in manifest.snapshots if s.id != snapshot.id]
        manifest = writer.commit([*others, snapshot], pa.concat_tables([occurrences.filter(~dropped), new]))
    return Added(next(s for s in manifest.snapshots if s.id == snapshot.id), encoded, opened.notes)


def remove_snapshot(index: str | Path, name: str) -> None:
    """Take a snapshot out, and free the passages that only it held."""
    folder = Path(index)
    Manifest.read(folder)  # a missing index is reported before anything is made
    with locked(folder) as ledger:
        manifest = Manifest.read(folder)
        if not (snapshot := manifest.snapshot(name)):
            raise FactspanError(f"{folder} has no snapshot {name!r}; `factspan index list` shows its names.")
        writer = Writer(folder, manifest, ledger)
        kept = writer.occurrences.filter(writer.occurrences["snapshot"].to_numpy() != snapshot.id)
        writer.commit([s for s in manifest.snapshots if s != snapshot], kept)


def _manifest(folder: Path, world: bool, profile: profiles.ProfileLike | None) -> Manifest:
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


def _versions(occurrences: pa.Table) -> Ints:
    """One number for each document and own date."""
    return np.asarray(occurrences["document"].to_numpy() ^ occurrences["last"].to_numpy())


def _check_loss(name: str, old: pa.Table, new: pa.Table) -> None:
    before = np.unique(old["document"].to_numpy())
    lost = len(np.setdiff1d(before, new["document"].to_numpy()))
    if lost > len(before) / 2:
        raise FactspanError(
            f"This would drop {lost:,} of {len(before):,} documents from the snapshot {name!r}; "
            "give --replace if that is meant, or --append to keep them."
        )


def _read(source: Source, snapshot: Snapshot, ledger: Ledger, limit: int | None) -> pa.Table:
    """The occurrences of a source's passages. The texts that are new wait in the ledger."""
    place = snapshot.sources.index(source.name)
    tables: list[pa.Table] = []
    rows: list[tuple[int | str, ...]] = []

    def flush() -> None:
        if rows:
            tables.append(pa.table(list(zip(*rows, strict=True)), schema=OCCURRENCES))
            rows.clear()

    with bar(f"Reading {Path(source.name).name}", None, "documents") as progress:
        for document in source.documents():
            # Unrelated files both count their rows from 1, so a number names a document only with its title.
            identity = f"{document.key} {document.title}" if document.key.isdigit() else document.key
            digest = hashlib.blake2b(identity.encode(), digest_size=8).digest()
            own = document.date
            period = (own.first.toordinal(), own.day.toordinal()) if own else (0, 0)
            shared = (snapshot.id, place, int.from_bytes(digest, signed=True), document.key, *period)
            texts = [document.text] if document.precut else cut(document.text)
            rows.extend((ledger.passage_id(document.title, text), *shared) for text in texts)
            if len(rows) >= 65536:
                flush()
            progress.update()
            if limit and sum(map(len, tables)) + len(rows) >= limit:
                break
    flush()
    if not tables:
        raise FactspanError(f'{source.name} has no documents; put one {{"text": ...}} on each line.')
    return pa.concat_tables(tables)
