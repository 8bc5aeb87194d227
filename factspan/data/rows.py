"""JSON lines and CSV as people save them."""

from __future__ import annotations

import ast
import csv
import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO, Any, TypeVar

from factspan import dates
from factspan.errors import FactspanError
from factspan.text import clean

MAX_LINE = 20_000_000
"""Characters; a long novel has three million."""

_TITLE_LINES = 50

T = TypeVar("T")


class Row:
    """An object whose keys are found whatever their case, spaces, hyphens or underscores."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._keys = [_folded(str(key)) for key in fields]
        self._fields = {k: v for k, v in zip(self._keys, fields.values(), strict=True) if not _blank(v)}

    def __bool__(self) -> bool:
        return bool(self._fields)

    def has(self, name: str) -> bool:
        """Whether the key is there, even if it is empty."""
        return _folded(name) in self._keys

    def get(self, *names: str) -> Any:
        """The value of the first of these keys that has one."""
        return next((self._fields[key] for key in map(_folded, names) if key in self._fields), None)

    def text(self, *names: str) -> str:
        return _text(self.get(*names), names[0])

    def texts(self, *names: str) -> tuple[str, ...]:
        """A list, also as a table's cell holds one: `["a", "b"]` or `a | b`."""
        value = self.get(*names)
        if isinstance(value, str):
            value = _listed(value)
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(text for item in items if (text := _text(item, names[0])))

    def latest_date(self, *names: str) -> dates.When | None:
        values = (self._fields[key] for key in map(_folded, names) if key in self._fields)
        return max(map(dates.parse, values), default=None)


def _listed(cell: str) -> object:
    if cell.lstrip().startswith("["):
        with suppress(ValueError, SyntaxError, MemoryError, RecursionError):
            return ast.literal_eval(cell.strip())
    return cell.split("|")


@lru_cache(maxsize=1024)
def _folded(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).lower()


def _blank(value: object) -> bool:
    missing = isinstance(value, float | date) and value != value  # a data frame's NaN and NaT
    return missing or value is None or (isinstance(value, str) and not value.strip())


def _text(value: object, name: str) -> str:
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():  # spreadsheets and data frames write 7 as 7.0
        value = int(value)
    if not isinstance(value, str | int | float):
        raise FactspanError(f'"{name}" holds a {type(value).__name__}; give it as a string.')
    return clean(str(value).replace("\r\n", "\n").replace("\r", "\n")).strip()


def read_rows(path: Path, convert: Callable[[Row], T], column: str) -> Iterator[T]:
    """Stream a file, gzipped or not, passing over empty rows. An error names its line.

    A .csv or .tsv file's header is the first row that names `column`.
    """
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    tabular = path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            lines = _Lines(file)
            try:
                for row in _table_rows(lines, column) if tabular else map(_json_row, lines):
                    if row:
                        yield convert(row)
            except FactspanError as error:
                raise FactspanError(f"{path}, line {max(lines.number, 1)}: {error}") from None
    except UnicodeDecodeError:
        raise FactspanError(f"{path} is not UTF-8 text; save it again in UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FactspanError(
            f"Cannot read {path} ({cause}); give the path of a JSON lines or CSV file."
        ) from None


class _Lines:
    """Counts the lines, and refuses an endless one before it is read."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self.number = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._file.readline(MAX_LINE + 1):
            self.number += 1
            if len(line) > MAX_LINE:
                raise FactspanError(f"the line is over {MAX_LINE:,} characters; split it into several rows.")
            yield line


def _table_rows(lines: _Lines, column: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    try:
        header, delimiter = _header(lines, column)
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            if any(cell.strip() for cell in cells[len(header) :]):
                raise FactspanError(
                    f"the row has more cells than the header; quote those that hold {delimiter!r}."
                )
            if cells != header:
                yield Row(dict(zip_longest(header, cells[: len(header)])))
    except csv.Error as error:
        raise FactspanError(f"this is not CSV ({error}); check its quotation marks.") from None


def _header(lines: _Lines, column: str) -> tuple[list[str], str]:
    for line in islice(lines, _TITLE_LINES):
        splits = {d: next(csv.reader([line], delimiter=d, skipinitialspace=True), []) for d in ",;\t|"}
        for delimiter, header in sorted(splits.items(), key=lambda split: -len(split[1])):
            if column in map(_folded, header):
                names = [_folded(name) for name in header if name.strip()]
                if len(set(names)) < len(names):
                    raise FactspanError("two columns have the same name; rename one.")
                return header, delimiter if len(header) > 1 else "\0"  # one column needs no separator
    raise FactspanError(f'no header so far has a "{column}" column; add one.')


def _json_row(line: str) -> Row:
    try:
        fields = json.loads(
            line.lstrip("\ufeff").strip() or "{}", parse_constant=lambda _: None, strict=False
        )
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too deep or too long")
        raise FactspanError(f"this is not JSON ({cause}); put one whole object on each line.") from None
    if not isinstance(fields, dict):
        raise FactspanError("this is not a JSON object; put one object, in braces, on each line.")
    return Row(fields)
