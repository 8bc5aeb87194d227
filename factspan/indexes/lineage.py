"""Which earlier source a new one continues, and what became of each document.

Every export of a wiki is a new zip, so a source is recognised by what it holds as well as by its path.
Sources that continue one another share an origin, and in a private index each withdraws what it lacks.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factspan.indexes.files import Files
from factspan.indexes.manifest import Snapshot
from factspan.indexes.parsing import hashed
from factspan.indexes.sources import Source
from factspan.indexes.vectors import Ints, Mask


@dataclass(frozen=True)
class Changes:
    """A source's documents, against those that it held before."""

    source: str
    added: int
    changed: int = 0
    unchanged: int = 0
    gone: int = 0
    continues: str | None = None
    """The source of another name that it was taken to be a version of."""


@dataclass(frozen=True)
class Followed:
    occurrences: pa.Table
    origin: str
    changes: Changes


@dataclass(frozen=True)
class _Past:
    """What an origin held nearest to the new snapshot's day."""

    origin: str
    name: str
    day: int
    table: pa.Table
    rows: Ints

    def __getitem__(self, column: str) -> Any:
        return self.table[column].to_numpy()[self.rows]


def follow(
    source: Source, new: pa.Table, earlier: pa.Table, snapshots: Sequence[Snapshot], snapshot: Snapshot
) -> Followed:
    """`new` holds the source's occurrences in `snapshot`, and `earlier` those of the index so far."""
    pages = source.pages if isinstance(source, Files) else set()
    pasts = list(_pasts(earlier, snapshots, snapshot))
    named = isinstance(source, Files) and source.named
    past = next((past for past in pasts if source.name in (past.name, named and past.origin)), None)
    # Sources that stand side by side in a snapshot are not versions of one another, however alike.
    beside = set(snapshot.sources)
    kin = [] if named else [other for other in pasts if other.name not in beside]
    if past is None and isinstance(source, Files):
        past = _likest(source, new, kin, earlier)
    origin = past.origin if past else source.name
    if not past and any(other.origin == origin for other in pasts):  # that went on under another name
        origin = f"{origin} {snapshot.date}"
    if pages:
        new = _identified(new, pages, origin, past, [*kin, past] if past else kin)
    if not past:
        return Followed(new, origin, Changes(source.name, len(pc.unique(new["document"]))))
    changes = _changes(source.name, new, past, snapshot)
    before = past
    others = [held for held in snapshots if held.id != snapshot.id]
    if len(others) < len(snapshots):  # it is being overwritten, so its pages' ages come from the one before
        rest = earlier.filter(pc.not_equal(earlier["snapshot"], snapshot.id))
        before = next((p for p in _pasts(rest, others, snapshot) if p.origin == origin), past)
    if before.day <= snapshot.date.toordinal():
        new = _moved(new, before, snapshots)
    return Followed(new, origin, changes)


def _pasts(earlier: pa.Table, snapshots: Sequence[Snapshot], snapshot: Snapshot) -> Iterator[_Past]:
    """For each origin, its last whole snapshot and what was appended since; or else its next snapshot."""
    holdings: dict[str, list[tuple[Snapshot, int]]] = defaultdict(list)
    for held in sorted(snapshots, key=lambda held: (held.date, held.id == snapshot.id)):
        for place, origin in enumerate(held.origins):
            if held.date <= snapshot.date and held.sources[place] not in held.additions:
                holdings[origin] = [pair for pair in holdings[origin] if pair[0].date == held.date]
            if held.date <= snapshot.date or not holdings[origin]:
                holdings[origin].append((held, place))
    if not holdings:
        return
    labels = np.full((max(s.id for s in snapshots) + 1, max(len(s.sources) for s in snapshots)), -1, np.int32)
    for label, pairs in enumerate(holdings.values()):
        for held, place in pairs:
            labels[held.id, place] = label
    label_of = labels[earlier["snapshot"].to_numpy(), earlier["source"].to_numpy()]
    rows = np.flatnonzero(label_of >= 0)
    rows = rows[np.argsort(label_of[rows], kind="stable")]
    groups = np.split(rows, np.searchsorted(label_of[rows], np.arange(1, len(holdings))))
    for (origin, pairs), group in zip(holdings.items(), groups, strict=True):
        held, place = pairs[-1]
        yield _Past(origin, held.sources[place], held.date.toordinal(), earlier, group)


def _likest(source: Files, new: pa.Table, pasts: Sequence[_Past], earlier: pa.Table) -> _Past | None:
    """The earlier source most of whose documents are in this one, if there is one."""
    if not pasts:
        return None
    same_text = np.isin(earlier["text"].to_numpy(), new["text"].to_numpy())
    # Unrelated files both count their rows from 1.
    keys = pc.unique(new["key"])
    same_key = _among(earlier["key"], keys.filter(pc.invert(pc.utf8_is_digit(keys))))
    best, likest = 0.0, None
    for past in pasts:
        if not (same_text[past.rows] | same_key[past.rows]).any() or _nested(past.name, source.name):
            continue
        _, document, sizes = np.unique(past["document"], return_inverse=True, return_counts=True)
        shared = np.bincount(document, same_text[past.rows]) / sizes
        keyed = np.bincount(document, same_key[past.rows]) > 0
        kept = (shared > 0.5) | (keyed & (shared > 0))
        rewritten = keyed & ~kept
        share = (kept | rewritten).mean()
        # Any two folders have a README, so keys alone count only between paths that differ in their digits.
        alike = re.sub(r"\d+", "", past.name) == re.sub(r"\d+", "", source.name)
        continues = share >= 0.5 if alike else share > 0.5 and 2 * kept.sum() >= rewritten.sum()
        if (
            continues
            and share > best
            and (source.pages or not _has_rolled(past["last"], (kept | rewritten)[document]))
        ):
            best, likest = share, past
    return likest


def _among(keys: pa.ChunkedArray, others: pa.Array) -> Mask:
    return np.asarray(pc.is_in(keys, others))


def _nested(one: str, other: str) -> bool:
    return Path(one).is_relative_to(other) or Path(other).is_relative_to(one)


def _has_rolled(dates: Ints, kept: Mask) -> bool:
    """Whether only the oldest rows have gone, as they go from a feed without being withdrawn."""
    return bool(dates.all() and not kept.all() and dates[~kept].max() <= dates[kept].min())


def _identified(
    new: pa.Table, pages: set[str], origin: str, past: _Past | None, pasts: Sequence[_Past]
) -> pa.Table:
    """A path names a page only within its origin: two teams' `faq.md` are not versions of one another.

    A page from elsewhere is still a version of one with its path if they share text, if that one was
    added alone, or if its own source holds nothing but such pages, as a few revised ones do.
    """
    paths = pa.array(pages, pa.large_string())
    known: dict[str, int] = {}
    if pasts:
        earlier = pasts[0].table
        same_path = _among(earlier["key"], paths)
        pairs = set(zip(new["key"].to_pylist(), new["text"].to_pylist(), strict=True))
        for other in sorted(pasts, key=lambda other: (other is past, other.day)):
            rows = other.rows[same_path[other.rows]]
            found = earlier.select(["key", "text", "document"]).take(rows).to_pylist() if len(rows) else []
            shared = len({row["key"] for row in found})
            lone = shared == 1 and len(rows) == len(other.rows)
            if other is past or lone or (not past and shared == len(pages)):
                known |= {row["key"]: row["document"] for row in found}
            elif not past:
                known |= {row["key"]: row["document"] for row in found if (row["key"], row["text"]) in pairs}
    salt = hashed(origin)
    documents = zip(new["key"].to_pylist(), new["document"].to_pylist(), strict=True)
    return _with(
        new, document=[known.get(key, own ^ salt) if key in pages else own for key, own in documents]
    )


def _moved(new: pa.Table, past: _Past, snapshots: Sequence[Snapshot]) -> pa.Table:
    """A page that was renamed or copied keeps its age, and its old date does not vouch for new text."""
    document, text, passage, first, last = (
        new[name].to_numpy() for name in ("document", "text", "passage", "first", "last")
    )
    old_document, old_text, old_passage, old_last = (
        past[name] for name in ("document", "text", "passage", "last")
    )
    fresh = ~np.isin(document, old_document)
    moved = np.isin(text, old_text) & (fresh | ~np.isin(passage, old_passage))
    if not moved.any():
        return new
    rows = np.flatnonzero(np.isin(document, document[moved]))
    olds = np.flatnonzero(np.isin(old_text, text[rows]))
    holder = dict(zip(old_text[olds].tolist(), olds.tolist(), strict=True))
    by_document = defaultdict(list)
    for row in rows.tolist():
        by_document[document[row]].append(row)
    ages = _ages(past.table, old_passage[olds], snapshots)
    since, first, last = new["since"].to_numpy().copy(), first.copy(), last.copy()
    for own in by_document.values():
        held = {row: holder[text[row]] for row in own if text[row] in holder}
        [(_, votes)] = Counter(old_document[old] for old in held.values()).most_common(1)
        if 2 * votes < len(own):  # it only shares boilerplate
            continue
        stale = fresh[own[0]] and any(0 < last[row] == old_last[old] for row, old in held.items())
        for row in own:
            if row not in held and stale:
                first[row] = last[row] = 0
            elif row in held and not last[row] and passage[row] != old_passage[held[row]]:
                since[row] = ages[old_passage[held[row]]]
    return _with(new, since=since, first=first, last=last)


def _ages(earlier: pa.Table, passages: Ints, snapshots: Sequence[Snapshot]) -> dict[int, int]:
    """The day from which each passage has been held, under whatever title."""
    days = {snapshot.id: snapshot.date.toordinal() for snapshot in snapshots}
    rows = np.flatnonzero(np.isin(earlier["passage"].to_numpy(), passages))
    ages: dict[int, int] = {}
    for passage, held, since in zip(
        *(earlier[name].to_numpy()[rows].tolist() for name in ("passage", "snapshot", "since")), strict=True
    ):
        day = since or days[held]
        ages[passage] = min(day, ages.get(passage, day))
    return ages


def _with(table: pa.Table, **columns: Any) -> pa.Table:
    for name, values in columns.items():
        field = table.schema.field(name)
        table = table.set_column(table.schema.get_field_index(name), field, pa.array(values, field.type))
    return table


def _changes(name: str, new: pa.Table, past: _Past, snapshot: Snapshot) -> Changes:
    now, before = (
        _contents(new["document"].to_numpy(), new["passage"].to_numpy()),
        _contents(past["document"], past["passage"]),
    )
    both, mine, theirs = np.intersect1d(now[0], before[0], assume_unique=True, return_indices=True)
    unchanged = int((now[1][mine] == before[1][theirs]).sum())
    return Changes(
        name,
        added=len(now[0]) - len(both),
        changed=len(both) - unchanged,
        unchanged=unchanged,
        gone=0 if name in snapshot.additions or snapshot.partial else len(before[0]) - len(both),
        continues=None if past.name == name else past.name,
    )


def _contents(documents: Ints, passages: Ints) -> tuple[Ints, Ints]:
    """Each document, and a number for the set of its passages."""
    order = np.lexsort((passages, documents))
    documents, passages = documents[order], passages[order]
    starts = np.append(True, documents[1:] != documents[:-1])
    distinct = starts | np.append(True, passages[1:] != passages[:-1])
    mixed = (passages + 1) * np.int64(0x5851F42D4C957F2D)
    return documents[starts], np.add.reduceat((mixed ^ (mixed >> 31)) * distinct, np.flatnonzero(starts))
