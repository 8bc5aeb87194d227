"""The manifest: the one file of an index that changes, and it does so atomically."""

from __future__ import annotations

import datetime
import hashlib
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from factspan.errors import FactspanError
from factspan.profiles import EncoderSpec

FORMAT = 2
MANIFEST = "manifest.json"
DATA = "data"


class File(msgspec.Struct, frozen=True):
    """An immutable file in the data folder."""

    name: str
    bytes: int
    sha256: str

    def path(self, folder: Path) -> Path:
        return folder / DATA / Path(self.name).name

    def fault(self, folder: Path, *, thorough: bool = True) -> str | None:
        """What is wrong with the file, if anything. Without `thorough` only its size is checked."""
        path = self.path(folder)
        if not path.is_file():
            return f"{path} is missing"
        if path.stat().st_size != self.bytes:
            return f"{path} has {path.stat().st_size:,} bytes, not {self.bytes:,}"
        if thorough:
            with path.open("rb") as stream:
                if hashlib.file_digest(stream, "sha256").hexdigest() != self.sha256:
                    return f"{path} does not match its checksum"
        return None


def require_sound(folder: Path, files: Iterable[File], *, thorough: bool = True) -> None:
    for file in files:
        if fault := file.fault(folder, thorough=thorough):
            raise FactspanError(f"The index is damaged: {fault}; restore it or build a new index.")


class Sink:
    """A file that is being written to the data folder. No part of it need be in memory for long."""

    closed = False

    def __init__(self, name: str, stream: BinaryIO) -> None:
        self._name, self._stream, self._hash = name, stream, hashlib.sha256()
        self._bytes = 0

    def write(self, content: bytes | memoryview) -> None:
        self._hash.update(content)
        self._stream.write(content)
        self._bytes += memoryview(content).nbytes

    def close(self) -> None:
        """Arrow calls this; `new_file` does the closing."""

    @property
    def file(self) -> File:
        return File(self._name, self._bytes, self._hash.hexdigest())


@contextmanager
def new_file(folder: Path, suffix: str) -> Iterator[Sink]:
    name = uuid.uuid4().hex + suffix
    (folder / DATA).mkdir(exist_ok=True)
    with _durable(folder / DATA / name) as stream:
        yield Sink(name, stream)


def write_file(folder: Path, suffix: str, content: memoryview) -> File:
    with new_file(folder, suffix) as sink:
        sink.write(content)
    return sink.file


class ShardEntry(msgspec.Struct, frozen=True):
    """Passages with rising ids from `first` to `last`, and a vector for each."""

    first: int
    last: int
    rows: int
    passages: File
    vectors: File
    keys: File
    lists: File | None = None
    """Its part of the compressed index, if the store is large enough to have one."""

    @property
    def files(self) -> list[File]:
        return [file for file in (self.passages, self.vectors, self.keys, self.lists) if file]


class Snapshot(msgspec.Struct, frozen=True):
    id: int
    name: str
    date: datetime.date
    sources: tuple[str, ...]
    origins: tuple[str, ...]
    """For each source, the name under which its contents were first added."""
    additions: tuple[str, ...] = ()
    """The sources that came with --append: each adds to its earlier contents, and withdraws nothing."""
    partial: bool = False
    """Made with a limit: it holds only the beginning of its sources."""
    documents: int = 0
    passages: int = 0
    new_passages: int = 0
    """Those that no earlier snapshot holds."""
    bytes: int = 0
    """The text and vectors of the new passages."""


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    world: bool
    profile: str
    encoder: EncoderSpec
    next_passage: int = 0
    snapshots: tuple[Snapshot, ...] = ()
    shards: tuple[ShardEntry, ...] = ()
    catalog: File | None = None
    spans: File | None = None
    quantiser: File | None = None
    trained_before: int = 0
    """The quantiser has seen no passage from this id on."""
    centre: bytes = b""
    """What every vector is stored relative to, as float32."""

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        path = folder / MANIFEST
        if not path.is_file():
            raise FactspanError(
                f"There is no index at {folder}; make one with `factspan index add FILE --index {folder}`."
            )
        content = path.read_bytes()
        try:
            if (found := msgspec.json.decode(content, type=_Versioned).format) != FORMAT:
                fix = "upgrade factspan to open it" if found > FORMAT else "build it again in a new folder"
                raise FactspanError(f"The index {folder} has format {found}; {fix}.")
            return msgspec.json.decode(content, type=cls)
        except msgspec.DecodeError as error:
            raise FactspanError(f"{path} is damaged ({error}); restore it or build a new index.") from None

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, self)

    @property
    def files(self) -> list[File]:
        own = [file for file in (self.catalog, self.spans, self.quantiser) if file]
        return [*(file for shard in self.shards for file in shard.files), *own]

    def snapshot(self, name: str) -> Snapshot | None:
        return next((snapshot for snapshot in self.snapshots if snapshot.name == name), None)

    def require_encoder(self, encoder: EncoderSpec, folder: Path) -> None:
        """Vectors of two encoders can be compared without an error, and the result means nothing."""
        if encoder != self.encoder:
            other = "other settings" if encoder.identity == self.encoder.identity else encoder.identity
            raise FactspanError(
                f"The index {folder} was made with the encoder {self.encoder.identity}, but this profile "
                f"has {other}; use the profile that made it ({self.profile}) or build a new index."
            )


class _Versioned(msgspec.Struct):
    format: int


def write_json(path: Path, value: object) -> None:
    """Replace the file at one stroke."""
    new = path.with_suffix(".new")
    with _durable(new) as stream:
        stream.write(msgspec.json.format(msgspec.json.encode(value)))
    _sync_names(path.parent / DATA)
    new.replace(path)
    _sync_names(path.parent)


@contextmanager
def _durable(path: Path) -> Iterator[BinaryIO]:
    with path.open("wb") as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


def _sync_names(folder: Path) -> None:
    """So that after a power cut no manifest names a file that is not there."""
    with suppress(OSError):  # Windows and some network file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
