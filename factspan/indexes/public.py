"""Small indexes of public or built-in corpora, kept in the cache folder."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from datetime import date

import msgspec

from factspan.data.natural_questions import gold_passages
from factspan.data.pack import DataPack, cache_folder
from factspan.data.situatedqa import WIKIPEDIA_2018
from factspan.indexes.build import add_snapshot
from factspan.indexes.manifest import FORMAT, MANIFEST, Manifest
from factspan.indexes.sources import Document, Listed
from factspan.indexes.store import Store
from factspan.profiles import Profile


def cached_index(name: str, snapshots: Mapping[date, Sequence[Document]], profile: Profile) -> Store:
    """A world index, built once for each content and encoder."""
    content = msgspec.json.encode([FORMAT, profile.encoder, snapshots])
    folder = cache_folder() / "indexes" / f"{name}-{hashlib.sha256(content).hexdigest()[:12]}"
    for day, documents in snapshots.items():
        if not ((folder / MANIFEST).exists() and Manifest.read(folder).snapshot(str(day))):
            add_snapshot(folder, Listed(name, documents), date=day, world=True, profile=profile)
    return Store.open(folder)


def gold_passage_index(data: DataPack, profile: Profile) -> Store:
    """The Wikipedia passages that answer Natural Questions: a small stand-in for the 2018 snapshot."""
    documents = [Document(gold.title, gold.title, gold.text) for gold in gold_passages(data)]
    return cached_index("nq-gold-passages", {WIKIPEDIA_2018: documents}, profile)
