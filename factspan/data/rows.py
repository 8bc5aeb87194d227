"""Rows of users' files, whatever their keys are spelled like."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from factspan import dates
from factspan.data.files import File
from factspan.data.records import NoColumn, folded, records
from factspan.errors import FactspanError
from factspan.text import clean

T = TypeVar("T")
OrderLookup = Callable[[], dates.Order | None]
ORDER_OPTION = "give --date-order dmy or --date-order mdy"

_EVENT = "modified|updated|edited|changed|revised|published|created|posted"
_NOUN = "modification|modify|mod|update|edit|change|revision|publication|publish|pub|creation|create|post"
_MOMENT = "(?:date|time|datetime|timestamp)"
_DATE_KEY = re.compile(
    rf"(?:date|datetime|timestamp|(?:date)?(?:last)?(?:{_EVENT})(?:at|on|{_MOMENT})?"
    rf"|(?:last)?(?:{_NOUN})(?:at|{_MOMENT})|(?:date|last)(?:of)?(?:{_NOUN}))(?:utc|gmt)?"
)
_NO_DATE = re.compile(
    r"true|false|yes|no|never|none|null|nan|nat|#?n/?a|unknown|tb[cd]|\\n|[-?01\u2013\u2014]"
    r"|(?:0000-00-00|0001-01-01|1601-01-01|1899-12-3[01]|1900-01-01|1970-01-01)(?:[T ].*)?",
    re.I,
)
"""Flags such as `published: true`, and what databases write for a missing date."""


class Row:
    """An object whose keys are found whatever their case, spaces, hyphens or underscores."""

    def __init__(
        self, fields: Mapping[str, Any], order: dates.Order | None = None, shown: OrderLookup | None = None
    ) -> None:
        """`shown` gives the order of the other dates in the row's file."""

        self._keys = {folded(str(key)) for key in fields}
        self._fields = {folded(str(key)): value for key, value in fields.items() if not _blank(value)}
        # LangChain, LlamaIndex and Haystack keep all but the text in a dictionary.
        if isinstance(nested := self.get("metadata", "meta"), Mapping):
            self._fields = {folded(str(k)): v for k, v in nested.items() if not _blank(v)} | self._fields
            self._keys.update(self._fields)
        self._order = order
        self._shown = shown

    def __bool__(self) -> bool:
        return bool(self._fields)

    def has(self, *names: str) -> bool:
        """Whether one of the keys is there, even if it is empty."""
        return not self._keys.isdisjoint(map(folded, names))

    def get(self, *names: str) -> Any:
        """The value of the first of these keys that has one."""
        return next((self._fields[key] for key in map(folded, names) if key in self._fields), None)

    def text(self, *names: str) -> str:
        return _text(self.get(*names), names[0])

    def texts(self, *names: str) -> tuple[str, ...]:
        """A list, also as a table's cell holds one: `["a", "b"]` or `a | b`."""
        value = self.get(*names)
        if isinstance(value, str):
            value = _listed(value)
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(text for item in items if (text := _text(item, names[0])))

    def date(self, value: object) -> dates.When:
        """Read one of the row's values as a date."""
        return settled_date(value, self._order, self._shown)

    def date_values(self, *names: str) -> list[Any]:
        """What these keys hold, or else every key that usually holds a document's date."""
        keys = [folded(name) for name in names] or filter(_is_date_key, self._fields)
        values = (self._fields[key] for key in keys if key in self._fields)
        return [v for v in values if isinstance(v, dict | list) or not _NO_DATE.fullmatch(str(v).strip())]

    def latest_date(self, *names: str) -> dates.When | None:
        """A text may be as new as its last change."""
        return max(map(self.date, self.date_values(*names)), default=None)


def settled_date(value: object, order: dates.Order | None, shown: OrderLookup | None) -> dates.When:
    """A date in the order given. Without one, the other dates in its file settle 03/04/2021."""
    try:
        return dates.parse(value, order)
    except dates.Ambiguous as error:
        if shown is None:
            raise
        if found := shown():
            return dates.parse(value, found)
        raise dates.Ambiguous(error.cause, ORDER_OPTION) from None


@lru_cache(maxsize=1024)
def _is_date_key(key: str) -> bool:
    return bool(_DATE_KEY.fullmatch(key))


def _listed(cell: str) -> object:
    if cell.lstrip().startswith("["):
        with suppress(ValueError, SyntaxError, MemoryError, RecursionError):
            return ast.literal_eval(cell.strip())
    return cell.split("|")


def _blank(value: object) -> bool:
    missing = isinstance(value, float | date) and value != value  # a data frame's NaN and NaT
    return missing or value is None or (isinstance(value, str) and not value.strip())


def _text(value: object, name: str) -> str:
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():  # spreadsheets and data frames write 7 as 7.0
        value = int(value)
    if isinstance(value, Mapping | list | tuple | bytes):
        raise FactspanError(f'"{name}" holds a {type(value).__name__}; give it as a string.')
    return clean(str(value).replace("\r\n", "\n").replace("\r", "\n")).strip()


def read_rows(
    path: Path | File,
    convert: Callable[[Row], T],
    columns: Sequence[str],
    date_order: dates.Order | None = None,
) -> Iterator[T]:
    """Stream a file whose rows have one of `columns`, passing over empty rows. An error names its line."""
    file = path if isinstance(path, File) else File.at(path)

    @cache
    def shown() -> dates.Order | None:
        rows = (Row(fields)._fields for _, fields in records(file, columns))
        return dates.order_of(value for row in rows for value in row.values())

    for place, fields in records(file, columns):
        if row := Row(fields, date_order, shown):
            try:
                converted = convert(row)
            except FactspanError as error:
                relevant = any(Row(other).has(*columns) for _, other in records(file, columns))
                kind = FactspanError if relevant else NoColumn
                raise kind(f"{file.name}, {place}: {error}") from None
            yield converted
