"""The records of CSV, TSV, JSON, JSON lines and Parquet files, as people save them."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice, zip_longest
from typing import IO, Any

from factspan.data.files import File
from factspan.errors import FactspanError

MAX_LINE = 20_000_000
"""Characters; a long novel has three million."""
MAX_WHOLE = 500_000_000
"""The size of a file that cannot be streamed: one JSON value, or compressed Parquet."""
TABLES = (".csv", ".tsv", ".tab", ".txt")
SUFFIXES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".jsonlines", ".parquet")

_TITLE_LINES = 50
_JSON = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
_GAP = re.compile(r"(?:[\s,\ufeff]++|(?:#|//|```).*+)*+")
"""What may stand between JSON values: comments, and the fence around a pasted block."""

Record = tuple[str, Mapping[str, Any]]
"""Its place in the file, and its fields."""


class NoColumn(FactspanError):
    """The file may be sound, but it is about something else."""


@lru_cache(maxsize=1024)
def folded(key: str) -> str:
    return re.sub(r"[\s_()\ufeff-]", "", key).lower()


def records(file: File, columns: Sequence[str]) -> Iterator[Record]:
    """Stream a file. A table's header, or the objects inside a JSON wrapper, have one of `columns`."""
    if file.suffix == ".parquet":
        return _parquet(file)
    if file.suffix in (".xlsx", ".xls", ".ods"):
        raise FactspanError(f"{file.name} is a spreadsheet; save it as CSV in UTF-8.")
    return (_table if file.suffix in TABLES else _json)(file, columns)


def _has(names: Any, columns: Sequence[str]) -> bool:
    return not set(map(folded, columns)).isdisjoint(map(folded, names))


class _Lines:
    """Counts the lines, and refuses an endless one before it is read."""

    def __init__(self, name: str, stream: IO[str], limit: int) -> None:
        self._name = name
        self._stream = stream
        self._limit = limit
        self.number = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._stream.readline(self._limit + 1):
            self.number += 1
            if len(line) > self._limit:
                raise self.error(f"the line is over {self._limit:,} characters; split it into several rows.")
            yield line

    @property
    def place(self) -> str:
        return f"line {max(self.number, 1)}"

    def error(self, message: str) -> FactspanError:
        return FactspanError(f"{self._name}, {self.place}: {message}")


def _table(file: File, columns: Sequence[str]) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    with file.text() as stream:
        lines = _Lines(file.name, stream, MAX_LINE)
        try:
            header, delimiter = _header(file, lines, columns)
            if delimiter in "\t\0" and _is_raw(file, lines.number, delimiter, len(header)):
                rows: Any = csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)
            else:
                rows = _quoted(lines, delimiter)
            for cells in rows:
                if any(cell.strip() for cell in cells[len(header) :]):
                    raise lines.error(
                        f"the row has more cells than the header; quote those that hold {delimiter!r}."
                    )
                if cells and cells not in (header, ["```"]):
                    yield lines.place, dict(zip_longest(header, cells[: len(header)]))
        except csv.Error as error:
            raise lines.error(f"this is not CSV ({error}); check its quotation marks.") from None


def _quoted(lines: Any, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _header(file: File, lines: _Lines, columns: Sequence[str]) -> tuple[list[str], str]:
    above: dict[str, list[str]] = {}
    for line in islice(lines, _TITLE_LINES):
        splits = {d: next(csv.reader([line], delimiter=d, skipinitialspace=True), []) for d in ",;\t|"}
        for delimiter, header in sorted(splits.items(), key=lambda split: -len(split[1])):
            # Under a line that is just as full, "article" is a value and not a column's name.
            if _has(header, columns) and not 2 < _filled(header) <= _filled(above.get(delimiter, [])):
                names = [folded(name) for name in header if name.strip()]
                if len(set(names)) < len(names):
                    raise lines.error("two columns have the same name; rename one.")
                return header, delimiter if len(header) > 1 else "\0"  # one column needs no separator
        above = splits
    raise NoColumn(f'{file.name} has no header with a "{columns[0]}" column; add one.')


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_raw(file: File, header_line: int, delimiter: str, width: int) -> bool:
    """Whether a TSV's quotation marks are just text: as CSV it would fail, or one cell would swallow rows."""
    with file.text() as stream:
        try:
            for cells in _quoted(islice(_Lines(file.name, stream, MAX_LINE), header_line, None), delimiter):
                record = "\t".join(cells)
                if "\n" in record and 0 < record.count("\t") == (record.count("\n") + 1) * (width - 1):
                    return True
        except csv.Error:
            return True
    return False


def _json(file: File, columns: Sequence[str]) -> Iterator[Record]:
    with file.text() as stream:
        lines = _Lines(file.name, stream, MAX_WHOLE if file.suffix == ".json" else MAX_LINE)
        filled = (line for line in lines if not (line.isspace() or _GAP.fullmatch(line)))
        first = next(filled, "").lstrip("\ufeff")
        opening = first.strip()
        if (
            opening == "{"
            or opening.startswith("[")
            or (file.suffix == ".json" and not opening.endswith("}"))
        ):
            values = _values(file, first + stream.read(MAX_WHOLE), lines.number)
        else:
            values = (v for line in chain([first], filled) for v in _values(file, line, lines.number))
        for line, value in values:
            items = _unwrapped(value, columns)
            for number, item in enumerate(items, 1):
                place = f"line {line}" if item is value else f"item {number} from line {line}"
                if not isinstance(item, dict | None):
                    error = NoColumn if file.suffix == ".json" and number == 1 else FactspanError
                    raise error(f"{file.name}, {place}: this is not a JSON object; put each row in braces.")
                yield place, item or {}


def _values(file: File, text: str, line: int) -> Iterator[tuple[int, Any]]:
    """The JSON values that follow one another in a text, each with its line."""
    if len(text) > MAX_WHOLE:
        raise FactspanError(f"{file.name} is over {MAX_WHOLE:,} characters; save it as JSON lines.")
    counted = end = 0
    while (start := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, end = _JSON.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line += text.count("\n", start, min(getattr(error, "pos", start), len(text.rstrip())))
            cause = getattr(error, "msg", "too deep or too long")
            raise FactspanError(
                f"{file.name}, line {line}: this is not JSON ({cause}); correct it."
            ) from None
        yield line, value


def _unwrapped(value: Any, columns: Sequence[str]) -> list[Any]:
    """The rows of an array, of an object that wraps arrays, or of one that maps ids to rows."""
    return value if isinstance(value, list) else _rows_in(value, columns, 3) or [value]


def _rows_in(value: Any, columns: Sequence[str], depth: int) -> list[Any]:
    def is_row(item: Any) -> bool:
        return isinstance(item, dict) and _has(
            (k for k in item if not isinstance(item[k], dict | list)), columns
        )

    if isinstance(value, list):
        return value if any(map(is_row, value)) else []
    if not isinstance(value, dict) or is_row(value) or not depth:
        return []
    if all(map(is_row, value.values())):
        return [row if _has(row, ["id"]) else {"id": key, **row} for key, row in value.items()]
    return [row for inner in value.values() for row in _rows_in(inner, columns, depth - 1)]


def _parquet(file: File) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with file.binary() as stream:
        try:
            table = pq.ParquetFile(stream if stream.seekable() else io.BytesIO(file.content(MAX_WHOLE)))
            rows = (row for batch in table.iter_batches(256) for row in batch.to_pylist())
            yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
        except (pa.ArrowException, OverflowError) as error:
            raise FactspanError(f"{file.name} is not sound Parquet ({error}); export it again.") from None
