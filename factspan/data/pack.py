"""The public data sets: in a folder that the user names, or downloaded as they are needed."""

from __future__ import annotations

import csv
import gzip
import io
import json
import os
from pathlib import Path
from typing import Any

from factspan.data.downloads import Download
from factspan.errors import FactspanError

GITHUB = "https://raw.githubusercontent.com/"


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
        zipped_here = name.endswith(".gz") and not address.endswith(".gz")
        arrived = Download(
            self._host + address,
            path.with_suffix("") if zipped_here else path,
            "" if checksum == "-" else f"sha256:{checksum}",
            otherwise="give --data a folder",
        ).whole()
        if zipped_here:
            packed = path.with_suffix(".packed")
            packed.write_bytes(gzip.compress(arrived.read_bytes()))
            packed.replace(path)
            arrived.unlink()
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
