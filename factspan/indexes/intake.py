"""Reading sources into a draft: a window of passages at a time, of which only the new ones are encoded."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from factspan.errors import FactspanError
from factspan.indexes import parsing, shards
from factspan.indexes.draft import Progress
from factspan.indexes.manifest import Snapshot
from factspan.indexes.parsing import Part
from factspan.indexes.shards import TEXTS, Digests
from factspan.indexes.sources import Chunked, Source
from factspan.indexes.tables import write_batches
from factspan.indexes.timeline import OCCURRENCES
from factspan.indexes.vectors import Floats, Ints
from factspan.indexes.workers import Workers
from factspan.indexes.writer import Writer
from factspan.progress import bar

BATCH = 256
"""Passages given to the encoder at once. A batch never spans two parts, so that every run makes the same."""
SAVE_AFTER = 15
"""Seconds of reading, or of encoding."""
_SAVED_ROWS = (2048, 32768)


class Intake:
    def __init__(
        self, writer: Writer, workers: Workers, snapshot: Snapshot, sources: Sequence[Source]
    ) -> None:
        self._writer, self._workers, self._snapshot, self._sources = writer, workers, snapshot, sources
        self.encoded = 0

    def read(self, limit: int | None, *, dated: bool) -> Progress:
        """Without `dated`, the snapshot has no stated date, and each document needs its own."""
        draft, sources = self._writer.draft, self._sources
        marks = [source.fingerprint for source in sources if isinstance(source, Chunked)]
        fingerprint = repr([marks, draft.sources, self._snapshot.id, self._snapshot.sources, limit, dated])
        if len(marks) < len(sources) or draft.progress.fingerprint != fingerprint:
            draft.progress = Progress(fingerprint)
        progress = draft.progress
        counts = list(progress.passages)
        window: list[tuple[int, Part]] = []
        began = time.monotonic()
        with bar("Reading", limit, "passages") as self._read, bar("Encoding", None, "passages") as self._done:
            self._read.update(sum(counts))
            for number, part in self._parts(progress, counts, limit):
                if not dated and not all(document[-1] for document in part.documents):
                    raise FactspanError("Some rows have no date; say when they were current with --date.")
                window.append((number, part))
                self._read.update(len(part.texts))
                # Parts that bring their vectors are heavy, and have nothing to gain from a large window.
                most = self._workers.window if part.vectors is None else _SAVED_ROWS[1]
                if sum(counts) - sum(progress.passages) >= most or time.monotonic() - began > SAVE_AFTER:
                    self._take(window, counts)
                    window, began = [], time.monotonic()
            if window:
                self._take(window, counts)
        return progress

    def _parts(self, progress: Progress, counts: list[int], limit: int | None) -> Iterator[tuple[int, Part]]:
        """Each with the number of its source. `counts` follows along."""
        first, position = max(len(counts) - 1, 0), progress.position
        for number, source in list(enumerate(self._sources))[first:]:
            if limit and sum(counts) >= limit:
                return
            if number == len(counts):
                counts.append(0)
                position = 0
            before = sum(counts[:number])
            if isinstance(source, Chunked):
                parts = self._workers.parse(source.chunks(position))
            else:
                parts = parsing.parts(source.documents(), limit)
            with closing(parts):
                for part in parts:
                    if limit and part.texts:
                        part.shorten(limit - before - counts[number])
                    counts[number] += len(part.texts)
                    yield number, part
                    if limit and before + counts[number] >= limit:
                        return
            if not counts[number]:
                raise FactspanError(
                    f"{source.name} has no documents as of {self._snapshot.date}; check it and --date."
                )

    def _take(self, window: Sequence[tuple[int, Part]], counts: Sequence[int]) -> None:
        writer, parts = self._writer, [part for _, part in window if part.texts]
        progress = writer.draft.progress
        if parts:
            ids = np.split(self._ids(parts), np.cumsum([len(part.texts) for part in parts]))
            filled = [(number, part) for number, part in window if part.texts]
            batches = (self._occurrences(*pair, own) for pair, own in zip(filled, ids, strict=False))
            progress.occurrences.append(write_batches(writer.folder, ".read.arrow", OCCURRENCES, batches))
        progress.position, progress.passages = window[-1][1].end, list(counts)
        writer.save()

    def _occurrences(self, number: int, part: Part, ids: Ints) -> pa.RecordBatch:
        key, _, document, first, last = zip(*part.documents, strict=True)
        same = [self._snapshot.id, self._snapshot.sources.index(self._sources[number].name), 0]
        snapshot, source, since = (np.full(len(ids), value, np.int32) for value in same)
        of_documents = [
            pa.array(column, OCCURRENCES.field(name).type).take(_owners(part))
            for name, column in [("document", document), ("key", key), ("first", first), ("last", last)]
        ]
        text = np.frombuffer(part.untitled, np.int64)
        return pa.record_batch([ids, snapshot, source, *of_documents, text, since], schema=OCCURRENCES)

    def _ids(self, parts: Sequence[Part]) -> Ints:
        """The id of each passage, once those that the index lacks are stored."""
        writer = self._writer
        joined = b"".join(part.digests for part in parts)
        digests = np.frombuffer(joined, "<u8").reshape(-1, 2)
        _, firsts, copies = np.unique(np.frombuffer(joined, "V16"), return_index=True, return_inverse=True)
        ids = shards.find(writer.folder, writer.entries, digests[firsts])
        new = np.sort(firsts[ids < 0])
        ids[copies[new]] = np.arange(len(new)) + writer.next_passage

        edges = np.cumsum([0, *(len(part.texts) for part in parts)])
        batches = []
        for part, edge, (start, stop) in zip(
            parts, edges, pairwise(np.searchsorted(new, edges)), strict=False
        ):
            titles = pa.array([document[1] for document in part.documents], pa.large_string())
            texts = pa.record_batch([titles.take(_owners(part)), part.texts], schema=TEXTS)
            for at in range(start, stop, BATCH):
                rows = new[at : min(at + BATCH, stop)] - edge
                given = None if part.vectors is None else part.vectors[rows]
                batches.append((digests[rows + edge], texts.take(rows), given))
        if batches:
            own_digests, own_texts, given = zip(*batches, strict=True)
            self._store(zip(own_digests, own_texts, self._vectors(own_texts, given), strict=True))
        return ids[copies]

    def _vectors(self, batches: Sequence[pa.RecordBatch], given: Sequence[Floats | None]) -> Iterator[Floats]:
        lacking = [
            texts if vectors is None else texts.filter(np.isnan(vectors[:, 0]))
            for texts, vectors in zip(batches, given, strict=True)
        ]
        self._done.total = self.encoded + sum(map(len, lacking))
        encoded = iter(self._workers.encode([texts for texts in lacking if len(texts)], self._done.update))
        for texts, vectors in zip(lacking, given, strict=True):
            self.encoded += len(texts)
            if vectors is None:
                vectors = next(encoded)
            elif len(texts):
                vectors[np.isnan(vectors[:, 0])] = next(encoded)
            yield vectors

    def _store(self, batches: Iterable[tuple[Digests, pa.RecordBatch, Floats]]) -> None:
        writer = self._writer
        waiting: list[tuple[Digests, pa.RecordBatch, NDArray[np.void]]] = []

        def save() -> None:
            digests, texts, records = zip(*waiting, strict=True)
            waiting.clear()
            writer.append(np.concatenate(digests), pa.concat_batches(texts), np.concatenate(records))

        began = time.monotonic()
        try:
            for digests, texts, vectors in batches:
                waiting.append((digests, texts, writer.code(vectors)))
                # However fast the encoder, a kill loses only a small share of what it has done.
                enough = np.clip((writer.next_passage - writer.manifest.next_passage) // 4, *_SAVED_ROWS)
                if sum(len(batch[0]) for batch in waiting) >= enough or time.monotonic() - began > SAVE_AFTER:
                    save()
                    began = time.monotonic()
        finally:  # also after Ctrl-C
            if waiting:
                save()


def _owners(part: Part) -> Ints:
    """For each passage, the place of its document."""
    return np.repeat(np.arange(len(part.counts)), part.counts)
