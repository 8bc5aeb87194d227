"""DPR's passages with the vectors of Pyserini's prebuilt index, so that they need no encoding."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from factspan.data.blocks import line_blocks
from factspan.data.documents import Document
from factspan.data.files import File
from factspan.errors import FactspanError
from factspan.indexes.corpora import dpr_rows
from factspan.indexes.tables import map_bytes
from factspan.indexes.vectors import Floats, Ints

_MOST_ENCODED = 0.5
"""The share of a block's rows that may lack a vector. Pyserini's index lacks four of DPR's 21 million."""


@dataclass(frozen=True)
class _Rows:
    end: int
    items: list[Document]
    vectors: Floats

    def documents(self) -> Iterator[Document]:
        return iter(self.items)


class Prebuilt:
    """`folder` holds FAISS's `index`, and `docid` with the id of the passage that each vector belongs to.

    The profile's encoder must be the one that made the vectors.
    """

    def __init__(self, folder: str | Path, passages: str | Path) -> None:
        self._index, self._docid = Path(folder, "index"), Path(folder, "docid")
        self._passages = Path(passages)
        paths = (self._passages, self._index, self._docid)
        for path in paths:
            if not path.is_file():
                raise FactspanError(
                    f"{path} is missing; give the folder of a Pyserini FAISS index, and DPR's passages."
                )
        self.name = str(self._passages.resolve())
        self.fingerprint = repr([(path.stat().st_size, path.stat().st_mtime_ns) for path in paths])

    def documents(self) -> Iterator[Document]:
        return (document for chunk in self.chunks() for document in chunk.documents())

    def chunks(self, start: int = 0) -> Iterator[_Rows]:
        file = File.at(self._passages)
        for content, end in line_blocks(file, start):
            if found := list(dpr_rows(file.name, content, end - len(content))):
                ids = np.array([int(id) if id.isdecimal() and len(id) < 18 else -1 for id, _ in found])
                yield _Rows(end, [document for _, document in found], self._vectors(ids))

    @cached_property
    def _docids(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The ids, sorted, and the row of each."""
        try:
            ids = np.loadtxt(self._docid, np.int32, comments=None, ndmin=1)
        except ValueError:
            raise FactspanError(f"{self._docid} does not hold DPR's row numbers; give DPR's index.") from None
        order = np.argsort(ids).astype(np.int32)
        return ids[order], order

    def _vectors(self, ids: Ints) -> Floats:
        import faiss

        listed, rows = self._docids
        # Mapped anew for each block, so that the pages read do not add up.
        content = np.frombuffer(map_bytes(self._index), np.uint8)
        index = None
        if bytes(content[:4]) == b"IxFI":
            with suppress(RuntimeError):
                index = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(content), content.size))
        if not index or index.ntotal != len(listed):
            raise FactspanError(
                f"{self._index} is not a whole flat inner-product index of the {len(listed):,} passages in "
                f"{self._docid.name}; fetch it again."
            )
        places = np.minimum(np.searchsorted(listed, ids.astype(np.int32)), len(listed) - 1)
        known = listed[places] == ids
        if (~known).sum() > max(_MOST_ENCODED * len(ids), 4):
            raise FactspanError(
                f"{self._docid} lacks most ids of {self._passages.name}; give the passages that it indexes."
            )
        vectors = np.full((len(ids), index.d), np.nan, np.float32)
        vectors[known] = index.reconstruct_batch(rows[places[known]])
        return vectors
