"""JSON lines as people save them."""

from __future__ import annotations

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from factspan import dates
from factspan.errors import FactspanError, located
from factspan.text import clean

MAX_LINE = 20_000_000
"""Characters; a long novel has three million."""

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
        value = self.get(*names)
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(text for item in items if (text := _text(item, names[0])))

    def date(self, *names: str) -> dates.When | None:
        value = self.get(*names)
        return None if value is None else dates.parse(value)


def _folded(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).lower()


def _blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _text(value: object, name: str) -> str:
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():  # spreadsheets and data frames write 7 as 7.0
        value = int(value)
    if not isinstance(value, str | int | float):
        raise FactspanError(f'"{name}" holds a {type(value).__name__}; give it as a string.')
    return clean(str(value).replace("\r\n", "\n").replace("\r", "\n")).strip()


def read_rows(path: Path, convert: Callable[[Row], T]) -> Iterator[T]:
    """Stream a file, gzipped or not, passing over empty rows. An error names its line."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), start=1):
                with located(f"{path}, line {number}"):
                    if row := _row(line):
                        yield convert(row)
    except UnicodeDecodeError:
        raise FactspanError(f"{path} is not UTF-8 text; save it as JSON lines in UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FactspanError(f"Cannot read {path} ({cause}); give the path of a JSON lines file.") from None


def _row(line: str) -> Row:
    if len(line) > MAX_LINE:
        raise FactspanError(f"the line is over {MAX_LINE:,} characters; split it into several rows.")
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
