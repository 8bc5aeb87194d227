"""The public data sets: in a folder that the user names, or downloaded as they are needed."""

from __future__ import annotations

import csv
import gzip
import hashlib
import io
import json
import os
import urllib.request
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from factspan.errors import FactspanError
from factspan.progress import log

GITHUB = "https://raw.githubusercontent.com/"
_ATTEMPTS = 5


def cache_folder() -> Path:
    return Path(os.environ.get("FACTSPAN_CACHE") or Path.home() / ".cache" / "factspan")


def packaged_table(path: Path) -> list[list[str]]:
    """One of our own tab-separated tables, without its comments."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


def everyday_questions() -> list[list[str]]:
    """Our model-labelled questions: the days that an answer lasts, or "never", and the question."""
    return packaged_table(Path(__file__).with_name("everyday_questions.tsv"))


class DataPack:
    def __init__(self, folder: Path | None = None, *, host: str = GITHUB) -> None:
        self._given = folder
        self._host = host
        self.addresses = {
            name: (address, checksum)
            for name, address, checksum in packaged_table(Path(__file__).with_name("addresses.tsv"))
        }

    def has(self, name: str) -> bool:
        return (self._given / name).is_file() if self._given else name in self.addresses

    def path(self, name: str) -> Path:
        path = (self._given or cache_folder() / "data") / name
        if path.is_file():
            return path
        if self._given or name not in self.addresses:
            raise FactspanError(f"{path} is missing; give --data a folder that holds {name}.")
        address, checksum = self.addresses[name]
        download(self._host + address, path, None if checksum == "-" else checksum)
        return path

    def text(self, name: str) -> str:
        content = self.path(name).read_bytes()
        # TimePre has a few broken characters.
        return (gzip.decompress(content) if name.endswith(".gz") else content).decode(errors="replace")

    def lines(self, name: str) -> list[str]:
        return [line.rstrip("\r") for line in self.text(name).split("\n") if line.strip()]

    def json(self, name: str) -> Any:
        return json.loads(self.text(name))

    def json_lines(self, name: str) -> list[Any]:
        return [json.loads(line) for line in self.lines(name)]

    def csv(self, name: str) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.text(name), newline="")))

    def tsv(self, name: str) -> list[list[str]]:
        return [line.split("\t") for line in self.lines(name)]


def download(url: str, path: Path, sha256: str | None) -> None:
    """Resume, verify, then rename: a file under its final name is whole."""
    log.info("Downloading %s", url)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".part")
    partial.touch()
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            _append_rest(url, partial)
            break
        except (OSError, HTTPException) as error:
            if attempt == _ATTEMPTS or isinstance(error, HTTPError):
                raise FactspanError(
                    f"Cannot download {url} ({error}); check your connection, or give --data a folder."
                ) from None
    content = partial.read_bytes()
    if sha256 and hashlib.sha256(content).hexdigest() != sha256:
        partial.unlink()
        raise FactspanError(f"{url} does not match its checksum; try again, or give --data a folder.")
    if path.suffix == ".gz" and not url.endswith(".gz"):
        packed = path.with_name(path.name + ".packed")
        packed.write_bytes(gzip.compress(content))
        packed.replace(path)
        partial.unlink()
    else:
        partial.replace(path)


def _append_rest(url: str, partial: Path) -> None:
    # One byte is fetched again, so that the range is valid even when the file is already complete.
    start = max(partial.stat().st_size - 1, 0)
    request = urllib.request.Request(url, headers={"Range": f"bytes={start}-"})
    with urllib.request.urlopen(request, timeout=60) as response, partial.open("r+b") as file:
        file.seek(start if response.status == 206 else 0)
        file.truncate()
        while chunk := response.read1(1 << 20):
            file.write(chunk)
        if response.length:
            raise ConnectionError("the connection closed early")
