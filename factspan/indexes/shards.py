"""Shards: passages in an Arrow file and their 8-bit vectors in a FAISS file, both memory-mapped."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from factspan.indexes.manifest import File, ShardEntry
from factspan.models.encoder import Vectors

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

SCHEMA = pa.schema(
    [("id", pa.int64()), ("digest", pa.binary(16)), ("title", pa.string()), ("text", pa.string())]
)


def write_table(folder: Path, table: pa.Table) -> File:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table.combine_chunks())  # one chunk, so that NumPy can view its columns
    return File.write(folder, ".arrow", memoryview(sink.getvalue()))


def map_table(folder: Path, file: File) -> pa.Table:
    with pa.memory_map(str(file.path(folder))) as source:
        return pa.ipc.open_file(source).read_all()


def _map_bytes(path: Path) -> pa.Buffer:
    with pa.memory_map(str(path)) as source:  # the mapping outlives the descriptor
        return source.read_buffer()


def write_shard(folder: Path, passages: pa.Table, vectors: Vectors) -> ShardEntry:
    import faiss

    index = faiss.IndexScalarQuantizer(
        vectors.shape[1], faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT
    )
    index.train(vectors)
    index.add(vectors)
    return _write(folder, passages, index)


def _write(folder: Path, passages: pa.Table, index: Any) -> ShardEntry:
    import faiss

    ids = passages["id"]
    vectors = File.write(folder, ".faiss", memoryview(faiss.serialize_index(index)))
    return ShardEntry(ids[0].as_py(), ids[-1].as_py(), len(ids), write_table(folder, passages), vectors)


class Shard:
    def __init__(self, folder: Path, entry: ShardEntry) -> None:
        self.entry = entry
        self.passages = map_table(folder, entry.passages)
        self.ids: Ints = self.passages["id"].to_numpy()
        self._folder = folder
        self._bytes = np.frombuffer(_map_bytes(entry.vectors.path(folder)), dtype=np.uint8)

    @cached_property
    def vectors(self) -> Any:
        """A FAISS index over the mapped bytes. FAISS never sees a path: on Windows it fails on many."""
        import faiss

        return faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(self._bytes), self._bytes.size))

    def sizes(self) -> Ints:
        """Each passage's share of the two files, in bytes."""
        import pyarrow.compute as pc

        lengths = sum(pc.binary_length(self.passages[name]).to_numpy() for name in ("title", "text"))
        rest = self.entry.passages.bytes + self.entry.vectors.bytes - np.sum(lengths)
        return np.asarray(lengths + rest // self.entry.rows, dtype=np.int64)

    def keeping(self, keep: Mask) -> ShardEntry:
        """A copy with only these rows. Their codes are carried over, so nothing is rounded twice."""
        import faiss

        index = faiss.deserialize_index(self._bytes)
        index.remove_ids(np.flatnonzero(~keep))
        return _write(self._folder, self.passages.filter(keep), index)
