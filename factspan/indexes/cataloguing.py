"""Writing the catalog, a bucket of rows at a time: first by document for the timeline, then by passage.

catalog  every occurrence, sorted by passage; batch n holds the `step` ids from n * step
spans    when each passage is current, with days as places in the list `days`: its first span by id,
         and then the few later ones
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from factspan.indexes.draft import Catalogued
from factspan.indexes.manifest import Snapshot, new_file
from factspan.indexes.tables import Buckets, gathered, split, writing
from factspan.indexes.timeline import CATALOG, NEVER, OCCURRENCES, with_timeline
from factspan.indexes.vectors import Ints, Mask
from factspan.progress import bar

BUCKET = 1 << 17
_BATCH = 512
"""About as many rows are read for the sake of one passage."""

Dropped = Callable[[pa.RecordBatch, pa.RecordBatch], Mask]
"""Given all old and all new occurrences of some documents, which old ones go."""


def read_holders(folder: Path, catalogued: Catalogued) -> Ints:
    return np.fromfile(catalogued.holders.path(folder), np.min_scalar_type(len(catalogued.snapshots)))


def write_catalog(
    folder: Path,
    snapshots: Sequence[Snapshot],
    old: Iterable[pa.RecordBatch],
    new: Iterable[pa.RecordBatch],
    dropped: Dropped,
    *,
    rows: int,
    ids: int,
    world: bool,
) -> Catalogued:
    """`rows` is about how many occurrences there are, and `ids` is above every passage's."""
    snapshots = sorted(snapshots, key=lambda snapshot: (snapshot.date, snapshot.id))
    places = np.zeros(max(snapshot.id for snapshot in snapshots) + 1, dtype=np.int64)
    places[[snapshot.id for snapshot in snapshots]] = np.arange(1, len(snapshots) + 1)
    count = rows // BUCKET + 1
    step = max(_BATCH * ids // rows, 1)
    width = 8 * step * -(-ids // (8 * step * count))  # whole batches, and whole bytes of a mask
    documents, passages, firsts = np.zeros((3, len(snapshots) + 1), dtype=np.int64)
    days = np.array([NEVER])

    with TemporaryFile(dir=folder) as spill, bar("Cataloguing", 2 * count, "parts") as progress:
        by_passage = Buckets(spill, CATALOG, count, lambda batch: batch["passage"].to_numpy() // width)
        for batch in _by_document(folder, old, new, dropped, count):
            if len(batch):
                by_passage.put(batch := with_timeline(batch, snapshots, world=world))
                days = np.union1d(days, np.union1d(*(batch[n].unique() for n in ("visible", "replaced"))))
                documents += _distinct(batch, "document", places, len(snapshots))
            progress.update()

        described = CATALOG.with_metadata({"step": str(step), "rows": str(by_passage.rows)})
        schema = _spans(CATALOG.empty_table(), 0, 0, days).schema.with_metadata(
            {"days": json.dumps(days.tolist())}
        )
        with (
            writing(folder, ".catalog.arrow", described) as (catalog, write_rows),
            writing(folder, ".spans.arrow", schema) as (spans, write_spans),
            new_file(folder, ".holders") as holders,
        ):
            for first, batch in zip(range(0, ids, width), by_passage, strict=False):
                size = min(width, ids - first)
                batch = batch.take(
                    np.argsort(
                        _pairs(batch["passage"].to_numpy(), batch["visible"].to_numpy()), kind="stable"
                    )
                )
                own = batch["passage"].to_numpy() - first
                for some in split(batch, own // step, -(-size // step)):
                    write_rows(some)
                write_spans(_spans(batch, first, size, days))
                holder = np.full(size, len(snapshots) + 1)
                np.minimum.at(holder, own, places[batch["snapshot"].to_numpy()])
                holder %= len(snapshots) + 1
                holders.write(holder.astype(np.min_scalar_type(len(snapshots))).data)
                passages += _distinct(batch, "passage", places, len(snapshots))
                firsts += np.bincount(holder, minlength=len(firsts))
                progress.update()

    counts = zip(snapshots, *(column[1:].tolist() for column in (documents, passages, firsts)), strict=True)
    counted = [replace(s, documents=d, passages=p, new_passages=n) for s, d, p, n in counts]
    return Catalogued(counted, catalog.file, spans.file, holders.file)


def _by_document(
    folder: Path, old: Iterable[pa.RecordBatch], new: Iterable[pa.RecordBatch], dropped: Dropped, count: int
) -> Iterator[pa.RecordBatch]:
    """The occurrences that stay, with all of a document's in one batch."""

    def bucketed(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with TemporaryFile(dir=folder) as spill:
            buckets = Buckets(spill, OCCURRENCES, count, lambda batch: batch["document"].to_numpy() % count)
            for batch in gathered(batches, BUCKET):
                buckets.put(batch.select(OCCURRENCES.names))
            yield from buckets

    for earlier, later in zip(bucketed(old), bucketed(new), strict=True):
        yield pa.concat_batches([earlier.filter(~dropped(earlier, later)), later])


def _distinct(batch: pa.RecordBatch, column: str, places: Ints, snapshots: int) -> Ints:
    """How many different values each snapshot has, by its place."""
    pairs = pa.table(batch).group_by(["snapshot", column], use_threads=False).aggregate([])
    return np.bincount(places[pairs["snapshot"].to_numpy()], minlength=snapshots + 1)


def _pairs(passages: Ints, days: Ints) -> Ints:
    """Numbers that sort by passage, and then by day."""
    return passages << 31 | days


def _spans(batch: pa.RecordBatch, first: int, size: int, days: Ints) -> pa.RecordBatch:
    """Join the overlapping spans of rows that are sorted by passage and `visible`."""
    passage, visible, replaced = (batch[name].to_numpy() for name in ("passage", "visible", "replaced"))
    begins = _pairs(passage, visible)
    reach = np.maximum.accumulate(_pairs(passage, np.maximum(visible, replaced)))
    opens = np.flatnonzero(begins > np.append(-1, reach)[:-1])
    closes = np.append(opens, len(passage))[1:] - 1
    kind = np.min_scalar_type(len(days))
    start, end = (np.searchsorted(days, day).astype(kind) for day in (visible[opens], reach[closes] & NEVER))
    own = passage[opens] - first
    earliest = np.diff(own, prepend=-1) > 0
    by_id = np.full((2, size), len(days) - 1, kind)
    by_id[:, own[earliest]] = start[earliest], end[earliest]
    columns = [*by_id, own[~earliest], start[~earliest], end[~earliest]]
    return pa.record_batch(
        [pa.ListArray.from_arrays([0, len(column)], column) for column in columns],
        names=["start", "end", "other", "other_start", "other_end"],
    )
