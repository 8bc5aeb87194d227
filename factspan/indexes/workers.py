"""Where parsing and encoding run: this machine's cores and device, or a Ray cluster."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from functools import cached_property
from itertools import islice
from typing import Protocol

import pyarrow as pa

from factspan.errors import FactspanError
from factspan.indexes.parsing import Part, parse, serve
from factspan.indexes.sources import Chunk
from factspan.indexes.vectors import Floats
from factspan.models.encoder import Encoder

_MOST_PROCESSES = 16
"""More would outrun the one process that writes, and only take memory."""


class Workers(Protocol):
    """Results come in order, and are the same wherever they are made."""

    @property
    def window(self) -> int:
        """How many passages to read before encoding them."""

    def parse(self, chunks: Iterator[Chunk]) -> Generator[Part, None, None]: ...

    def encode(
        self, batches: Sequence[pa.RecordBatch], done: Callable[[int], object]
    ) -> Iterable[Floats]: ...


def encode(encoder: Encoder, texts: pa.RecordBatch | pa.Table, done: Callable[[int], object]) -> Floats:
    return encoder.passages(
        list(zip(texts["title"].to_pylist(), texts["text"].to_pylist(), strict=True)), done
    )


class Local:
    window = 32768

    def __init__(self, load: Callable[[], Encoder]) -> None:
        self._load = load

    @cached_property
    def _encoder(self) -> Encoder:
        return self._load()

    def parse(self, chunks: Iterator[Chunk]) -> Generator[Part, None, None]:
        import loky

        yield from map(parse, islice(chunks, 1))  # a small source is not worth starting processes for
        cores = min(loky.cpu_count(), _MOST_PROCESSES)
        # Unlike the standard pool, it does not run the user's script again in each process.
        pool = loky.get_reusable_executor(cores, initializer=serve, initargs=(os.getpid(),))
        running = deque(pool.submit(parse, chunk) for chunk in islice(chunks, 2 * cores))
        try:
            while running:
                yield running.popleft().result()
                running.extend(pool.submit(parse, chunk) for chunk in islice(chunks, 1))
        except BrokenExecutor as error:
            raise FactspanError(
                f"A parsing process failed ({error}); if memory ran out, run the same command to go on."
            ) from error
        finally:
            for future in running:
                future.cancel()

    def encode(self, batches: Sequence[pa.RecordBatch], done: Callable[[int], object]) -> Iterable[Floats]:
        return (encode(self._encoder, batch, done) for batch in batches)
