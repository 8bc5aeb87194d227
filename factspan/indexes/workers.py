"""Where parsing and encoding run: this machine's cores and device, or a Ray cluster."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Protocol

import pyarrow as pa

from factspan.indexes.parsing import Part, parse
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
        # Idle workers leave by themselves, also when the build has been killed.
        pool = loky.get_reusable_executor(cores, timeout=10, env={"OMP_NUM_THREADS": "1"})
        running = deque(pool.submit(parse, chunk) for chunk in islice(chunks, 2 * cores))
        try:
            while running:
                yield running.popleft().result()
                running.extend(pool.submit(parse, chunk) for chunk in islice(chunks, 1))
        finally:
            for future in running:
                future.cancel()

    def encode(self, batches: Sequence[pa.RecordBatch], done: Callable[[int], object]) -> Iterable[Floats]:
        return (encode(self._encoder, batch, done) for batch in batches)
