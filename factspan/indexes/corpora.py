"""The formats in which Wikipedia comes: recognising them, and reading them in chunks."""

from __future__ import annotations

import csv
import hashlib
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from factspan.data.blocks import Block, line_blocks
from factspan.data.documents import Document
from factspan.data.files import File
from factspan.data.rows import Row
from factspan.errors import FactspanError
from factspan.indexes.sources import Chunked, document_of
from factspan.text import one_line

if TYPE_CHECKING:
    from factspan.indexes.files import Settings

Reader = Callable[[File, int], Iterator[Block]]

DPR_HEADER = "id\ttext\ttitle"
_HEAD = 1 << 14
_FILE_BITS = 44
"""A position is a file's number, and then this many bits for the place in it."""
_ONE_PASSAGE = 1200
"""Characters. A longer row is a whole document, and is cut like any other."""


@dataclass(frozen=True)
class Corpus:
    name: str
    fingerprint: str
    files: Sequence[File]
    read: Reader

    def chunks(self, start: int = 0) -> Iterator[Block]:
        first, at = divmod(start, 1 << _FILE_BITS)
        for number in range(first, len(self.files)):
            for block in self.read(self.files[number], at if number == first else 0):
                yield replace(block, end=(number << _FILE_BITS) + block.end)

    def documents(self) -> Iterator[Document]:
        return (document for chunk in self.chunks() for document in chunk.documents())


def corpus(
    source: str | Path, day: date | None = None, words: int = 0, settings: Settings | None = None
) -> Chunked | None:
    """The source that reads this file, folder or `hf:NAME`, if it is in one of these formats.

    `day` is the snapshot's, and `words` the length of the passages that a MediaWiki dump is cut into.
    """
    path = Path(source).expanduser()
    saved = (path / "dataset_dict.json").is_file() or (path / "dataset_info.json").is_file()
    if str(source).startswith("hf:") or (saved and any(path.rglob("*.arrow"))):
        from factspan.indexes.hub import HubDataset

        return HubDataset(str(source).removeprefix("hf:"), settings)
    paths, formats = [], set()
    for file in path.iterdir() if path.is_dir() else [path]:
        if file == path or not file.name.startswith("."):
            formats.add(_format(file))
            if None in formats or len(formats) > 1:
                return None
            paths.append(file)
    if not (kind := next(iter(formats), None)):
        return None
    paths.sort()
    state = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in paths]
    return of_format(kind, str(path.resolve()), list(map(File.at, paths)), state, day, words)


def of_format(
    kind: str, name: str, files: Sequence[File], state: object, day: date | None, words: int
) -> Corpus:
    """`state` differs whenever the files do."""
    read: Reader
    if kind == "mediawiki":
        from factspan.data.wiki import dumps

        if day is None:
            raise FactspanError(f"{name} is a MediaWiki dump; say with --date which day's revisions to take.")
        read = partial(dumps.blocks, day=day, words=words)
    else:
        read = partial(_lines, kind)
    return Corpus(name, hashlib.sha256(repr((state, day, words)).encode()).hexdigest(), files, read)


def _format(path: Path) -> str | None:
    """Judged narrowly, since a user's own rows may have the same keys."""
    head = ""
    if path.is_file():
        with suppress(FactspanError), File.at(path).binary() as stream:
            head = (stream.read(_HEAD) + stream.readline(_HEAD)).decode("utf-8-sig", errors="replace")
    if re.match(r"\s*(<\?xml[^>]*>\s*)?<mediawiki[\s>]", head):
        return "mediawiki"
    first, *rest = head.split("\n")
    if first.strip() == DPR_HEADER:
        rows = [line.split("\t") for line in rest if line.count("\t") == 2]
        cut = rows and all(number.isdigit() and _is_hundred_words(text) for number, text, _ in rows)
        return "dpr" if cut or path.name.startswith("psgs_w100") else None
    with suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(first), dict):
            if row.keys() == {"id", "contents"}:
                return "pyserini"
            named = re.search(r"text-list-100|infobox", path.name)
            numbered = str(row.get("id")).isdigit() and {"title", "text"} <= row.keys()
            if numbered and row.keys() <= {"id", "title", "section", "text"} and (named or "section" in row):
                return "atlas"
    return None


def _is_hundred_words(text: str) -> bool:
    """DPR counted words with a tokenizer, so there are only about a hundred between the spaces."""
    return 80 <= len(text.split()) <= 115


def _lines(kind: str, file: File, start: int) -> Iterator[Block]:
    for content, end in line_blocks(file, start):
        yield Block(end, partial(_documents, kind, file.name, content, end - len(content)))


def _documents(kind: str, name: str, content: bytes, start: int) -> Iterator[Document]:
    if kind == "dpr":
        yield from (document for _, document in dpr_rows(name, content, start))
        return
    convert = _atlas if kind == "atlas" else _pyserini
    with _decoded(name, content, start) as lines:
        documents = (convert(json.loads(line)) for line in lines if line.strip())
        yield from (document for document in documents if document.text)


def dpr_rows(name: str, content: bytes, start: int) -> Iterator[tuple[str, Document]]:
    """The id and the passage of each row in a block of DPR's file."""
    with _decoded(name, content, start) as lines:
        if not start:
            lines.readline()
        for number, text, title in filter(None, csv.reader(lines, delimiter="\t")):
            if text := one_line(text):
                yield number, Document(title := one_line(title), title, text, precut=True)


@contextmanager
def _decoded(name: str, content: bytes, start: int) -> Iterator[io.StringIO]:
    try:
        yield io.StringIO(content.decode("utf-8-sig"), newline="\n")
    except (ValueError, TypeError, AttributeError, csv.Error) as error:
        cause = str(getattr(error, "msg", error)).partition(";")[0]
        raise FactspanError(
            f"{PurePath(name).name} has a damaged row after byte {start:,} ({cause}); mend or fetch it again."
        ) from None


def _passage(fields: dict[str, Any], *, titled: bool) -> Document:
    document = document_of(Row(fields))
    key = document.title if titled and document.title else document.key
    if len(document.text) > _ONE_PASSAGE:
        return replace(document, key=key)
    return replace(document, key=key, text=" ".join(document.text.split()), precut=True)


def _atlas(fields: dict[str, Any]) -> Document:
    if (section := fields.get("section")) and fields.get("text"):
        fields["text"] = f"{section}: {fields['text']}"
    return _passage(fields, titled=True)


def _pyserini(fields: dict[str, Any]) -> Document:
    """Its Wikipedia collections give the title as the first line, DPR's in quotation marks."""
    title, _, text = str(fields.get("contents") or "").partition("\n")
    if quoted := re.fullmatch(r'"(.+)"', title):
        title = quoted[1].replace('""', '"')
    if text and len(title) <= 255 and (quoted or not title.endswith((".", "?", "!", ",", ":"))):
        fields |= {"title": title, "contents": text}
    return _passage(fields, titled=str(fields.get("id")).isdigit())
