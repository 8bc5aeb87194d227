"""Arrow files, and regrouping more rows than fit in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import IO, cast

import numpy as np
import pyarrow as pa

from factspan.indexes.manifest import File, Sink, new_file
from factspan.indexes.vectors import Ints


@contextmanager
def writing(
    folder: Path, suffix: str, schema: pa.Schema
) -> Iterator[tuple[Sink, Callable[[pa.RecordBatch], None]]]:
    with new_file(folder, suffix) as sink:
        stream = pa.BufferedOutputStream(pa.PythonFile(sink, mode="w"), 1 << 20)
        with stream, pa.ipc.new_file(stream, schema) as writer:
            yield sink, writer.write_batch


def write_batches(folder: Path, suffix: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> File:
    with writing(folder, suffix, schema) as (sink, write):
        for batch in batches:
            write(batch)
    return sink.file


def one_batch(table: pa.Table) -> pa.RecordBatch:
    """NumPy can view the columns of a single batch."""
    return pa.record_batch([column.combine_chunks() for column in table.columns], schema=table.schema)


def viewed(column: pa.Array) -> Ints:
    """As `to_numpy`, which would delay the first answer by importing pandas."""
    return cast("Ints", np.from_dlpack(column))


def map_bytes(path: Path) -> pa.Buffer:
    with pa.memory_map(str(path)) as source:  # the mapping outlives the descriptor
        return source.read_buffer()


def map_table(path: Path) -> pa.Table:
    return pa.ipc.open_file(map_bytes(path)).read_all()


class Batches:
    """An Arrow file that is read rather than mapped, so that nothing of it stays in the process's memory."""

    def __init__(self, path: Path) -> None:
        self._file = pa.OSFile(str(path))
        self._reader = pa.ipc.open_file(self._file, options=pa.ipc.IpcReadOptions(use_threads=False))
        self.metadata = self._reader.schema.metadata

    def __getitem__(self, number: int) -> pa.RecordBatch:
        return self._reader.get_batch(number)

    def __len__(self) -> int:
        return int(self._reader.num_record_batches)

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return map(self.__getitem__, range(len(self)))


def gathered(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    """The same rows in batches of exactly this many, but for the last."""
    waiting, count = [], 0
    for batch in batches:
        waiting.append(batch)
        count += len(batch)
        if count >= rows:
            joined = waiting[0] if len(waiting) == 1 else pa.concat_batches(waiting)
            count %= rows
            yield from (joined.slice(start, rows) for start in range(0, len(joined) - count, rows))
            waiting = [joined.slice(len(joined) - count)] if count else []
    if count:
        yield pa.concat_batches(waiting)


def split(batch: pa.RecordBatch, keys: Ints, count: int) -> Iterator[pa.RecordBatch]:
    """The rows with the key 0, then 1, and so on. The keys must rise."""
    edges = np.searchsorted(keys, np.arange(count + 1)).tolist()
    return (batch.slice(start, stop - start) for start, stop in pairwise(edges))


class Buckets:
    """Rows put in any order, and taken out bucket by bucket. They wait in a file."""

    def __init__(
        self, file: IO[bytes], schema: pa.Schema, count: int, bucket: Callable[[pa.RecordBatch], Ints]
    ) -> None:
        self.rows = 0
        self._file = file
        self._schema = schema
        self._bucket = bucket
        self._places: list[list[tuple[int, int]]] = [[] for _ in range(count)]

    def put(self, batch: pa.RecordBatch) -> None:
        self.rows += len(batch)
        keys = self._bucket(batch)
        order = np.argsort(keys.astype(np.min_scalar_type(len(self._places))), kind="stable")
        for places, rows in zip(
            self._places, split(batch.take(order), keys[order], len(self._places)), strict=True
        ):
            if len(rows):
                places.append((self._file.tell(), self._file.write(rows.serialize())))

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        for places in self._places:
            yield one_batch(pa.Table.from_batches([self._read(*place) for place in places], self._schema))

    def _read(self, offset: int, size: int) -> pa.RecordBatch:
        self._file.seek(offset)
        return pa.ipc.read_record_batch(pa.py_buffer(self._file.read(size)), self._schema)
