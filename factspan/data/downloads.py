"""Downloads that resume and are verified: a file under its final name is whole."""

from __future__ import annotations

import hashlib
import io
import time
import urllib.request
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from filelock import FileLock, Timeout

from factspan.errors import FactspanError
from factspan.progress import bar, log

PAUSES = (0, 1, 2, 5)
"""Seconds between attempts that bring nothing. Any progress starts the count again."""
LONG_PAUSES = (10, 30, 60, 60, 60)
"""Further attempts once the server has answered: a long download should outlast a router's restart."""


@dataclass(frozen=True)
class Download:
    url: str
    path: Path
    checksum: str = ""
    """As in `md5:612f…`."""
    size: int = 0
    otherwise: str = "give --mirror another address"
    """What the user can do if the address fails."""

    @property
    def partial(self) -> Path:
        # Bytes from one address are never continued from another, since a slice reads them unverified.
        address = hashlib.sha256(self.url.encode()).hexdigest()[:8]
        return self.path.with_name(f"{self.path.name}.{address}.part")

    @property
    def missing(self) -> int:
        """The bytes still to come."""
        begun = self.partial.stat().st_size if self.partial.exists() else 0
        return 0 if self.path.exists() else max(self.size - begun, 0)

    def whole(self) -> Path:
        if self.path.exists():
            return self.path
        log.info("Downloading %s", self.url)
        with self._locked():
            with bar(self.path.name, self.missing or None, "bytes") as progress:
                for count in self._grow():
                    progress.update(count)
            if self.checksum:
                self._verify()
            return self.partial.replace(self.path)

    def open(self) -> io.BufferedReader:
        """The file, fetched only as far as it is read. What arrives is kept for a later `whole`."""
        return self.path.open("rb") if self.path.exists() else io.BufferedReader(_Arriving(self))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path.with_name(self.path.name + ".lock"), thread_local=False).acquire(0)
        except Timeout:
            raise FactspanError(f"Another process is downloading {self.path}; wait for it to end.") from None
        with lock:
            self.partial.touch()
            yield

    def _verify(self) -> None:
        algorithm, _, expected = self.checksum.partition(":")
        with self.partial.open("rb") as file:
            found = hashlib.file_digest(file, algorithm).hexdigest()
        if found != expected:
            self.partial.unlink()
            raise FactspanError(f"{self.url} does not match its checksum; try again, or {self.otherwise}.")

    def _grow(self) -> Generator[int]:
        """Append the rest to the partial file. A full disk is no fault of the network, and is not retried."""
        with self.partial.open("ab") as file:
            for piece in self._pieces(file.tell()):
                file.write(piece)
                file.flush()
                yield len(piece)

    def _pieces(self, have: int) -> Iterator[bytes]:
        pauses: Iterator[int] = iter(PAUSES)
        while True:
            try:
                for piece in self._response(have):
                    have += len(piece)
                    pauses = iter(PAUSES + LONG_PAUSES)
                    yield piece
                return
            except (OSError, HTTPException) as error:
                status = error.code if isinstance(error, HTTPError) else HTTPStatus.SERVICE_UNAVAILABLE
                if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                    return  # there is no more; the checksum judges what is here
                passing = status >= 500 or status in (
                    HTTPStatus.REQUEST_TIMEOUT,
                    HTTPStatus.TOO_MANY_REQUESTS,
                )
                if not passing or (pause := next(pauses, None)) is None:
                    raise FactspanError(
                        f"Cannot download {self.url} ({error}); run the same command again to go on, "
                        f"or {self.otherwise}."
                    ) from None
                time.sleep(pause)

    def _response(self, have: int) -> Iterator[bytes]:
        request = urllib.request.Request(self.url, headers={"Range": f"bytes={have}-"})
        with urllib.request.urlopen(request, timeout=60) as response:
            # A server that ignores ranges starts from the beginning again.
            at = have if response.status == HTTPStatus.PARTIAL_CONTENT else 0
            while piece := response.read1(1 << 20):
                if new := piece[max(have - at, 0) :]:
                    yield new
                at += len(piece)
            total = response.headers.get("Content-Range", "").rpartition("/")[2]
            announced = "Content-Length" in response.headers
            expected = int(total) if total.isdigit() else 0 if announced else self.size
            if getattr(response, "length", 0) or at < expected:
                raise ConnectionError("the connection closed early")


class _Arriving(io.RawIOBase):
    """Reads a partial file, and extends it on reaching its end."""

    def __init__(self, download: Download) -> None:
        self._held = ExitStack()
        self._held.enter_context(download._locked())
        self._file = self._held.enter_context(download.partial.open("rb", buffering=0))
        self._more = self._held.enter_context(closing(download._grow()))

    def readinto(self, buffer: Any) -> int:
        while not (count := self._file.readinto(buffer)) and next(self._more, 0):
            pass
        return count

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._held.close()
        super().close()
