"""The manifest: the one file of an index that changes, and it does so atomically."""

from __future__ import annotations

import datetime
import hashlib
import os
import uuid
from pathlib import Path

import msgspec

from factspan.errors import FactspanError
from factspan.profiles import EncoderSpec

FORMAT = 1
MANIFEST = "manifest.json"
DATA = "data"


class File(msgspec.Struct, frozen=True):
    """An immutable file in the data folder."""

    name: str
    bytes: int
    sha256: str

    @classmethod
    def write(cls, folder: Path, suffix: str, content: memoryview) -> File:
        file = cls(uuid.uuid4().hex + suffix, content.nbytes, hashlib.sha256(content).hexdigest())
        (folder / DATA).mkdir(exist_ok=True)
        _write_durably(file.path(folder), content)
        return file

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


class ShardEntry(msgspec.Struct, frozen=True):
    """Passages with rising ids from `first` to `last`, and a vector for each."""

    first: int
    last: int
    rows: int
    passages: File
    vectors: File


class Snapshot(msgspec.Struct, frozen=True):
    id: int
    name: str
    date: datetime.date
    sources: tuple[str, ...]
    appended: bool = False
    """Made with --append: it adds to its sources' earlier contents, and withdraws nothing that it lacks."""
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
                raise FactspanError(f"The index {folder} has format {found}; upgrade factspan to open it.")
            return msgspec.json.decode(content, type=cls)
        except msgspec.DecodeError as error:
            raise FactspanError(f"{path} is damaged ({error}); restore it or build a new index.") from None

    def write(self, folder: Path) -> None:
        draft = folder / f"{MANIFEST}.new"
        _write_durably(draft, memoryview(msgspec.json.format(msgspec.json.encode(self))))
        draft.replace(folder / MANIFEST)

    @property
    def files(self) -> list[File]:
        of_shards = [file for shard in self.shards for file in (shard.passages, shard.vectors)]
        return [*of_shards, *([self.catalog] if self.catalog else [])]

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


def _write_durably(path: Path, content: memoryview) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
