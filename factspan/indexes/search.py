"""Search on the CPU: exact when few passages are allowed, and otherwise compressed and rescored.

The compressed index is FAISS's IVF-PQ. One quantiser serves the whole store, and each shard has its own
inverted lists, so that a new shard leaves the others as they are.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from factspan.indexes.vectors import Allowed, Coded, Floats, Found, Ints, decoded

Bytes = NDArray[np.uint8]

_ROWS = 4096
"""Vectors decoded at a time."""
_CODE_BYTES = 80
_MOST_LISTS = 4096
"""More would take over a minute to train, which is work that a kill can lose."""


class Exact:
    def __init__(self, blocks: Sequence[Coded]) -> None:
        self._blocks = blocks
        self._firsts = [block.ids[0] for block in blocks]

    def __call__(self, questions: Floats, allowed: Allowed, k: int) -> list[Found]:
        return self.among(allowed.ids, questions, k)

    def among(self, ids: Ints, questions: Floats, k: int) -> list[Found]:
        best, scores = np.zeros((len(questions), 0), np.int64), np.zeros((len(questions), 0), np.float32)
        for some, records in pieces(self._blocks, self._firsts, ids):
            more = questions @ records["codes"].astype(np.float32).T * records["scale"]
            scores = np.hstack([scores, more])
            best = np.hstack([best, np.broadcast_to(some, more.shape)])
            if scores.shape[1] > k:
                kept = np.argpartition(-scores, k - 1)[:, :k]
                best, scores = np.take_along_axis(best, kept, 1), np.take_along_axis(scores, kept, 1)
        if scores.size:
            scores += (questions @ self._blocks[0].centre)[:, None]
        return [
            sorted(zip(found, its_scores, strict=True), key=lambda hit: (-hit[1], hit[0]))
            for found, its_scores in zip(best.tolist(), scores.tolist(), strict=True)
        ]


def pieces(
    blocks: Sequence[Coded], firsts: Sequence[int], ids: Ints
) -> Iterator[tuple[Ints, NDArray[np.void]]]:
    """Rising ids with their records, a few thousand at a time."""
    for start in range(0, len(ids), _ROWS):
        some = ids[start : start + _ROWS]
        by_block = zip(blocks, np.split(some, np.searchsorted(some, firsts[1:])), strict=True)
        yield some, np.concatenate([block.records(own) for block, own in by_block if len(own)])


class Compressed:
    def __init__(self, blocks: Sequence[Coded], quantiser: Bytes, lists: Sequence[Bytes]) -> None:
        self._exact = Exact(blocks)
        self._quantiser, self._lists = quantiser, lists
        self._passages = sum(len(block.ids) for block in blocks)
        self.effort = 1.0
        """Scales how many codes are scanned."""

    @classmethod
    def of(cls, blocks: Sequence[Coded]) -> Compressed:
        """Compress blocks in memory."""
        quantiser = trained(blocks)
        return cls(blocks, quantiser, [inverted_lists(block, quantiser) for block in blocks])

    @cached_property
    def _index(self) -> Any:
        import faiss

        index = faiss.deserialize_index(self._quantiser)
        # A vector is listed under its nearest centroid, but a question wants the highest inner products.
        index.quantizer.metric_type = faiss.METRIC_INNER_PRODUCT
        parts, owners = faiss.InvertedListsPtrVector(), []
        for lists in self._lists:
            # FAISS never sees a path: on Windows it fails on many.
            part = faiss.read_InvertedLists(faiss.ZeroCopyIOReader(faiss.swig_ptr(lists), lists.size))
            # An index has to free them: setting `thisown` crashes Python at exit.
            owner = faiss.IndexIVFFlat(index.quantizer, index.d, 1)
            owner.nlist, owner.code_size = index.nlist, index.code_size
            owner.replace_invlists(part, True)
            parts.push_back(part)
            owners.append(owner)
        stacked = faiss.HStackInvertedLists(parts.size(), parts.data())
        index.replace_invlists(stacked, False)
        index.ntotal, index.referenced_objects = self._passages, [stacked, owners]
        return index

    def __call__(self, questions: Floats, allowed: Allowed, k: int) -> list[Found]:
        import faiss

        shortlist = max(500, 10 * k)
        if allowed.count <= 4 * shortlist:
            return self._exact(questions, allowed, k)
        index, padded = self._index, _padded(questions)
        # The share of the allowed passages that is scanned falls with the square root of their number.
        probes = math.ceil(index.nlist * self.effort * 110 / math.sqrt(allowed.count))
        selector = faiss.IDSelectorBitmap(allowed.bits)

        def candidates(rows: slice, probes: int) -> Ints:
            options = faiss.SearchParametersIVF(nprobe=min(probes, index.nlist), sel=selector)
            return np.asarray(index.search(padded[rows], shortlist, params=options)[1])

        found = []
        for i, ids in enumerate(candidates(slice(None), probes)):
            wider = probes
            while ids[-1] < 0 and wider < index.nlist:  # what is allowed lies far from this question
                wider *= 4
                [ids] = candidates(slice(i, i + 1), wider)
            found += self._exact.among(np.sort(ids[ids >= 0]), questions[i : i + 1], k)
        return found


def _width(dimensions: int) -> int:
    """Dimensions to a byte of code."""
    return math.ceil(dimensions / _CODE_BYTES)


def _padded(vectors: Floats) -> Floats:
    return np.pad(vectors, [(0, 0), (0, -vectors.shape[1] % _width(vectors.shape[1]))])


def trained(blocks: Sequence[Coded]) -> Bytes:
    """A quantiser for vectors like these, and for about as many."""
    import faiss

    passages, dimensions = sum(len(block.ids) for block in blocks), len(blocks[0].centre)
    lists = min(math.ceil(math.sqrt(passages) / 1.5), _MOST_LISTS)
    share = min(max(32 * lists, 32768) / passages, 1)
    random = np.random.default_rng(0)
    records = []
    for block in blocks:
        rows = random.choice(len(block.ids), math.ceil(share * len(block.ids)), replace=False)
        records.append(block.records(block.ids[np.sort(rows)]))
    sample = _padded(decoded(np.concatenate(records)))
    size = sample.shape[1]
    index = faiss.IndexIVFPQ(
        faiss.IndexFlatL2(size), size, lists, size // _width(dimensions), 8, faiss.METRIC_INNER_PRODUCT
    )
    index.cp.niter, index.cp.spherical, index.cp.min_points_per_centroid = 6, False, 1
    index.pq.cp.niter, index.pq.cp.max_points_per_centroid, index.pq.cp.min_points_per_centroid = 8, 40, 1
    index.train(sample)
    return np.asarray(faiss.serialize_index(index))


def inverted_lists(block: Coded, quantiser: Bytes) -> Bytes:
    import faiss

    index = faiss.deserialize_index(quantiser)
    for ids, records in pieces([block], [0], block.ids):
        index.add_with_ids(_padded(decoded(records)), ids)
    writer = faiss.VectorIOWriter()
    faiss.write_InvertedLists(index.invlists, writer)
    return np.asarray(faiss.vector_to_array(writer.data))
