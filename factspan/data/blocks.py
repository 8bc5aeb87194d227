"""Large files in blocks, each of which another process can parse."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from factspan.data.documents import Document
from factspan.data.files import File
from factspan.errors import FactspanError

BLOCK = 1 << 21
"""Bytes of text: about half a second of parsing."""
_MAX_LINE = 50_000_000


@dataclass(frozen=True)
class Block:
    end: int
    """The position from which its file goes on."""
    documents: Callable[[], Iterator[Document]]


def line_blocks(file: File, start: int) -> Iterator[tuple[bytes, int]]:
    """Whole lines of the unpacked file from a position, and the position after them."""
    with file.binary() as stream:
        if stream.seekable():
            stream.seek(start)
        else:
            for skipped in range(0, start, BLOCK):
                stream.read(min(BLOCK, start - skipped))
        while content := stream.read(BLOCK):
            if len(rest := stream.readline(_MAX_LINE)) == _MAX_LINE:
                raise FactspanError(f"{file.name} has a line of over {_MAX_LINE // 10**6} MB; split it.")
            start += len(content) + len(rest)
            yield content + rest, start
