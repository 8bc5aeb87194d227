"""The compressed search against FAISS's flat index: python benchmarks/store_search.py FOLDER [PASSAGES]

The vectors have 768 dimensions, and are the sum of one of 5,000 centres and as much noise, normalised. The
index and the exact results are kept in FOLDER: five million passages take 5 GB, and seven core-minutes.
"""

import os
import sys
import time
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import psutil

import factspan
from factspan.data.documents import Document
from factspan.indexes.store import Store
from factspan.indexes.vectors import Allowed

DIMENSIONS, CLUSTERS, BLOCK, QUESTIONS = 768, 5000, 5000, 200
CLOCK = time.process_time if os.environ.get("OMP_NUM_THREADS") == "1" else time.perf_counter
"""On one thread, processor time leaves out whatever else the machine is doing."""
FLAT = 1_000_000
"""The flat index holds this many, and its time is scaled up: it is one pass over memory."""
CENTRES = np.random.default_rng(0).standard_normal((CLUSTERS, DIMENSIONS), dtype=np.float32)


def clustered(seed, count=BLOCK):
    random = np.random.default_rng(seed + 2)
    vectors = random.standard_normal((count, DIMENSIONS), dtype=np.float32)
    vectors += CENTRES[random.integers(CLUSTERS, size=count)]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@dataclass
class Chunk:
    end: int

    @property
    def vectors(self):
        return clustered(self.end - 1)

    def documents(self):
        rows = range((self.end - 1) * BLOCK, self.end * BLOCK)
        return (Document(f"page {n // 4}", f"Page {n // 4}", f"Passage {n}.", precut=True) for n in rows)


@dataclass
class Synthetic:
    blocks: int
    name = fingerprint = "synthetic"

    def chunks(self, start=0):
        return map(Chunk, range(start + 1, self.blocks + 1))

    def documents(self):
        return (document for chunk in self.chunks() for document in chunk.documents())


def exact(blocks, questions):
    """The ten nearest of all passages, and of every 20th and 1,000th."""
    import faiss

    heaps = {every: faiss.ResultHeap(len(questions), 10, keep_max=True) for every in (1, 20, 1000)}
    for number in range(blocks):
        scores, ids = questions @ clustered(number).T, np.arange(BLOCK) + number * BLOCK
        for every, heap in heaps.items():
            heap.add_result(scores[:, ::every].copy(), np.tile(ids[::every], (len(questions), 1)))
    return {str(every): heap.I for every, heap in heaps.items()}


def timed(work, items):
    """The results, and the median milliseconds."""
    results, seconds = [], []
    for item in items:
        began = CLOCK()
        results.append(work(item))
        seconds.append(CLOCK() - began)
    return results, 1000 * np.median(seconds)


def main(folder, passages):
    import faiss

    questions = clustered(-1, QUESTIONS)
    index, truth = folder / f"search-{passages}", folder / f"search-{passages}.npz"
    if not (index / "manifest.json").exists():
        factspan.add_snapshot(index, Synthetic(passages // BLOCK), date="2021", world=True)
    if not truth.exists():
        np.savez(truth, **exact(passages // BLOCK, questions))

    day, before = date(2022, 1, 1), psutil.Process().memory_info().rss
    [store], opening = timed(Store.open, [index])
    [(current, _)], masking = timed(store.catalog.masks, [day])
    _, first = timed(lambda question: store.search(question[None], current, 10), questions[:1])
    print(f"opening {opening:.0f} ms, a day's filter {masking:.0f} ms, the first search {first:.0f} ms")
    times = {}
    for every, nearest in np.load(truth).items():
        mask = np.zeros(passages, bool)
        mask[:: int(every)] = True
        allowed = Allowed.of(mask)
        # The first pass may find the vectors on disk; the second has them in memory, as the flat index does.
        (_, cold), (found, times[every]) = (
            timed(lambda one, a=allowed: store.search(one[None], a, 10)[0], questions) for _ in range(2)
        )
        recall = np.mean(
            [np.isin(best, [p for p, _ in hits]) for best, hits in zip(nearest, found, strict=True)]
        )
        assert all(mask[passage] and store.evidence(passage, day) for hits in found for passage, _ in hits)
        print(f"one in {every} allowed: recall@10 {recall:.3f}, {cold:.1f} ms, then {times[every]:.1f} ms")
    grown = psutil.Process().memory_info().rss - before
    print(f"resident, mapped pages included: {grown / 1e6:.0f} MB, {grown / passages:.0f} bytes a passage")

    flat = faiss.IndexFlatIP(DIMENSIONS)
    flat.add(np.tile(clustered(0), (min(FLAT, passages) // BLOCK, 1)))
    _, scan = timed(lambda question: flat.search(question[None], 10), questions[:20])
    scan *= passages / flat.ntotal
    print(f"FAISS flat {scan:.0f} ms: {scan / times['1']:.0f} times as long")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 5_000_000)
