"""MediaWiki's XML: articles and their revisions, streamed."""

from __future__ import annotations

import bz2
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any
from xml.etree.ElementTree import ParseError, XMLPullParser

from factspan.data.blocks import BLOCK, Block, line_blocks
from factspan.data.documents import Document
from factspan.data.files import DAMAGE, File
from factspan.data.wiki import articles
from factspan.errors import FactspanError
from factspan.progress import log
from factspan.text import one_line

_ROOT = b"<mediawiki>"
_STREAM = b"BZh91AY&SY"
"""Begins each of the bzip2 streams of a multistream dump, which hold a hundred pages each."""
_MAX_STREAM = 100_000_000
_REDIRECT = re.compile(r"\s*#(redirect|[^\W\d]+)\s*:?\s*\[\[", re.IGNORECASE)
_NOT_ARTICLE = re.compile(
    r"(?:\w+ )?talk:|(?:user|wikipedia|file|image|mediawiki|template|help|category|portal):", re.I
)


@dataclass(frozen=True)
class Revision:
    timestamp: str
    text: str | None
    """None for a redirect."""

    @property
    def day(self) -> date:
        return date.fromisoformat(self.timestamp[:10])


class Pages:
    """Takes XML piece by piece. It holds one revision at a time, since a page's history can be gigabytes."""

    def __init__(self, name: str, *, midway: bool = False) -> None:
        self._name = name
        self._parser: Any = XMLPullParser(("start", "end"))
        self._root: Any = None
        self._page: Any = None
        if midway:
            self._parser.feed(_ROOT)

    def feed(self, content: bytes) -> Iterator[tuple[str, Revision | None]]:
        """Each revision of an article with its title, and then None when the article ends."""
        with _understood(self._name):
            self._parser.feed(content)
            for event, element in self._parser.read_events():
                tag = element.tag.rpartition("}")[2]
                if event == "start":
                    self._root = element if self._root is None else self._root
                    self._page = element if tag == "page" else self._page
                elif tag == "revision" and self._page is not None:
                    # Text that an administrator has hidden is marked as deleted.
                    if (title := self._title()) and element.find("{*}text[@deleted]") is None:
                        yield title, self._revision(element)
                    self._page.remove(element)
                elif tag == "page":
                    if title := self._title():
                        yield title, None
                    self._root.clear()

    def close(self) -> None:
        with _understood(self._name):
            self._parser.close()

    def _title(self) -> str:
        title, namespace = self._page.findtext("{*}title", ""), self._page.findtext("{*}ns")
        is_article = namespace.strip() == "0" if namespace else not _NOT_ARTICLE.match(title)
        return one_line(title) if is_article else ""

    def _revision(self, element: Any) -> Revision:
        text = element.findtext("{*}text", "")
        # <redirect> describes the page today, so an earlier revision is judged by its own text.
        found = _REDIRECT.match(text)
        moved = found and (found[1].lower() == "redirect" or self._page.find("{*}redirect") is not None)
        revision = Revision(element.findtext("{*}timestamp", "").strip(), None if moved else text)
        if not re.match(r"\d{4}-\d\d-\d\d", revision.timestamp):
            raise ParseError(f"a revision of {self._title()} has no timestamp")
        return revision


@contextmanager
def _understood(name: str) -> Iterator[None]:
    try:
        yield
    except (ParseError, ValueError, *DAMAGE) as error:
        raise FactspanError(f"{name} is not a whole MediaWiki dump ({error}); fetch it again.") from None


def revisions(file: File) -> Iterator[tuple[str, Revision | None]]:
    pages = Pages(file.name)
    for content, _ in line_blocks(file, 0):
        yield from pages.feed(content)
    pages.close()


class _InForce:
    """Picks each article's last revision up to a day. A history is not always in order of time."""

    def __init__(self, day: date) -> None:
        self._day = str(day)
        self._best: Revision | None = None
        self._later = False
        self.articles = self.too_new = 0

    def pick(self, events: Iterable[tuple[str, Revision | None]]) -> Iterator[tuple[str, str]]:
        for title, revision in events:
            if revision is None:
                if self._best and self._best.text:
                    self.articles += 1
                    yield title, self._best.text
                self.too_new += self._later and not self._best
                self._best, self._later = None, False
            elif revision.timestamp[:10] > self._day:
                self._later |= bool(revision.text)
            elif not self._best or revision.timestamp >= self._best.timestamp:
                self._best = revision

    def report(self, name: str, among: str) -> None:
        if self.too_new:
            count = f"{self.too_new:,} of {among}{self.articles + self.too_new:,} articles"
            log.warning("%s: %s have no revision up to %s, and are left out.", name, count, self._day)


def blocks(file: File, start: int, day: date, words: int) -> Iterator[Block]:
    """The articles as they stood at the end of a day, in UTC."""
    return (_streams if _is_multistream(file) else _in_turn)(file, start, day, words)


def _in_turn(file: File, start: int, day: date, words: int) -> Iterator[Block]:
    pages, chosen = Pages(file.name, midway=start > 0), _InForce(day)
    for content, end in line_blocks(file, start):
        whole, mark, rest = content.rpartition(b"</page>")
        if mark:
            texts = list(chosen.pick(pages.feed(whole + mark)))
            yield Block(end - len(rest), partial(_documents, texts, day, words))
        list(chosen.pick(pages.feed(rest)))  # no article ends here
    pages.close()
    chosen.report(file.name, "the last " if start else "")


def _documents(texts: Iterable[tuple[str, str]], day: date, words: int) -> Iterator[Document]:
    for title, text in texts:
        yield from articles.documents(title, text, day, words)


def _is_multistream(file: File) -> bool:
    """Its first stream holds the header alone. Parallel compressors make streams too, but cut anywhere."""
    with file.raw() as raw, suppress(OSError):
        first = bz2.BZ2Decompressor()
        header = first.decompress(raw.read(1 << 16), BLOCK)
        return (
            first.eof and first.unused_data.startswith(_STREAM) and header.rstrip().endswith(b"</siteinfo>")
        )
    return False


def _streams(file: File, start: int, day: date, words: int) -> Iterator[Block]:
    """Positions count packed bytes, so that unpacking too is done on all cores and is never repeated."""
    with file.raw() as raw:
        raw.seek(start)
        held = b""
        while content := raw.read(BLOCK // 4):
            held += content
            if len(held) > _MAX_STREAM:
                raise FactspanError(f"{file.name} is not a whole MediaWiki dump; fetch it again.")
            if (cut := held.rfind(_STREAM)) > 0:
                if not start:  # the blocks' own counts stay in other processes
                    sample = _InForce(day)
                    list(sample.pick(_unpacked(file.name, held[:cut], first=True, last=False)))
                    sample.report(file.name, "the first ")
                yield Block(
                    start + cut, partial(_packed, file.name, held[:cut], not start, False, day, words)
                )
                start, held = start + cut, held[cut:]
        if held:
            yield Block(start + len(held), partial(_packed, file.name, held, not start, True, day, words))


def _unpacked(name: str, content: bytes, first: bool, last: bool) -> Iterator[tuple[str, Revision | None]]:
    pages = Pages(name, midway=not first)
    with _understood(name):
        # One by one, since bz2 takes a damaged stream after a whole one for padding.
        text = b""
        while content:
            stream = bz2.BZ2Decompressor()
            text += stream.decompress(content, _MAX_STREAM)
            if not stream.eof:
                raise EOFError("a stream ends early")
            content = stream.unused_data
    yield from pages.feed(text)
    if last:
        pages.close()


def _packed(name: str, content: bytes, first: bool, last: bool, day: date, words: int) -> Iterator[Document]:
    return _documents(_InForce(day).pick(_unpacked(name, content, first, last)), day, words)
