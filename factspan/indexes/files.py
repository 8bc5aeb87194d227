"""A user's files as a source: what is read from each, and how it gets its date."""

from __future__ import annotations

import datetime
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from pathlib import PurePosixPath

from factspan import dates
from factspan.data import pages
from factspan.data.documents import Document
from factspan.data.files import unpacked_name
from factspan.data.pages.outline import Page
from factspan.data.records import NoColumn
from factspan.data.rows import ORDER_OPTION, Row, read_rows
from factspan.errors import FactspanError, located
from factspan.indexes.listing import UNSUPPORTED, Entry, Listing, some
from factspan.indexes.sources import Columns, document_of
from factspan.text import one_line

_FRESH_PRINT = datetime.timedelta(31)
"""A PDF made this shortly before its snapshot was exported for it, and its stamp says nothing of its text."""
_TYPES = "Markdown, text, HTML, PDF, .docx, CSV, JSON or Parquet with some text in it"
_UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Settings:
    columns: Columns
    date_order: dates.Order | None
    skip_errors: bool
    exclude: tuple[str, ...]
    ignore_dates: bool


class Files:
    """A file, a folder, an archive or a commit."""

    def __init__(
        self,
        name: str,
        entries: Callable[[Listing], Iterator[Entry]],
        listing: Listing,
        settings: Settings,
        *,
        alone: bool = False,
        parsed: dict[bytes, Page] | None = None,
    ) -> None:
        """A file that is `alone` was named by the user, and is never passed over for what it lacks.

        The commits of one history share the pages already `parsed`.
        """
        self.name = name
        self.day: datetime.date | None = None
        """The snapshot's, if it is stated."""
        self.day_given = False
        self.named = False
        """Whether the user gave `name`, and so said which source this is."""
        self.pages: set[str] = set()
        """The keys that are paths."""
        self._entries = entries
        self._listing = listing
        self._settings = settings
        self._alone = alone
        self._parsed = {} if parsed is None else parsed
        self._dated_by_name: dict[str, dates.When] = {}
        self._counts: Counter[str] = Counter()
        columns = settings.columns
        self._unseen = set(filter(None, [columns.id, columns.title, columns.date, *columns.text]))

    def export_day(self) -> datetime.date | None:
        """The day on which a wiki was exported, from the footer of its first pages."""
        entries = self._entries(replace(self._listing, passed_over=Listing().passed_over))
        for entry in islice((e for e in entries if e.file.suffix == ".html"), 3):
            with suppress(FactspanError):  # it is reported when it is read
                if day := pages.read_page(entry.file, self._settings.date_order).exported:
                    return day
        return None

    def is_empty(self) -> bool:
        try:
            return next(self.documents(), None) is None
        except NoDocuments:
            return True

    def documents(self) -> Iterator[Document]:
        passed_over = self._listing.passed_over
        passed_over.clear()
        self._counts.clear()
        for entry in self._entries(self._listing):
            for document in self._guarded(entry):
                if self._settings.ignore_dates:
                    document = replace(document, date=entry.changed)
                self._check_date(entry, document)
                yield document
        errors = passed_over.get(_UNREADABLE, [])
        if errors and not self._settings.skip_errors:
            raise FactspanError(_refusal(errors))
        if not self._counts["documents"]:
            raise NoDocuments(" ".join([f"{self.name} has no documents; add {_TYPES}.", *self.notes]))
        if self._unseen and self._counts["documents"] > len(self.pages):
            raise FactspanError(
                f'No row of {self.name} has the column "{min(self._unseen)}"; check its name.'
            )

    def _guarded(self, entry: Entry) -> Iterator[Document]:
        """A file's documents. If there are none, the reason is noted."""
        reason, note = "without text", entry.path
        try:
            # Excel saves a table with tabs as .txt.
            table = self._alone and entry.file.suffix == ".txt" and self._settings.columns != Columns()
            if entry.file.suffix in pages.READERS and not table:
                documents = self._page(entry)
            else:
                if self._settings.skip_errors:  # all of a file or none of it
                    sum(1 for _ in self._rows(entry))
                documents = self._rows(entry)
            for document in documents:
                if document.text:
                    reason = ""
                    yield document
                elif entry.path not in self.pages:
                    self._counts["empty"] += 1
        except FactspanError as error:
            if self._alone and isinstance(error, NoColumn):
                error = FactspanError(f"{str(error).removesuffix('.')}, or name another with --text-column.")
            if self._alone and not self._settings.skip_errors:
                raise error from None
            reason = "no text column (see --text-column)"
            if not isinstance(error, NoColumn):
                reason, note = _UNREADABLE, str(error)
        if reason:
            self._listing.passed_over[reason].append(note)

    def _check_date(self, entry: Entry, document: Document) -> None:
        self._counts["documents"] += 1
        if not document.date and not self.day:
            raise FactspanError(
                f"{entry.file.name} has text with no date; say when it was current with --date."
            )
        if document.date and self.day and document.date.first > self.day:
            self._counts["later"] += 1

    def _page(self, entry: Entry) -> Iterator[Document]:
        page = self._parsed.get(entry.version) or pages.read_page(entry.file, self._settings.date_order)
        if entry.version:
            self._parsed[entry.version] = page
        self.pages.add(entry.path)
        own = page.date or self._date_in_name(entry)
        when = max(filter(None, [own, page.touched, entry.changed]), default=None)
        if not when and page.printed and page.printed < (self.day or datetime.date.today()) - _FRESH_PRINT:
            when = dates.When(page.printed)
        yield Document(entry.path, page.title or _title_in_name(entry.path), page.text, when)

    def _rows(self, entry: Entry) -> Iterator[Document]:
        columns = self._settings.columns

        def convert(row: Row) -> Document:
            self._unseen -= {name for name in self._unseen if row.has(name)}
            document = document_of(row, columns)
            return replace(document, date=document.date or named(), series=series)

        series = re.sub(r"[\W\d_]+", "", str(unpacked_name(entry.path).with_suffix("")).lower())
        named = cache(partial(self._date_in_name, entry))
        return read_rows(entry.file, convert, columns.texts, self._settings.date_order)

    def _date_in_name(self, entry: Entry) -> dates.When | None:
        if entry.changed or self._settings.ignore_dates:
            return None
        with located(f"The name of {entry.file.name}"):
            when = date_in_path(entry.path, self._settings.date_order)
        exact = self.day_given or (self._alone and when and when.precision == dates.Precision.DAY)
        if not when or (exact and self.day and when.first <= self.day <= when.day):
            return None  # the name only repeats the snapshot's date, and must not renew an unchanged text
        self._dated_by_name[entry.path] = when
        return when

    @property
    def notes(self) -> list[str]:
        notes = []
        if named := [f"{path} ({when.isoformat()})" for path, when in self._dated_by_name.items()]:
            notes.append(f"Dated by name: {some(named)}.")
        if count := self._counts["empty"]:
            notes.append(f"Passed over {counted(count, 'row')} without text.")
        if count := self._counts["later"]:
            notes.append(f"Dated after the snapshot, and hidden until then: {counted(count, 'document')}.")
        for reason, paths in self._listing.passed_over.items():
            if reason == _UNREADABLE:
                notes += [f"Passed over, unreadable: {error}" for error in paths]
            elif reason == UNSUPPORTED and len(paths) > 3:  # so that two .doc files show among the code
                kinds = Counter(unpacked_name(path).suffix.lower() or "without a suffix" for path in paths)
                listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common(20))
                notes.append(f"Passed over {len(paths):,}, {reason}: {listed}.")
            else:
                notes.append(f"Passed over {len(paths):,}, {reason}: {some(paths)}.")
        return list(map(one_line, notes))


class NoDocuments(FactspanError):
    """Everything in a source was passed over."""


def date_in_path(path: str, order: dates.Order | None) -> dates.When | None:
    """From a file's name or from folders such as `2021/03/04`, whichever begins last.

    A date still to come dates nothing, and nor does a year among a folder's other words.
    """
    file, folders = unpacked_name(path), PurePosixPath(path).parent.parts
    if "attachments" in folders:  # Confluence numbers these, and 20120101 is no date there
        return None
    numbered = "/".join(part for part in folders if re.fullmatch(r"[\d_.-]+", part))
    names = [file.stem if file.suffix[1:].isalpha() else file.name, numbered, *folders]
    try:
        found = [dates.in_name(name, order)[0] for name in names]
    except dates.Ambiguous as error:
        raise dates.Ambiguous(error.cause, ORDER_OPTION) from None
    found[2:] = [when for when in found[2:] if when and when.precision > dates.Precision.YEAR]
    past = [when for when in found if when and when.first <= datetime.date.today()]
    return max(past, key=lambda when: (when.first, when.precision), default=None)


def _title_in_name(path: str) -> str:
    """`2021-03-04-annual_leave.md` is about "annual leave", and so is `annual-leave/index.md`."""
    name = unpacked_name(path)
    stem = name.parent.name if name.stem.lower().strip("_") in ("index", "readme") else name.stem
    when, rest = dates.in_name(stem, "dmy")
    return rest if when and when.precision > dates.Precision.YEAR else one_line(re.sub("[-_]", " ", stem))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _refusal(errors: list[str]) -> str:
    errors = list(dict.fromkeys(errors))
    more = f" So it is with {len(errors) - 20:,} more." if len(errors) > 20 else ""
    return f"{' '.join(errors[:20])}{more} To go on without such files, give --skip-errors."
