"""Tables, as a sentence for each row in which every cell follows its header.

They are read by line after the templates, as MediaWiki does, since templates often open them or fill cells.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from factspan.data.wiki.plain import BREAK, plain, sentence

_MAX_COLUMNS = 100
_MAX_REPEATED = 200
"""Characters of a header or a spanning cell that later rows repeat."""
_MAX_HEADERS = 3
_SPAN = re.compile(r"(row|col)span\s*=\W{0,3}(\d{1,4})", re.IGNORECASE)
_ATTRIBUTES = re.compile(
    r"""(?:\s*+(?:(?:row|col)span|style|class|v?align|bgcolor|width|scope|data-sort-value)\s*=\s*"""
    r"""(?:"[^"]*+"|[^\s"]*+))++""",
    re.IGNORECASE,
)


@dataclass
class _Cell:
    header: bool
    lines: list[str]
    rows: int = 1
    columns: int = 1
    text: str = ""


@dataclass
class Table:
    caption: str = ""
    _rows: list[list[_Cell]] = field(default_factory=lambda: [[]])

    def read(self, line: str) -> None:
        row = self._rows[-1]
        if line.startswith("|+"):
            self.caption = plain(line[2:].rpartition("|")[2])[:_MAX_REPEATED]
        elif line.startswith("|-"):
            self._rows.append([])
        elif line.startswith(("|", "!")):
            header = line[0] == "!"
            cells = (line[1:].replace("!!", "||") if header else line[1:]).split("||")
            row.extend(_cell(cell, header) for cell in cells)
        elif row:
            row[-1].lines.append(line.lstrip("*#:;").strip("="))

    def sentences(self) -> Iterator[str]:
        headers: dict[int, list[str]] = {}
        group = ""
        after_body = False
        for row in self._grid():
            texts = list({id(cell): cell.text for cell in row.values() if cell.text}.values())
            if not texts:
                continue
            if len(texts) == 1 and len(row) > 1 and len({id(cell) for cell in row.values()}) == 1:
                # One cell across the table names the rows below it, or is a note.
                if row[min(row)].header:
                    group = texts[0][:_MAX_REPEATED]
                else:
                    yield sentence(texts[0])
            elif all(cell.header or not cell.text for cell in row.values()) and not (
                after_body and re.search(r"(?i)^total|\d,\d{3}|^\d{1,3}$", "\n".join(texts), re.MULTILINE)
            ):
                if after_body:
                    headers, after_body = {}, False
                for column, cell in row.items():
                    above = headers.setdefault(column, [])
                    if cell.text and (text := cell.text[:_MAX_REPEATED]) not in above:
                        above[:] = [*above[1 - _MAX_HEADERS :], text]
            elif len(texts) > 1 or all(cell.rows <= 1 for cell in row.values()):  # or the next row repeats it
                after_body = True
                yield sentence((f"{group}: " if group else "") + _told(row, headers))

    def _grid(self) -> Iterator[dict[int, _Cell]]:
        """Each row's cells by column, with those that span from above or from the left."""
        hanging: dict[int, _Cell] = {}
        for cells in filter(None, self._rows):
            row, column = dict(hanging), 0
            for cell in cells:
                text = BREAK.join(cell.lines)
                cell.text = plain(text.replace(BREAK, " ") if cell.header else text)
                while column in row:
                    column += 1
                width = max(min(cell.columns, _MAX_COLUMNS - column), 1)
                row.update(dict.fromkeys(range(column, column + width), cell))
            yield dict(sorted(row.items()))
            for cell in {id(cell): cell for cell in row.values()}.values():
                cell.rows -= 1
                cell.text = cell.text[:_MAX_REPEATED]
            hanging = {at: cell for at, cell in row.items() if cell.rows > 0 and at < _MAX_COLUMNS}


def _cell(source: str, header: bool) -> _Cell:
    attributes, bar, text = source.partition("|")
    if not bar:  # a template such as {{yes}} supplies the bar itself
        found = _ATTRIBUTES.match(source)
        attributes, text = (found[0], source[found.end() :]) if found else ("", source)
    elif found := _ATTRIBUTES.match(text):
        text = text[found.end() :]
    spans = {kind.lower(): int(count) for kind, count in _SPAN.findall(attributes)}
    return _Cell(header, [text], spans.get("row", 1), spans.get("col", 1))


def _told(row: dict[int, _Cell], headers: dict[int, list[str]]) -> str:
    parts: list[str] = []
    previous = None
    label = ""
    for column, cell in row.items():
        if cell is not previous and any(map(str.isalnum, cell.text)):
            above = " ".join(headers.get(column, ())).replace("#", "No.") or label
            label = cell.text if cell.header and not above else ""
            if not label:
                parts.append(f"{above.rstrip(':')}: {cell.text}" if above else cell.text)
        previous = cell
    return ", ".join(parts) or label
