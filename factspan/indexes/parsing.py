"""Documents to rows of passages. Worker processes run this, so it imports nothing heavy."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import TYPE_CHECKING

from factspan.data.documents import Document
from factspan.indexes.passages import cut

if TYPE_CHECKING:
    from factspan.indexes.sources import Chunk
    from factspan.indexes.vectors import Floats

_PART = 2048
"""Passages in a part of a source that has no chunks of its own."""


@dataclass
class Part:
    """Some documents of a source, cut into passages."""

    documents: list[tuple[str, str, int, int, int]] = field(default_factory=list)
    """Key, title, the key's hash, and the first and last day of its own date."""
    counts: list[int] = field(default_factory=list)
    """Each document's passages."""
    texts: list[str] = field(default_factory=list)
    digests: bytearray = field(default_factory=bytearray)
    """16 bytes for each passage's title and text."""
    untitled: bytearray = field(default_factory=bytearray)
    """8 bytes for its text alone."""
    end: int = 0
    """The position from which a chunked source goes on."""
    vectors: Floats | None = None
    """One for each passage, if the source has them; NaN where it lacks one."""

    def add(self, document: Document) -> None:
        own = document.date
        period = (own.first.toordinal(), own.day.toordinal()) if own else (0, 0)
        texts = [document.text] if document.precut else list(cut(document.text))
        self.documents.append((document.key, document.title, hashed(document.identity), *period))
        self.counts.append(len(texts))
        self.texts += texts
        for text in texts:
            self.digests += blake2b(f"{document.title}\n{text}".encode(), digest_size=16).digest()
            self.untitled += blake2b(text.encode(), digest_size=8).digest()

    def shorten(self, passages: int) -> None:
        """End with the document that reaches this many."""
        while len(self.texts) - self.counts[-1] >= passages:
            self.documents.pop()
            del self.texts[len(self.texts) - self.counts.pop() :]
        del self.digests[16 * len(self.texts) :], self.untitled[8 * len(self.texts) :]


def hashed(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def serve(parent: int) -> None:
    """Begin a worker process. Ctrl-C is its parent's business, and it ends when its parent is killed."""

    def watch() -> None:
        while os.getppid() == parent or os.name == "nt":  # there the parent may be a launcher
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def parse(chunk: Chunk) -> Part:
    """A chunk may have `vectors`, one for each of its documents, if these are all precut."""
    part = Part(end=chunk.end, vectors=getattr(chunk, "vectors", None))
    for document in chunk.documents():
        part.add(document)
    return part


def parts(documents: Iterable[Document], limit: int | None) -> Generator[Part, None, None]:
    part = Part()
    for document in documents:
        part.add(document)
        if len(part.texts) >= min(_PART, limit or _PART):
            yield part
            part = Part()
    yield part
