"""The files in a folder or an archive, and those that are passed over."""

from __future__ import annotations

import os
import stat
import tarfile
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from factspan.data import pages, records
from factspan.data.files import DAMAGE, File, check_inflation, unpacked_name
from factspan.dates import When
from factspan.errors import FactspanError

MAX_UNPACKED = 20_000_000_000
"""Bytes in an archive."""

UNSUPPORTED = "an unsupported type"
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".bmp", ".ico", ".tif", ".tiff", ".heic")
_SYSTEM = (
    "__macosx",
    "thumbs.db",
    "desktop.ini",
    "node_modules",
    "__pycache__",
    "site-packages",
    "tsconfig.json",
)


@dataclass(frozen=True)
class Entry:
    path: str
    """Within its source. It is a page's key."""
    file: File
    changed: When | None = None
    """The day on which it got this content, where a history tells."""
    version: bytes = b""
    """What that history calls the content."""


@dataclass
class Listing:
    """Chooses the files to read, and keeps the paths of the others by reason."""

    exclude: Sequence[str] = ()
    index: Path | None = None
    passed_over: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def entries(self, source: Path) -> Iterator[Entry]:
        if source.is_dir():
            return self._folder(source, "")
        if is_archive(source.name):
            return self._archive(source, "")
        name = composed(source.name)
        # A pipe has no suffix, and a file that is named outright may be hidden.
        wanted = not source.is_file() or self.admits(name.lstrip("."))
        return iter([Entry(name, File.at(source))] if wanted else [])

    def admits(self, path: str, *, link: bool = False) -> bool:
        """Whether a file is to be read. If not, it is noted."""
        suffix = unpacked_name(path).suffix.lower()
        reason = self._unwanted(path) or ("a link" if link else None)
        if not (reason or suffix in pages.READERS or suffix in records.SUFFIXES):
            reason = "a picture" if suffix in _PICTURES else UNSUPPORTED
        if reason:
            self.passed_over[reason].append(path)
        return not reason

    def _unwanted(self, path: str) -> str | None:
        parts = PurePosixPath(path).parts
        if any(part.startswith((".", "~$")) or part.lower() in _SYSTEM for part in parts):
            return "hidden, or a program's own"
        names = [*parts, *("/".join(parts[:depth]) for depth in range(2, len(parts) + 1))]
        if any(fnmatch(name, pattern.rstrip("/")) for name in names for pattern in self.exclude):
            return "excluded"
        return None

    def _folder(self, folder: Path, prefix: str) -> Iterator[Entry]:
        try:
            children = sorted(folder.iterdir())
        except OSError as error:
            raise FactspanError(f"Cannot read {folder} ({error.strerror}); --exclude it.") from None
        for child in children:
            path = prefix + composed(child.name)
            if child.is_symlink() or not (child.is_dir() or is_archive(child.name)):
                if self.admits(path, link=child.is_symlink() or not child.is_file()):
                    yield Entry(path, File.at(child))
            elif reason := self._unwanted(path) or (self._is_index(child) and "an index"):
                self.passed_over[reason].append(path)
            elif child.is_dir():
                yield from self._folder(child, f"{path}/")
            else:
                try:
                    yield from self._archive(child, f"{path}/")
                except FactspanError as error:  # reported with the other files that cannot be read
                    yield Entry(path, File(str(child), partial(_refuse, error)))

    def _is_index(self, path: Path) -> bool:
        is_own = self.index is not None and path.resolve() == self.index.resolve()
        return is_own or ((path / "manifest.json").exists() and any(path.glob("data/*.arrow")))

    def _archive(self, archive: Path, prefix: str) -> Iterator[Entry]:
        try:
            with (
                zipfile.ZipFile(archive)
                if archive.suffix.lower() == ".zip"
                else tarfile.open(archive) as opened
            ):
                members, size = [], 0
                for member in _zipped(opened) if isinstance(opened, zipfile.ZipFile) else _tarred(opened):
                    members.append(member)
                    size += member.size
                    check_inflation(str(archive), size, archive.stat().st_size)
                    if size > MAX_UNPACKED:
                        raise FactspanError(
                            f"{archive} unpacks to over {MAX_UNPACKED // 10**9} GB; unpack it first."
                        )
                # An export is one folder, which may be named for its day.
                tops = {m.path.partition("/")[0] for m in members if not m.path.startswith((".", "__MACOSX"))}
                top = f"{tops.pop()}/" if len(tops) == 1 else ""
                for member in members:
                    if self.admits(path := prefix + member.path.removeprefix(top), link=member.link):
                        yield Entry(path, File(os.path.join(archive, member.path), member.open))  # noqa: PTH118
        except (*DAMAGE, NotImplementedError) as error:
            cause = getattr(error, "strerror", None) or str(error).partition(":")[0]
            raise FactspanError(
                f"Cannot read {archive} ({cause}); check its path, and that it is whole."
            ) from None


def some(names: Sequence[str]) -> str:
    """The first few of a list, for a message."""
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz"))


def composed(name: str) -> str:
    """The same name whichever system saved it, and one that can be stored."""
    return unicodedata.normalize("NFC", name).encode(errors="replace").decode()


def _refuse(error: FactspanError) -> IO[bytes]:
    raise error


@dataclass(frozen=True)
class _Member:
    path: str
    size: int
    link: bool
    open: Callable[[], IO[bytes]]


def _inner_path(name: str) -> str:
    return composed(str(PurePosixPath(name.replace("\\", "/")))).lstrip("/")


def _zipped(archive: zipfile.ZipFile) -> Iterator[_Member]:
    def unzipped(info: zipfile.ZipInfo) -> IO[bytes]:
        try:
            return archive.open(info)
        except RuntimeError:
            raise FactspanError(
                f"{archive.filename} has a password or an unusual compression; unpack it first."
            ) from None

    for info in archive.infolist():
        if not info.filename.endswith(("/", "\\")):
            link = stat.S_ISLNK(info.external_attr >> 16)
            yield _Member(_inner_path(info.filename), info.file_size, link, partial(unzipped, info))


def _tarred(archive: tarfile.TarFile) -> Iterator[_Member]:
    for info in archive:
        if not info.isdir():
            yield _Member(
                _inner_path(info.name),
                info.size,
                not info.isfile(),
                partial(archive.fileobject, archive, info),
            )
