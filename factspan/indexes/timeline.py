"""When each occurrence of a passage counts. Days are ordinals.

Three columns are worked out again at every commit, since snapshots may be added in any order:

    visible    the first day on which the occurrence may be searched
    replaced   the day on which a later version of its document takes over
    withdrawn  in a private index, the day on which its source, or its undated document, was added again
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from factspan.indexes.manifest import Snapshot
from factspan.indexes.vectors import Ints, Mask

NEVER = np.iinfo(np.int32).max

OCCURRENCES = pa.schema(
    [
        ("passage", pa.int64()),
        ("snapshot", pa.int32()),
        ("source", pa.int32()),  # its place among the snapshot's sources
        ("document", pa.int64()),  # a hash of the key
        ("key", pa.large_string()),
        ("first", pa.int32()),  # the period of the document's own date; both are 0 without one
        ("last", pa.int32()),
        ("text", pa.int64()),  # a hash of the text without its title
        ("since", pa.int32()),  # the day from which the text was held under another title, or 0
    ]
)
CATALOG = pa.schema([*OCCURRENCES, *((name, pa.int32()) for name in ("visible", "replaced", "withdrawn"))])


def with_timeline(table: pa.RecordBatch, snapshots: Sequence[Snapshot], *, world: bool) -> pa.RecordBatch:
    """The rows must be all the occurrences of their documents."""
    passage, snapshot, source, document, first, last = (
        table[name].to_numpy().astype(np.int64)
        for name in ("passage", "snapshot", "source", "document", "first", "last")
    )
    days = np.zeros(max(s.id for s in snapshots) + 1, dtype=np.int64)
    added_again = np.full((len(days), max(len(s.sources) for s in snapshots)), NEVER, dtype=np.int64)
    whole = [
        (
            s.date,
            {origin for name, origin in zip(s.sources, s.origins, strict=True) if name not in s.additions},
        )
        for s in snapshots
        if not s.partial
    ]
    for s in snapshots:
        days[s.id] = s.date.toordinal()
        for place, name in enumerate(s.origins):
            later = [date.toordinal() for date, origins in whole if date > s.date and name in origins]
            added_again[s.id, place] = NEVER if world else min(later, default=NEVER)
    day, withdrawn = days[snapshot], added_again[snapshot, source]

    dated = last > 0
    visible, revised = day.copy(), np.full_like(day, NEVER)
    if dated.any():
        own, superseded = _by_own_date(day, document, first, last, passage)
        visible[dated], revised[dated] = own[dated], superseded[dated]
    held_again = _next_greater(day, document)
    replaced = np.minimum.reduce([revised, held_again, withdrawn])
    if not world:  # whatever file the new version came in
        withdrawn = np.where(dated, withdrawn, np.minimum(withdrawn, held_again))

    for name, column in [("visible", visible), ("replaced", replaced), ("withdrawn", withdrawn)]:
        table = table.append_column(name, pa.array(column.astype(np.int32)))
    return table


def _by_own_date(day: Ints, document: Ints, first: Ints, last: Ints, passage: Ints) -> tuple[Ints, Ints]:
    """When each dated occurrence becomes visible, and when a later version of its document does.

    A date is believed unless the snapshot before belies it: that snapshot, or the version in it, is no older
    than the date, and yet held the document without this passage.
    """
    version_seen = _least(day, document, last)
    # "2021" means the end of 2021, unless a snapshot held the document earlier in that year.
    stated = np.where((first <= version_seen) & (version_seen < last), version_seen, last)

    # A holding is a document on one snapshot's day. Those of a document have consecutive numbers.
    order = np.lexsort((day, document))
    begins = _changes(document[order], day[order])
    holding = np.empty_like(day)
    holding[order] = np.cumsum(begins) - 1
    days = day[order][begins]
    known = np.maximum(days, np.maximum.reduceat(stated[order], np.flatnonzero(begins)))
    follows = ~_changes(document[order][begins])
    known_before = np.where(follows, np.roll(known, 1), 0)

    # The holding since which the document has had each passage without a break.
    order = np.lexsort((holding, passage))
    held = holding[order]
    arrives = _changes(passage[order], document[order]) | (np.diff(held, prepend=0) > 1)
    since = np.empty_like(day)
    since[order] = held[arrives][np.cumsum(arrives) - 1]
    visible = np.where(stated <= known_before[since], np.maximum(days[since], stated), stated)
    passage_seen = _least(day, document, last, passage)  # a version that was seen without it belies it too
    visible = np.where(passage_seen > version_seen, np.maximum(passage_seen, visible), visible)

    believed = follows[holding] & (stated > known_before[holding])
    succeeded = np.full(len(days), NEVER)
    np.minimum.at(succeeded, holding[believed] - 1, stated[believed])
    return visible, np.minimum(_next_greater(stated, holding), succeeded[holding])


def _least(values: Ints, *keys: Ints) -> Ints:
    """For each row, the least value among the rows with the same keys."""
    order = np.lexsort((values, *keys))
    starts = _changes(*(key[order] for key in keys))
    result = np.empty_like(values)
    result[order] = values[order][starts][np.cumsum(starts) - 1]
    return result


def _next_greater(values: Ints, key: Ints) -> Ints:
    """For each row, the least greater value among the rows with the same key."""
    order = np.lexsort((values, key))
    starts = _changes(key[order], values[order])
    run_keys, run_values = key[order][starts], values[order][starts]
    following = np.append(np.where(run_keys[1:] == run_keys[:-1], run_values[1:], NEVER), NEVER)
    result = np.empty_like(values)
    result[order] = following[np.cumsum(starts) - 1]
    return result


def _changes(*columns: Ints) -> Mask:
    return np.append(True, np.logical_or.reduce([column[1:] != column[:-1] for column in columns]))
