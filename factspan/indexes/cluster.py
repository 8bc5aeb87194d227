"""Parsing and encoding on Ray Data. The index is still written here, so the cluster needs no shared disk."""

from __future__ import annotations

import logging
import pickle
import socket
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any

import pyarrow as pa

from factspan.errors import FactspanError
from factspan.indexes.parsing import Part, parse
from factspan.indexes.sources import Chunk
from factspan.indexes.vectors import Floats
from factspan.indexes.workers import encode
from factspan.models.encoder import Encoder

_MOST_CHUNKS = 128


@contextmanager
def connected(address: str, load: Callable[[], Encoder]) -> Iterator[Cluster]:
    try:
        import ray
        import ray.data
    except ImportError:
        raise FactspanError("--ray needs Ray; install factspan with its `ray` extra.") from None
    ours = not ray.is_initialized()
    if ours:
        try:
            host, _, port = address.removeprefix("ray://").rpartition(":")
            if port.isdigit():  # Ray itself would go on trying a wrong address for many minutes
                socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, OverflowError) as error:
            raise FactspanError(
                f"Cannot reach a Ray cluster at {address!r} ({error}); give --ray its head's HOST:PORT."
            ) from None
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    try:
        yield Cluster(load, ray.cluster_resources())
    finally:
        if ours:
            ray.shutdown()


class Cluster:
    window = 1 << 19
    """Large, since the encoders are loaded again for each."""

    def __init__(self, load: Callable[[], Encoder], resources: dict[str, float]) -> None:
        self._load = load
        self._cores, self._cards = (int(resources.get(kind, 0)) for kind in ("CPU", "GPU"))

    def parse(self, chunks: Iterator[Chunk]) -> Generator[Part, None, None]:
        # A round is taken whole, or its tasks would hold the cores that the encoders wait for.
        while some := list(islice(chunks, min(8 * max(self._cores, 1), _MOST_CHUNKS))):
            yield from list(_mapped(some, _parsed))

    def encode(self, batches: Sequence[pa.RecordBatch], done: Callable[[int], object]) -> Iterator[Floats]:
        import ray.data

        if not batches:
            return
        most = min(self._cards or max(self._cores, 1), len(batches))
        for vectors in _mapped(
            batches,
            _Encoding,
            fn_constructor_args=[self._load],
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=most, initial_size=most),
            **({"num_gpus": 1} if self._cards else {"num_cpus": 1}),
        ):
            done(len(vectors))
            yield vectors


def _mapped(items: Sequence[Any], step: Any, **options: Any) -> Iterator[Any]:
    """Each item is a block of its own, so that its result does not depend on how Ray would batch them."""
    import ray.data
    from ray import cloudpickle

    dataset = ray.data.from_arrow([_packed(cloudpickle.dumps(item)) for item in items])
    context = dataset.context
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    blocks = dataset.map_batches(step, batch_size=None, batch_format="pyarrow", **options)
    for block in blocks.iter_batches(batch_size=None, batch_format="pyarrow"):
        if isinstance(result := _unpacked(block), FactspanError):
            raise result
        yield result


def _packed(content: bytes) -> pa.Table:
    return pa.table({"item": pa.array([content], pa.large_binary())})


def _unpacked(block: pa.Table) -> Any:
    return pickle.loads(block["item"][0].as_buffer())


def _attempt(work: Callable[[], object]) -> pa.Table:
    """A user's mistake comes back as a result, or Ray would wrap it in a traceback."""
    try:
        return _packed(pickle.dumps(work()))
    except FactspanError as error:
        return _packed(pickle.dumps(error))


def _parsed(block: pa.Table) -> pa.Table:
    return _attempt(lambda: parse(_unpacked(block)))


class _Encoding:
    def __init__(self, load: Callable[[], Encoder]) -> None:
        self._load = cache(load)

    def __call__(self, block: pa.Table) -> pa.Table:
        return _attempt(lambda: encode(self._load(), _unpacked(block), int))
