"""Where documents come from."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from factspan.data.documents import Document
from factspan.data.pages.outline import MAX_TEXT, table_row
from factspan.data.rows import Row, read_rows
from factspan.errors import FactspanError
from factspan.text import one_line

MAX_LABEL = 2000
"""Characters in an id or a title."""
_IDS = ("id", "doc id", "document id", "page id", "article id", "uuid", "url", "uri", "link", "path", "slug")
_TITLES = ("title", "page title", "headline", "name", "subject", "heading")
_TEXTS = (
    "text",
    "body",
    "content",
    "contents",
    "page content",
    "body text",
    "full text",
    "article",
    "markdown",
    "html",
)
_TABLE_RULE = re.compile(r"\n\|[ :]*-[-: ]*\|")
_HTML = re.compile(r"<(?:!doctype|html|body|article|section|div|p|h[1-6]|ul|ol|table)[ >]", re.I)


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


@dataclass(frozen=True)
class Columns:
    """The columns that the user named. The others are found by their usual names."""

    id: str | None = None
    title: str | None = None
    date: str | None = None
    text: tuple[str, ...] = ()

    @property
    def texts(self) -> Sequence[str]:
        return self.text or _TEXTS


def document_of(row: Row, columns: Columns = Columns()) -> Document:
    key = one_line(row.text(*([columns.id] if columns.id else _IDS)))
    title = one_line(row.text(*([columns.title] if columns.title else _TITLES)))
    if not row.has(*columns.texts):
        raise FactspanError(f'the row has no "{columns.texts[0]}"; add one.')
    if len(columns.text) > 1:
        text = table_row([row.text(name) for name in columns.text], columns.text)
    else:
        text = row.text(*columns.texts)
    if max(len(key), len(title)) > MAX_LABEL:
        raise FactspanError(f"the id or title is over {MAX_LABEL:,} characters; shorten it.")
    if len(text) > MAX_TEXT:
        raise FactspanError(f"the text is over {MAX_TEXT:,} characters; split it into several rows.")
    if _HTML.match(text) or _TABLE_RULE.search(text):  # as help desks, blogs and crawlers export it
        from factspan.data.pages import markdown, markup

        text = (markup.outlined(markup.parsed(text)) if _HTML.match(text) else markdown.outlined(text)).text
    key = key or title or hashlib.sha256(one_line(text).encode()).hexdigest()[:16]
    return Document(key, title, text, row.latest_date(*filter(None, [columns.date])))


class RowFile:
    """One file of rows, with only the dates that the rows give."""

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path)

    @property
    def name(self) -> str:
        return str(self._path.resolve())

    def documents(self) -> Iterator[Document]:
        return (document for document in read_rows(self._path, document_of, _TEXTS) if document.text)
