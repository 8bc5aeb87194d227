"""Search on the CPU: exact when few passages are allowed, and otherwise compressed and rescored.

The compressed index is FAISS's IVF-PQ. One quantiser serves the whole store, and each shard has its own
inverted lists, so that a new shard leaves the others as they are.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from factspan.indexes.vectors import Allowed, Coded, Floats, Found, Ints, decoded

Bytes = NDArray[np.uint8]

_ROWS = 4096
"""Vectors decoded at a time."""
_FEW = 16
_CODE_BYTES = 80
_SCANNED, _LEAST_SCANNED = 70, 150_000
"""Of n allowed passages, the first two turns scan this many times the square root of n."""
_TURNS = 5
_READ_COST = 200
"""Reading a vector takes as long as passing over this many codes that are not allowed."""
_SHORTLIST = 2500
_DEVIATIONS = 4
"""How far, in its usual errors, an estimate may fall short and still be rescored."""
_LISTED = 1 << 15
_SAMPLE = 1 << 17
"""Vectors to train on, which take most of a build's memory."""
_MOST_LISTS = 4096
"""More would take over a minute to train, which is work that a kill can lose."""


class Exact:
    def __init__(self, blocks: Sequence[Coded]) -> None:
        self._blocks = blocks
        self._firsts = [block.ids[0] for block in blocks]

    def __call__(self, questions: Floats, allowed: Allowed, k: int) -> list[Found]:
        return self.among(allowed.ids, questions, k)

    def among(self, ids: Ints, questions: Floats, k: int) -> list[Found]:
        """The best of these passages, whose ids rise."""
        best, scores = np.zeros((len(questions), 0), np.int64), np.zeros((len(questions), 0), np.float32)
        for some, records in pieces(self._blocks, self._firsts, ids):
            more = _products(questions, records)
            scores = np.hstack([scores, more])
            best = np.hstack([best, np.broadcast_to(some, more.shape)])
            if scores.shape[1] > k:
                kept = np.argpartition(-scores, k - 1)[:, :k]
                best, scores = np.take_along_axis(best, kept, 1), np.take_along_axis(scores, kept, 1)
        if scores.size:
            scores += (questions @ self._blocks[0].centre)[:, None]
        return [
            sorted(zip(found, its_scores, strict=True), key=_best_first)
            for found, its_scores in zip(best.tolist(), scores.tolist(), strict=True)
        ]

    def scores(self, ids: Ints, question: Floats) -> Floats:
        """One for each of these passages, in whatever order they come."""
        order, scores = np.argsort(ids), [np.zeros(0, np.float32)]
        scores += (
            _products(question, records) for _, records in pieces(self._blocks, self._firsts, ids[order])
        )
        return np.asarray(np.concatenate(scores)[np.argsort(order)] + question @ self._blocks[0].centre)


def _products(questions: Floats, records: NDArray[np.void]) -> Floats:
    codes = records["codes"].astype(np.float32)
    # After a matrix product BLAS's threads spin for a tenth of a second, halving the speed of the models.
    few = questions.size <= _FEW * codes.shape[1]
    products = np.vecdot(questions[..., None, :], codes) if few else questions @ codes.T
    return np.asarray(products * records["scale"])


def pieces(
    blocks: Sequence[Coded], firsts: Sequence[int], ids: Ints
) -> Iterator[tuple[Ints, NDArray[np.void]]]:
    """Rising ids with their records, a few thousand at a time."""
    for start in range(0, len(ids), _ROWS):
        some = ids[start : start + _ROWS]
        edges = pairwise([0, *np.searchsorted(some, firsts[1:]).tolist(), len(some)])
        found = [block.records(some[a:b]) for block, (a, b) in zip(blocks, edges, strict=True) if a < b]
        # NumPy would join records field by field, which is slow.
        yield some, np.frombuffer(b"".join(records.view(np.uint8).data for records in found), found[0].dtype)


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
        index.parallel_mode = 1  # the threads share one question's lists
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
        wanted = max(_SCANNED / math.sqrt(allowed.count or 1), _LEAST_SCANNED / (self._passages or 1))
        share = min(self.effort * wanted, 1)
        if allowed.count <= max(_SHORTLIST, share * self._passages / _READ_COST):
            return self._exact(questions, allowed, k)
        return [self._nearest(question, allowed, k, share) for question in questions]

    def _nearest(self, question: Floats, allowed: Allowed, k: int, share: float) -> Found:
        """Scan the best lists, and three times as many again for as long as the last ones still mattered."""
        import faiss

        index, padded, selector = self._index, _padded(question[None]), faiss.IDSelectorBitmap(allowed.bits)
        products, lists = index.quantizer.search(padded, index.nlist)
        size = max(_SHORTLIST, 10 * k)
        estimates, ids = np.empty(size, np.float32), np.empty(size, np.int64)
        best: Found = []
        start, stop = 0, math.ceil(share * index.nlist / 3)
        for turn in count(1):
            options = faiss.SearchParametersIVF(nprobe=stop - start, sel=selector)
            arrays = (padded, lists[0, start:], products[0, start:], estimates, ids)
            asked, *rest = map(faiss.swig_ptr, arrays)
            index.search_preassigned_c(1, asked, size, *rest, False, options)
            before, best = best, self._rescored(question, ids[ids >= 0], estimates[ids >= 0], best, k)
            settled = turn >= _TURNS or (turn > 1 and len(set(best) - set(before)) <= k // 20)
            if stop == index.nlist or (settled and len(best) == k):
                break
            start, stop = stop, min(3 * stop, index.nlist)
        return best

    def _rescored(self, question: Floats, ids: Ints, estimates: Floats, best: Found, k: int) -> Found:
        """Rescore the first, which shows how far estimates err, and then all others that have a chance."""
        first = max(50 if best else 250, 2 * k)
        scores = self._exact.scores(ids[:first], question)
        if len(ids) > first:
            errors = scores - estimates[:first]
            bar = np.sort([*scores.tolist(), *(score for _, score in best)])[-k]
            hopeful = np.count_nonzero(estimates[first:] + errors.mean() + _DEVIATIONS * errors.std() >= bar)
            scores = np.append(scores, self._exact.scores(ids[first : first + hopeful], question))
        top = np.argsort(-scores)[:k]
        return sorted([*best, *zip(ids[top].tolist(), scores[top].tolist(), strict=True)], key=_best_first)[
            :k
        ]


def _best_first(hit: tuple[int, float]) -> tuple[float, int]:
    return -hit[1], hit[0]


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
    random = np.random.default_rng(0)
    share = min(_SAMPLE / passages, 1)
    ids = np.concatenate(
        [
            b.ids[np.sort(random.choice(len(b.ids), math.ceil(share * len(b.ids)), replace=False))]
            for b in blocks
        ]
    )
    size = dimensions + -dimensions % _width(dimensions)
    sample = np.zeros((len(ids), size), np.float32)
    for some, records in pieces(blocks, [block.ids[0] for block in blocks], ids):
        sample[np.searchsorted(ids, some), :dimensions] = decoded(records)

    # Centroids of one length: a longer one would draw the questions, and a shorter one the passages.
    means = faiss.Kmeans(
        size, lists, niter=6, spherical=True, min_points_per_centroid=1, max_points_per_centroid=_SAMPLE
    )
    means.train(sample)
    coarse = faiss.IndexFlatIP(size)
    coarse.add(means.centroids * max(means.obj[-1] / len(sample), 1e-9))
    index = faiss.IndexIVFPQ(coarse, size, lists, size // _width(dimensions), 8, faiss.METRIC_INNER_PRODUCT)
    index.pq.cp.niter, index.pq.cp.max_points_per_centroid, index.pq.cp.min_points_per_centroid = 8, 128, 1
    index.train(sample)
    return np.asarray(faiss.serialize_index(index))


def inverted_lists(block: Coded, quantiser: Bytes) -> Bytes:
    import faiss

    index = faiss.deserialize_index(quantiser)
    centroids = index.quantizer.reconstruct_n(0, index.nlist)
    # This is `add_with_ids`, but for finding the codes through an index, which is many times faster.
    finder = faiss.IndexFlatL2(index.pq.dsub)
    index.pq.assign_index = finder
    for start in range(0, len(block.ids), _LISTED):
        ids = block.ids[start : start + _LISTED]
        vectors = _padded(decoded(block.records(ids)))
        nearest = index.quantizer.assign(vectors, 1)[:, 0]
        vectors -= centroids[nearest]
        codes = np.empty((len(ids), index.code_size), np.uint8)
        index.pq.compute_codes_with_assign_index(faiss.swig_ptr(vectors), faiss.swig_ptr(codes), len(ids))
        numbers = nearest.astype("<i8")[:, None].view(np.uint8)[:, : index.coarse_code_size()]
        index.add_sa_codes(np.hstack([numbers, codes]), ids)
    writer = faiss.VectorIOWriter()
    faiss.write_InvertedLists(index.invlists, writer)
    return np.asarray(faiss.vector_to_array(writer.data))
