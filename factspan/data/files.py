"""A file to read, compressed or not, on disk or inside something else."""

from __future__ import annotations

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any, AnyStr

from factspan.errors import FactspanError

MAX_INFLATION = 500
"""How many times larger than its packed form something may be. Text reaches about 10, tables 100."""
_ALWAYS_SMALL = 20_000_000
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


def _zstd(stream: IO[bytes]) -> Any:
    import pyarrow as pa

    return pa.CompressedInputStream(stream, "zstd")


_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".gzip": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _zstd,
}


def check_inflation(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(_ALWAYS_SMALL, MAX_INFLATION * packed):
        raise FactspanError(
            f"{name} unpacks to over {MAX_INFLATION} times its size; if that is right, unpack it first."
        )


@dataclass(frozen=True)
class File:
    name: str
    """As messages give it."""
    raw: Callable[[], IO[bytes]]

    @classmethod
    def at(cls, path: str | Path) -> File:
        return cls(str(path), lambda: Path(path).open("rb"))

    @property
    def suffix(self) -> str:
        """That of what it unpacks to, in lower case."""
        return unpacked_name(self.name).suffix.lower()

    @contextmanager
    def binary(self) -> Iterator[io.BufferedReader[Any]]:
        unpack = _UNPACKERS.get(PurePath(self.name).suffix.lower())
        try:
            with self.raw() as raw:
                stream: Any = _Unpacked(self.name, unpack(raw), raw) if unpack else raw
                yield io.BufferedReader(stream)
        except DAMAGE as error:
            cause = getattr(error, "strerror", None) or error
            raise FactspanError(
                f"Cannot read {self.name} ({cause}); check its path, and that it is whole."
            ) from None

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        with self.binary() as stream:
            try:
                yield io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]))
            except UnicodeDecodeError:
                raise FactspanError(f"{self.name} is not UTF-8 text; save it again in UTF-8.") from None

    def content(self, limit: int) -> bytes:
        with self.binary() as stream:
            return self._within(stream.read(limit + 1), limit)

    def string(self, limit: int) -> str:
        with self.text() as stream:
            return self._within(stream.read(limit + 1), limit)

    def _within(self, content: AnyStr, limit: int) -> AnyStr:
        if len(content) > limit:
            raise FactspanError(f"{self.name} is over {limit // 10**6:,} MB; split it into several files.")
        return content


def unpacked_name(name: str) -> PurePath:
    path = PurePath(name)
    return path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path


class _Unpacked(io.RawIOBase):
    """Stops as soon as too much has come out for what went in."""

    def __init__(self, name: str, stream: IO[bytes], packed: IO[bytes]) -> None:
        self._name = name
        self._stream = stream
        self._packed = packed
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), 1 << 20))
        buffer[: len(data)] = data
        self._size += len(data)
        if self._size > _ALWAYS_SMALL:
            check_inflation(self._name, self._size, self._packed.tell())
        return len(data)
