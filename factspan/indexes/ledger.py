"""The writer's table of the texts already encoded, so that each is encoded once.

It also lists the shards of a build that has not been committed, which is how a killed build goes on.
Everything else in it is a copy of what the shards hold, and is made again if the file is deleted.
"""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import msgspec
import pyarrow as pa

from factspan.indexes.manifest import Manifest, ShardEntry
from factspan.indexes.shards import SCHEMA, map_table

LEDGER = "ledger.sqlite"


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._db = sqlite3.connect(folder / LEDGER)
        self._next = 0
        self._encoder = b""
        self.waiting = 0
        """How many texts have an id but no vector yet."""

    def close(self) -> None:
        self._db.close()

    def sync(self, manifest: Manifest) -> list[ShardEntry]:
        """Agree with the manifest. Returns the sound shards that an unfinished build left."""
        self._db.executescript("""
            CREATE TABLE IF NOT EXISTS shards (entry BLOB PRIMARY KEY, encoder BLOB);
            CREATE TABLE IF NOT EXISTS texts (id INTEGER PRIMARY KEY, digest BLOB UNIQUE);
            CREATE TEMP TABLE IF NOT EXISTS waiting (id INTEGER PRIMARY KEY, digest BLOB UNIQUE, title, text);
        """)
        self._encoder = msgspec.json.encode(manifest.encoder)
        unlisted, unfinished = set(manifest.shards), []
        for encoded, encoder in self._db.execute("SELECT entry, encoder FROM shards").fetchall():
            entry = msgspec.json.decode(encoded, type=ShardEntry)
            if entry in unlisted:
                unlisted.remove(entry)
            elif entry.first >= manifest.next_passage and encoder == self._encoder and self._sound(entry):
                unfinished.append(entry)
            else:
                self._db.execute("DELETE FROM shards WHERE entry = ?", [encoded])
                self._db.execute("DELETE FROM texts WHERE id BETWEEN ? AND ?", [entry.first, entry.last])
        for entry in unlisted:
            self._list(entry)
        self._db.commit()
        self._next = max([manifest.next_passage, *(entry.last + 1 for entry in unfinished)])
        return sorted(unfinished, key=lambda entry: entry.first)

    def _sound(self, entry: ShardEntry) -> bool:
        return not (entry.passages.fault(self._folder) or entry.vectors.fault(self._folder))

    def passage_id(self, title: str, text: str) -> int:
        """The id of this text. A new text waits, on disk, to be encoded."""
        digest = hashlib.blake2b(f"{title}\n{text}".encode(), digest_size=16).digest()
        known = self._db.execute(
            "SELECT id FROM texts WHERE digest = :it UNION ALL SELECT id FROM waiting WHERE digest = :it",
            {"it": digest},
        ).fetchone()
        if known:
            return int(known[0])
        self._db.execute("INSERT INTO waiting VALUES (?, ?, ?, ?)", [self._next, digest, title, text])
        self._next += 1
        self.waiting += 1
        return self._next - 1

    def take_waiting(self, rows: int) -> Iterator[pa.Table]:
        for first in range(self._next - self.waiting, self._next, rows):
            found = self._db.execute("SELECT * FROM waiting WHERE id >= ? ORDER BY id LIMIT ?", [first, rows])
            yield pa.table(list(zip(*found, strict=True)), schema=SCHEMA)

    def record(self, entry: ShardEntry) -> None:
        """From here on, the shard's work survives a kill."""
        self._list(entry)
        self._db.commit()

    def _list(self, entry: ShardEntry) -> None:
        table = map_table(self._folder, entry.passages)
        pairs = zip(table["id"].to_pylist(), table["digest"].to_pylist(), strict=True)
        self._db.executemany("INSERT OR REPLACE INTO texts VALUES (?, ?)", pairs)
        self._db.execute("INSERT INTO shards VALUES (?, ?)", [msgspec.json.encode(entry), self._encoder])
