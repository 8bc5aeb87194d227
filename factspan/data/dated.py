"""What a generator reads: rows of `source`, `target` and `date`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from factspan.data.rows import Row, read_rows
from factspan.dates import When, as_order
from factspan.errors import FactspanError


@dataclass(frozen=True)
class Dated:
    source: str
    date: When
    target: str = ""


def read_dated(
    path: Path, *, targets: bool, date: When | None = None, date_order: str | None = None
) -> list[Dated]:
    """`date` is for the rows that have none of their own."""

    def convert(row: Row) -> Dated:
        source, target, when = row.text("source"), row.text("target"), row.latest_date("date") or date
        if not source or (targets and not target):
            raise FactspanError(f'the row has no "{"target" if source else "source"}"; add one.')
        if not when:
            raise FactspanError('the row has no "date"; add one, such as 2021-02-20.')
        return Dated(source, when, target)

    if not (rows := list(read_rows(path, convert, ["source"], as_order(date_order)))):
        raise FactspanError(f"{path} has no rows; give a file of source, target and date.")
    return rows
