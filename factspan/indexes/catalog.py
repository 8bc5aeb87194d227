"""The catalog: which document of which snapshot holds each passage, and when that counts.

It has a row for each occurrence of a passage, sorted by passage. Days are ordinals. Three columns are
worked out again at every commit, since snapshots may be added in any order:

    visible    the first day on which the occurrence may be searched
    replaced   the day on which a later version of its document takes over
    withdrawn  in a private index, the day on which its source, or its undated document, was added again
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from factspan.dates import Precision, When
from factspan.indexes.manifest import Snapshot
from factspan.indexes.shards import Ints, Mask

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
    ]
)


def with_timeline(occurrences: pa.Table, snapshots: Sequence[Snapshot], *, world: bool) -> pa.Table:
    table = occurrences.select(OCCURRENCES.names).sort_by("passage")
    passage, snapshot, source, document, first, last = (
        table[name].to_numpy().astype(np.int64)
        for name in ("passage", "snapshot", "source", "document", "first", "last")
    )
    days = np.zeros(max(s.id for s in snapshots) + 1, dtype=np.int64)
    added_again = np.full((len(days), max(len(s.sources) for s in snapshots)), NEVER, dtype=np.int64)
    whole = [s for s in snapshots if not (s.appended or s.partial)]
    for s in snapshots:
        days[s.id] = s.date.toordinal()
        for place, name in enumerate(s.sources):
            later = [t.date.toordinal() for t in whole if t.date > s.date and name in t.sources]
            added_again[s.id, place] = NEVER if world else min(later, default=NEVER)
    day, withdrawn = days[snapshot], added_again[snapshot, source]

    dated = last > 0
    version_seen = _least(day, document, last)
    passage_seen = _least(day, document, last, passage)
    # "2021" means the end of 2021, unless a snapshot held the document earlier in that year.
    stated = np.where((first <= version_seen) & (version_seen < last), version_seen, last)
    edited_silently = passage_seen > version_seen
    visible = np.where(dated, np.where(edited_silently, np.maximum(passage_seen, stated), stated), day)
    revised = np.where(dated, _next_greater(stated, document), NEVER)
    held_again = _next_greater(day, document)
    replaced = np.minimum.reduce([revised, held_again, withdrawn])
    if not world:  # whatever file the new version came in
        withdrawn = np.where(dated, withdrawn, np.minimum(withdrawn, held_again))

    for name, column in [("visible", visible), ("replaced", replaced), ("withdrawn", withdrawn)]:
        table = table.append_column(name, [column.astype(np.int32)])
    return table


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


@dataclass(frozen=True)
class Standing:
    """What is known of a passage on one day."""

    key: str
    snapshot: str
    date: When
    """The day from which it ages."""
    replaced: bool
    withdrawn: bool


class Catalog:
    def __init__(self, table: pa.Table, snapshots: Sequence[Snapshot], *, world: bool) -> None:
        self._table = table
        self._snapshots = {snapshot.id: snapshot for snapshot in snapshots}
        self._world = world
        self._passage, self._visible, self._replaced = (
            table[name].to_numpy() for name in ("passage", "visible", "replaced")
        )

    def masks(self, as_of: date) -> tuple[Mask, Mask]:
        """By passage id: those current on that day, and those visible but since replaced."""
        seen = self._visible <= as_of.toordinal()
        visible, current = np.zeros((2, self._passage[-1] + 1), dtype=bool)
        visible[self._passage[seen]] = True
        current[self._passage[seen & (self._replaced > as_of.toordinal())]] = True
        return current, visible & ~current

    def standing(self, passage: int, as_of: date) -> Standing:
        today = as_of.toordinal()
        start, stop = np.searchsorted(self._passage, [passage, passage + 1])
        rows = [row for row in self._table[start:stop].to_pylist() if row["visible"] <= today]
        current = [row for row in rows if row["replaced"] > today]
        cited = max(current or rows, key=lambda row: (row["visible"], -self._day(row["snapshot"])))
        origin = cited
        if not self._world and not cited["last"]:  # adding a page again, or renaming it, does not renew it
            for row in sorted(rows, key=lambda row: -row["visible"]):
                if row["visible"] < origin["visible"] <= row["replaced"]:  # no other text came between
                    origin = row
        return Standing(
            key=cited["key"],
            snapshot=self._snapshots[cited["snapshot"]].name,
            date=_when(origin["visible"], origin["first"], origin["last"]),
            replaced=not current,
            withdrawn=all(row["withdrawn"] <= today for row in rows),
        )

    def _day(self, snapshot: int) -> int:
        return self._snapshots[snapshot].date.toordinal()


def _when(visible: int, first: int, last: int) -> When:
    """The day of becoming visible, no more precisely than the document's own date gave it."""
    if first < last and visible <= last:
        return When(date.fromordinal(visible), Precision.YEAR if last - first > 31 else Precision.MONTH)
    return When(date.fromordinal(visible))
