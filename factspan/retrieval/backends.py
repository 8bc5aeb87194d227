"""Search back ends by name, and the choice that `auto` makes."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

from factspan.errors import FactspanError
from factspan.indexes.vectors import Coded
from factspan.progress import log
from factspan.retrieval.search import Search

if TYPE_CHECKING:
    from factspan.indexes.store import Store

FASTEST_FIRST = ("faiss-gpu", "faiss-gpu-ivf")
"""What `auto` tries before the CPU. `triton` belongs at the head, once it has passed tests/backends on a
card. Flat comes before IVF because it is exact and needs no training."""
WORTH_A_CARD = 200_000
"""Passages. With fewer, the CPU's search is a small part of an answer's time."""


def open_search(name: str, store: Store) -> Search:
    """The dense back end of that name."""
    shards = store.shards
    if name == "auto":
        name = fastest(shards)
    if name == "cpu":
        return store.search
    if obstacle := _obstacle(name, shards):
        raise FactspanError(f"The back end {name} {obstacle}, or use --backend cpu.")
    log.info("Loading the vectors for %s; --backend cpu starts sooner.", name)
    if name.startswith("faiss"):
        from factspan.retrieval.faiss_gpu import FaissGpu, cards

        return FaissGpu(shards, cards(), ivf=name.endswith("ivf"))
    if name == "triton":
        from factspan.retrieval.kernels import FusedScan

        return FusedScan(shards, "cuda")
    import torch

    from factspan.retrieval.scan import Scan

    return Scan(shards, "cuda" if torch.cuda.is_available() else "cpu")


def fastest(shards: Sequence[Coded]) -> str:
    if sum(len(shard.ids) for shard in shards) < WORTH_A_CARD:
        return "cpu"
    import torch

    usable = (name for name in FASTEST_FIRST if torch.cuda.is_available() and not _obstacle(name, shards))
    return next(usable, "cpu")


def _obstacle(name: str, shards: Sequence[Coded]) -> str | None:
    """Why a back end cannot search these shards here, with the fix."""
    import torch

    torch.cuda.empty_cache()  # torch still holds the memory of an earlier store's vectors
    if name.startswith("faiss"):
        from factspan.retrieval.faiss_gpu import cards, dealt

        if not cards():
            return "finds no card or no GPU build; run `pip uninstall faiss-cpu` and `pip install faiss-gpu`"
        fits = dealt(shards, cards(), ivf=name.endswith("ivf")) is not None
    else:
        from factspan.retrieval.scan import Scan

        card = torch.cuda.is_available()
        if name == "triton" and not (
            card and find_spec("triton") and torch.cuda.get_device_capability() >= (8, 0)
        ):
            return "needs a card of 2020 (Ampere) or later and torch's CUDA build for Linux; install that"
        fits = not card or Scan.bytes(shards) <= torch.cuda.mem_get_info()[0]
    return None if fits else "has too little free GPU memory for this index; free some"
