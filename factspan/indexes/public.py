"""Small indexes of public or built-in corpora, kept in the cache folder."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from datetime import date

import msgspec

from factspan.data.benchmarks import wikipedia_2018
from factspan.data.documents import Document
from factspan.data.pack import DataPack, cache_folder
from factspan.indexes.build import add_snapshot
from factspan.indexes.manifest import FORMAT, MANIFEST, Manifest
from factspan.indexes.sources import Listed
from factspan.indexes.store import Store
from factspan.profiles import Profile


def cached_index(snapshots: Mapping[date, Sequence[Document]], profile: Profile) -> Store:
    """A world index, built once for each content and encoder."""
    content = msgspec.json.encode([FORMAT, profile.encoder, snapshots])
    folder = cache_folder() / "indexes" / hashlib.sha256(content).hexdigest()[:16]
    for day, documents in snapshots.items():
        if not ((folder / MANIFEST).exists() and Manifest.read(folder).snapshot(str(day))):
            add_snapshot(folder, Listed("built-in", documents), date=day, world=True, profile=profile)
    return Store.open(folder)


def gold_passage_index(data: DataPack, profile: Profile) -> Store:
    return cached_index(wikipedia_2018(data), profile)
