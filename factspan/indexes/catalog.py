"""The catalog: which document of which snapshot holds each passage, and when that counts."""

from __future__ import annotations

import json
from bisect import bisect_right
from dataclasses import dataclass
from datetime import date
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from factspan.dates import Precision, When
from factspan.indexes.manifest import Manifest
from factspan.indexes.tables import Batches, viewed
from factspan.indexes.timeline import NEVER
from factspan.indexes.vectors import Allowed

_REMEMBERED = 8
"""Pairs of masks, each of which takes two bits a passage."""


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
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        assert manifest.catalog and manifest.spans
        self._rows = Batches(manifest.catalog.path(folder))
        self._step = int(self._rows.metadata[b"step"])
        spans = Batches(manifest.spans.path(folder))
        self._days: list[int] = json.loads(spans.metadata[b"days"])
        self._masks = lru_cache(_REMEMBERED)(partial(_masks, spans, manifest.next_passage))
        self._snapshots = {snapshot.id: snapshot for snapshot in manifest.snapshots}
        self._world = manifest.world

    def masks(self, as_of: date) -> tuple[Allowed, Allowed]:
        """The passages current on that day, and those visible but since replaced.

        They are made once for all the days on which the index looks the same.
        """
        return self._masks(bisect_right(self._days, as_of.toordinal()))

    def standing(self, passage: int, as_of: date) -> Standing:
        today = as_of.toordinal()
        batch = self._rows[passage // self._step]
        start, stop = np.searchsorted(viewed(batch["passage"]), [passage, passage + 1])
        rows = [row for row in batch[start:stop].to_pylist() if row["visible"] <= today]
        current = [row for row in rows if row["replaced"] > today]
        cited = max(current or rows, key=lambda row: (row["visible"], -self._day(row["snapshot"])))
        origin, since = cited, cited["since"] or NEVER
        if not self._world and not cited["last"]:  # adding a page again, or renaming it, does not renew it
            for row in sorted(rows, key=lambda row: -row["visible"]):
                if row["visible"] < origin["visible"] <= row["replaced"]:  # no other text came between
                    origin, since = row, min(since, row["since"] or NEVER)
        return Standing(
            key=cited["key"],
            snapshot=self._snapshots[cited["snapshot"]].name,
            date=_when(min(origin["visible"], since), origin["first"], origin["last"]),
            replaced=not current,
            withdrawn=all(row["withdrawn"] <= today for row in rows),
        )

    def _day(self, snapshot: int) -> int:
        return self._snapshots[snapshot].date.toordinal()


def _masks(spans: Batches, size: int, days_past: int) -> tuple[Allowed, Allowed]:
    bits, counts = np.zeros((2, (size + 7) // 8), np.uint8), [0, 0]
    at = 0
    for batch in spans:
        start, end, other, other_start, other_end = (viewed(column.values) for column in batch.columns)
        visible = start < days_past
        current = visible & (end >= days_past)
        current[other[(other_start < days_past) & (other_end >= days_past)]] = True
        for i, mask in enumerate([current, visible ^ current]):
            packed = np.packbits(mask, bitorder="little")
            bits[i, at : at + len(packed)] = packed
            counts[i] += int(np.count_nonzero(mask))
        at += len(packed)
    return Allowed(bits[0], size, counts[0]), Allowed(bits[1], size, counts[1])


def _when(visible: int, first: int, last: int) -> When:
    """The day of becoming visible, no more precisely than the document's own date gave it."""
    if first < last and visible <= last:
        return When(date.fromordinal(visible), Precision.YEAR if last - first > 31 else Precision.MONTH)
    return When(date.fromordinal(visible))
