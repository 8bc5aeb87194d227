"""From what the user names to sources, and to the snapshot's date."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypedDict, Unpack

from factspan import dates
from factspan.errors import FactspanError
from factspan.indexes.corpora import corpus
from factspan.indexes.files import Files, Settings, date_in_path
from factspan.indexes.listing import Listing, composed, is_archive
from factspan.indexes.sources import Columns, Source

SourceLike = str | Path | Source


class Reading(TypedDict, total=False):
    """The options of `index add` that say how files are read."""

    id_column: str | None
    title_column: str | None
    date_column: str | None
    text_column: str | Sequence[str] | None
    date_order: str | None
    exclude: str | Sequence[str] | None
    skip_errors: bool
    ignore_dates: bool
    source: str | None


@dataclass(frozen=True)
class Opened:
    sources: list[Source]
    day: datetime.date | None
    """The snapshot's date, if the user or the sources state one."""
    empty: list[Files]
    """Those of several sources that have nothing to read, as the pictures among `docs/*`."""

    @property
    def notes(self) -> list[str]:
        """What was passed over and why, once the sources have been read."""
        return [note for s in [*self.sources, *self.empty] if isinstance(s, Files) for note in s.notes]


def settings_of(reading: Reading) -> Settings:
    if unknown := reading.keys() - Reading.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    columns = Columns(
        reading.get("id_column"),
        reading.get("title_column"),
        reading.get("date_column"),
        _several(reading.get("text_column")),
    )
    order = dates.as_order(reading.get("date_order"))
    return Settings(
        columns,
        order,
        reading.get("skip_errors", False),
        _several(reading.get("exclude")),
        reading.get("ignore_dates", False),
    )


def _several(value: str | Sequence[str] | None) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value or ())


def open_sources(
    sources: SourceLike | Iterable[SourceLike],
    index: Path,
    date: dates.DateLike | None,
    words: int = 0,
    **reading: Unpack[Reading],
) -> Opened:
    """`words` is the length of the passages that a MediaWiki dump is cut into."""
    settings = settings_of(reading)
    listed = [sources] if isinstance(sources, str | Path | Source) else list(sources)
    if not listed:
        raise FactspanError("There are no sources to add; name a file or a folder.")
    day: datetime.date | None
    if date is not None:
        day = dates.clock(date if dates.is_today(date) else dates.parse(date, settings.date_order))
    else:
        day, *others = {_day_of(source, index, settings) for source in listed}
        day = None if others else day
    opened = [
        source if isinstance(source, Source) else _source(source, index, settings, day, words)
        for source in listed
    ]
    for source in opened:
        if isinstance(source, Files):
            source.day, source.day_given = day, date is not None
    if name := reading.get("source"):
        if len(opened) > 1 or not isinstance(opened[0], Files):
            raise FactspanError(
                "--source names one file, folder or archive of documents; drop it or the others."
            )
        opened[0].name, opened[0].named = name, True
    empty = [s for s in opened if isinstance(s, Files) and s.is_empty()] if len(opened) > 1 else []
    named = {source.name: source for source in opened if len(empty) == len(opened) or source not in empty}
    return Opened(list(named.values()), day, empty)


def _source(
    source: str | Path, index: Path, settings: Settings, day: datetime.date | None, words: int
) -> Source:
    ready = str(source).startswith("hf:") or (str(source) and settings.columns == Columns())
    return (corpus(source, day, words, settings) if ready else None) or _files(source, index, settings)


def _files(source: str | Path, index: Path, settings: Settings) -> Files:
    path = Path(source).expanduser()
    if not (str(source) and path.exists()):
        raise FactspanError(
            f"Cannot read {str(source)!r}, which does not exist; give the path of a file or a folder."
        )
    alone = not (path.is_dir() or is_archive(path.name))
    entries = partial(Listing.entries, source=path)
    return Files(
        composed(str(path.resolve())), entries, Listing(settings.exclude, index), settings, alone=alone
    )


def _day_of(source: SourceLike, index: Path, settings: Settings) -> datetime.date | None:
    """From a wiki export's footer, or else from the source's name."""
    if isinstance(source, Source):
        return None
    path = Path(source).expanduser()
    if path.exists() and (day := _files(source, index, settings).export_day()):
        return day
    when = date_in_path(path.name or path.resolve().name, settings.date_order)
    # A year in a folder's name is as likely to be its subject.
    vague = when and when.precision == dates.Precision.YEAR and (not path.is_file() or is_archive(path.name))
    return dates.clock(when) if when and not vague else None
