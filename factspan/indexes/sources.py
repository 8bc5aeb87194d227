"""Where documents come from."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from factspan import dates
from factspan.data.documents import Document
from factspan.data.rows import Row, read_rows
from factspan.errors import FactspanError
from factspan.text import one_line

MAX_LABEL = 2000
"""Characters in an id or a title."""
_DATE_KEYS = [
    "date",
    *(
        form.format(event)
        for event in ("modified", "updated", "edited", "published", "created")
        for form in ("{}", "{} at", "{} on", "{} date", "date {}", "last {}")
    ),
]
"""The latest that a row has counts: its text may be as new as its last change."""


@runtime_checkable
class Source(Protocol):
    @property
    def name(self) -> str:
        """What identifies this source when it is added again."""

    def documents(self) -> Iterator[Document]: ...


class Chunk(Protocol):
    """A few seconds of parsing, which can be pickled and done in another process."""

    @property
    def end(self) -> int:
        """The position from which its source goes on."""

    def documents(self) -> Iterator[Document]: ...


@runtime_checkable
class Chunked(Source, Protocol):
    """A source so large that it is parsed on all cores, and that a killed build must not read again."""

    @property
    def fingerprint(self) -> str:
        """Differs whenever the same position could give other documents."""

    def chunks(self, start: int = 0) -> Iterator[Chunk]:
        """In order, from the beginning or from a chunk's `end`."""


@dataclass(frozen=True)
class Listed:
    """Documents already in memory."""

    name: str
    items: Sequence[Document]

    def documents(self) -> Iterator[Document]:
        return iter(self.items)


class RowFile:
    """JSON lines or CSV, with rows of `id`, `title`, `text` and `date`."""

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path)

    @property
    def name(self) -> str:
        return str(self._path.resolve())

    def documents(self) -> Iterator[Document]:
        return (document for document in read_rows(self._path, _document, "text") if document.text)


def _document(row: Row) -> Document:
    key, title, text = one_line(row.text("id")), one_line(row.text("title")), row.text("text")
    if not row.has("text"):
        raise FactspanError('the row has no "text"; put the document under that key.')
    if max(len(key), len(title)) > MAX_LABEL:
        raise FactspanError(f"the id or title is over {MAX_LABEL:,} characters; shorten it.")
    key = key or title or hashlib.sha256(one_line(text).encode()).hexdigest()[:16]
    return Document(key, title, text, row.latest_date(*_DATE_KEYS))


def date_in_name(source: Source) -> dates.When | None:
    """The day in a file name such as `handbook-2021-02-20.jsonl`."""
    found = re.findall(r"(?<!\d)((?:19|20)\d\d)([-_.]?)([01]\d)\2([0-3]\d)(?!\d)", Path(source.name).name)
    try:
        [(year, _, month, day)] = found
        return dates.When.of(int(year), int(month), int(day))
    except ValueError:
        return None
