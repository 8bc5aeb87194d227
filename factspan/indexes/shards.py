"""Shards: the passages of a range of ids, their 8-bit vectors, and the digests by which a text is found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from msgspec.structs import replace
from numpy.typing import NDArray

from factspan.indexes.manifest import File, ShardEntry, new_file, require_sound, write_file
from factspan.indexes.tables import Batches, gathered, map_table, viewed, write_batches
from factspan.indexes.vectors import Floats, Ints, Mask, record

Digests = NDArray[np.uint64]
"""Two numbers for each text."""

TEXTS = pa.schema([("title", pa.large_string()), ("text", pa.large_string())])
FULL = 1 << 19
"""Passages. Writing or compressing twice as many is the longest step that a kill can lose."""
_BATCH = 64
"""Passages read from disk for the sake of one."""
_COPIED = 8192
_NEAR = 6
"""Rows this close together are read with those between them."""


class Shard:
    """What a question needs is read from the files, not mapped: each page touched in a mapping brings
    many neighbours from disk, and stays counted against the process."""

    def __init__(self, folder: Path, entry: ShardEntry, centre: bytes) -> None:
        self.entry = entry
        self.path = entry.passages.path(folder)
        self.centre: Floats = np.frombuffer(centre, np.float32)
        self.keys = map_table(entry.keys.path(folder))
        self.ids: Ints = viewed(self.keys["id"].chunk(0))
        self._record = record(len(self.centre))
        self._texts = Batches(self.path)
        self._file = pa.OSFile(str(entry.vectors.path(folder)))

    def records(self, ids: Ints) -> NDArray[np.void]:
        rows, size = self._rows(ids), self._record.itemsize
        if len(rows) and (span := int(rows[-1] - rows[0] + 1)) <= _NEAR * len(rows):
            content = self._file.read_at(span * size, int(rows[0]) * size)
            return np.asarray(np.frombuffer(content, f"V{size}")[rows - rows[0]].view(self._record))
        return np.frombuffer(
            b"".join(self._file.read_at(size, at) for at in (rows * size).tolist()), self._record
        )

    def passage(self, passage: int) -> tuple[str, str]:
        """Its title and text."""
        number, row = divmod(int(self._rows(np.array(passage))), _BATCH)
        title, text = self._texts[number].columns
        return title[row].as_py(), text[row].as_py()

    def texts(self) -> Iterator[pa.Table]:
        """All rows of `id`, `title` and `text`, some thousands at a time."""
        for start, batch in zip(
            range(0, len(self.ids), _COPIED), gathered(self._texts, _COPIED), strict=True
        ):
            yield pa.table(batch).add_column(0, "id", [self.ids[start : start + _COPIED]])

    def _rows(self, ids: Ints) -> Ints:
        if self.entry.last - self.entry.first + 1 == self.entry.rows:
            return ids - self.entry.first
        return np.searchsorted(self.ids, ids)


def write_shard(
    folder: Path, ids: Ints, digests: Digests, texts: pa.RecordBatch, records: NDArray[np.void]
) -> ShardEntry:
    import pyarrow.compute as pc

    passages = write_batches(folder, ".passages.arrow", TEXTS, gathered([texts], _BATCH))
    vectors = write_file(folder, ".vectors", records.view(np.uint8).data)
    sizes = np.add(*(pc.binary_length(column).to_numpy() for column in texts.columns)) + records.itemsize
    keys = _write_keys(folder, ids, sizes, digests, ids)
    return ShardEntry(int(ids[0]), int(ids[-1]), len(ids), passages, vectors, keys)


def _write_keys(folder: Path, ids: Ints, sizes: Ints, digests: Digests, owners: Ints) -> File:
    """`id` and `bytes` follow the shard's rows; the other three columns are sorted by digest."""
    order = np.argsort(digests[:, 0])
    columns = {"high": digests[order, 0], "low": digests[order, 1], "owner": owners[order]}
    batch = pa.record_batch({"id": ids, "bytes": sizes.astype(np.uint32), **columns})
    return write_batches(folder, ".keys.arrow", batch.schema, [batch])


def _read_keys(keys: pa.Table) -> tuple[Ints, Ints, Digests, Ints]:
    ids, sizes, high, low, owners = (column.to_numpy() for column in keys.columns)
    return ids, sizes, np.column_stack([high, low]), owners


def find(folder: Path, entries: Sequence[ShardEntry], digests: Digests) -> Ints:
    """The id of each text that these shards hold, and -1 for the others."""
    order = np.argsort(digests[:, 0])  # sorted, they walk each file from one end to the other
    high, low = digests[order, 0], digests[order, 1]
    ids = np.full(len(digests), -1)
    for entry in reversed(entries):  # the earliest copy wins
        keys = map_table(entry.keys.path(folder))
        held = keys["high"].to_numpy()
        rows = np.minimum(np.searchsorted(held, high), entry.rows - 1)
        same = np.flatnonzero(held[rows] == high)
        same = same[keys["low"].to_numpy()[rows[same]] == low[same]]
        ids[order[same]] = keys["owner"].to_numpy()[rows[same]]
    return ids


def renumbered(folder: Path, entry: ShardEntry, first: int) -> ShardEntry:
    shift = first - entry.first
    ids, sizes, digests, owners = _read_keys(map_table(entry.keys.path(folder)))
    keys = _write_keys(folder, ids + shift, sizes, digests, owners + shift)
    return replace(entry, first=first, last=entry.last + shift, keys=keys)


def merged(
    folder: Path, entries: Sequence[ShardEntry], centre: bytes, only: Mask | None = None
) -> ShardEntry:
    """One shard with the passages of these. Their codes are copied, so nothing is rounded twice."""
    require_sound(folder, [file for entry in entries for file in entry.files])  # a copy would hide damage
    used = np.broadcast_to(True, entries[-1].last + 1) if only is None else only

    def texts() -> Iterator[pa.RecordBatch]:
        for entry in entries:
            for table in Shard(folder, entry, centre).texts():
                yield from table.select(TEXTS.names).filter(used[table["id"].to_numpy()]).to_batches()

    passages = write_batches(folder, ".passages.arrow", TEXTS, gathered(texts(), _BATCH))
    kept = []
    with new_file(folder, ".vectors") as vectors:
        for entry in entries:
            shard = Shard(folder, entry, centre)
            ids, sizes, digests, owners = _read_keys(shard.keys)
            rows, sorted_rows = used[ids], used[owners]
            kept.append((ids := ids[rows], sizes[rows], digests[sorted_rows], owners[sorted_rows]))
            for start in range(0, len(ids), _COPIED):
                vectors.write(shard.records(ids[start : start + _COPIED]).view(np.uint8).data)
    ids, sizes, digests, owners = map(np.concatenate, zip(*kept, strict=True))
    keys = _write_keys(folder, ids, sizes, digests, owners)
    return ShardEntry(int(ids[0]), int(ids[-1]), len(ids), passages, vectors.file, keys)


def to_merge(rows: Sequence[int]) -> list[range]:
    """Neighbouring shards in groups, so that files stay few and a passage is copied only a few times."""
    edges, sizes = [0], []
    for number, size in enumerate(rows, 1):
        edges.append(number)
        sizes.append(size)
        while (count := _ripe(sizes)) > 1:
            sizes[-count:] = [sum(sizes[-count:])]
            del edges[-count:-1]
    return [range(*pair) for pair in pairwise(edges)]


def _ripe(sizes: Sequence[int]) -> int:
    """How many of the last shards together fill one, or are four times the largest of them."""
    ripe = total = largest = 0
    for count, size in enumerate(reversed(sizes), 1):
        if size >= FULL:
            break
        total, largest = total + size, max(largest, size)
        if total >= min(FULL, 4 * largest):
            ripe = count
    return ripe
