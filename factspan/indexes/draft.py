"""Work that has not been committed. It is saved step by step, which is how a killed build goes on."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from factspan.indexes.manifest import DATA, MANIFEST, File, Manifest, ShardEntry, Snapshot, write_json
from factspan.profiles import EncoderSpec

DRAFTS = "drafts.json"


class Progress(msgspec.Struct):
    """How far the sources have been read."""

    fingerprint: str = ""
    position: int = 0
    """In the last source begun."""
    passages: list[int] = []
    """For each source begun."""
    occurrences: list[File] = []


class Catalogued(msgspec.Struct, frozen=True):
    snapshots: Sequence[Snapshot]
    """Oldest first, with their counts."""
    catalog: File
    spans: File
    holders: File
    """By passage id, the place from 1 of the first snapshot that holds it, or 0."""


class Draft(msgspec.Struct):
    name: str
    sources: Sequence[str]
    encoder: EncoderSpec
    base: File | None
    """The catalog that it began from: its ids mean nothing beside another."""
    centre: bytes
    progress: Progress = msgspec.field(default_factory=Progress)
    shards: list[ShardEntry] = []
    rewritten: dict[str, ShardEntry] = {}
    derived: dict[str, File] = {}
    catalogued: dict[str, Catalogued] = {}
    """These three hold the commit's slow steps, each under a name for what it was made from."""

    @property
    def files(self) -> list[File]:
        of_shards = [file for shard in [*self.shards, *self.rewritten.values()] for file in shard.files]
        catalogs = [file for c in self.catalogued.values() for file in (c.catalog, c.spans, c.holders)]
        return [*self.progress.occurrences, *of_shards, *catalogs, *self.derived.values()]


def read_drafts(folder: Path) -> list[Draft]:
    try:
        return msgspec.json.decode((folder / DRAFTS).read_bytes(), type=list[Draft])
    except (FileNotFoundError, msgspec.DecodeError):  # the work is done again
        return []


def write_drafts(folder: Path, drafts: Sequence[Draft]) -> None:
    if drafts:
        write_json(folder / DRAFTS, drafts)
    else:
        (folder / DRAFTS).unlink(missing_ok=True)


def unfinished(folder: Path) -> list[str]:
    """The names of the snapshots whose builds were stopped, and still take up space."""
    return [draft.name for draft in read_drafts(folder) if draft.shards]


def free(folder: Path) -> None:
    """Delete the data that neither the manifest nor a draft names."""
    holders: list[Manifest | Draft] = [*read_drafts(folder)]
    if (folder / MANIFEST).exists():
        holders.append(Manifest.read(folder))
    # What a back end derives from a file is named after it, and goes with it.
    live = {file.name[:32] for holder in holders for file in holder.files}
    for path in (folder / DATA).glob("[0-9a-f]" * 32 + ".*"):
        if path.name[:32] not in live:
            with suppress(PermissionError):  # Windows keeps an open file; a later commit frees it
                shutil.rmtree(path) if path.is_dir() else path.unlink()
