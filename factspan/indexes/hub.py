"""Hugging Face data sets, streamed from the hub or from a folder."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from factspan.data.blocks import Block
from factspan.data.documents import Document
from factspan.data.rows import Row
from factspan.errors import FactspanError, located
from factspan.indexes.files import Settings
from factspan.indexes.sources import Columns, document_of

_ROWS = 500
_ADDRESS = re.compile(r"((?:[A-Za-z]:[\\/])?[^:]*)(?::([^:]*))?(?::(.*))?", re.DOTALL)


class HubDataset:
    """`NAME[:CONFIGURATION[:SPLIT]]`. Positions count rows."""

    def __init__(self, address: str, settings: Settings | None = None) -> None:
        self._settings = settings or Settings(Columns(), None, False, (), False)
        [(self._path, self._configuration, self._split)] = _ADDRESS.findall(address)[:1]
        if self._path and (folder := Path(self._path).expanduser()).is_dir():
            self._path = str(folder.resolve())
        self.name = f"hf:{self._path}:{self._configuration}:{self._split}".rstrip(":")

    @property
    def fingerprint(self) -> str:
        return f"{self._opened[1]} {self._settings}"

    def chunks(self, start: int = 0) -> Iterator[Block]:
        with self._explained():
            for batch in self._opened[0].skip(start).with_format("arrow").iter(_ROWS):
                # facebook/wiki_dpr carries a vector in every row.
                rows = batch.select([name for name in batch.column_names if name != "embeddings"]).to_pylist()
                start += len(rows)
                yield Block(start, partial(_documents, self.name, rows, self._settings))

    def documents(self) -> Iterator[Document]:
        return (document for chunk in self.chunks() for document in chunk.documents())

    @cached_property
    def _opened(self) -> tuple[Any, str]:
        import datasets
        from datasets.fingerprint import Hasher

        datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # or reading a folder would call home
        folder = Path(self._path)
        with self._explained():
            if (folder / "state.json").is_file() or (folder / "dataset_dict.json").is_file():
                saved = datasets.load_from_disk(self._path)
                rows = self._chosen(saved) if isinstance(saved, dict) else saved
                return rows.to_iterable_dataset(), str(rows._fingerprint)
            builder = datasets.load_dataset_builder(self._path, self._configuration or None)
            # These know each file's commit on the hub, or its time on disk.
            return self._chosen(builder.as_streaming_dataset()), Hasher.hash(builder.config.data_files)

    def _chosen(self, splits: dict[str, Any]) -> Any:
        name = self._split or (next(iter(splits)) if len(splits) == 1 else "train")
        if name not in splits:
            raise FactspanError(
                f"{self.name} has the splits {', '.join(splits)}; name one, as hf:NAME:CONFIGURATION:SPLIT."
            )
        return splits[name]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FactspanError:
            raise
        except Exception as error:  # the library passes on those of every format and file system
            cause = " ".join(str(error).split())[:300]
            raise FactspanError(
                f"Cannot read {self.name} ({cause}); give hf:NAME[:CONFIGURATION[:SPLIT]] or hf:FOLDER."
            ) from None


def _documents(name: str, rows: list[dict[str, Any]], settings: Settings) -> Iterator[Document]:
    precut = "wiki_dpr" in name
    for fields in rows:
        with located(name):
            document = document_of(Row(fields, settings.date_order), settings.columns)
        if document.title and (precut or "wikipedia" in f"{name} {fields.get('url')}".lower()):
            document = replace(document, key=document.title, precut=precut)
        if document.text:
            yield replace(document, date=None) if settings.ignore_dates else document
