"""A page's headings, paragraphs, lists and tables, written so that each block can be read alone."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from factspan import dates
from factspan.data.rows import settled_date
from factspan.errors import FactspanError
from factspan.text import one_line

MAX_TEXT = 20_000_000
"""Bytes of Markdown, text or HTML, and characters in any document; a long novel has three million."""
MAX_BINARY = 200_000_000
"""Bytes of PDF or Word, most of which are pictures."""

_LABEL = 200
"""Characters of a heading, a lead-in or a column's header that are repeated with what they govern."""
_OPENING = 6
_FIGURE = re.compile(r"\W*(?!(?:19|20)\d\d$)\d")
"""A cell that is no header, though a year may be one."""
_CHANGED = "updated?|modified|revised|edited|reviewed|changed"
_DATELINE = re.compile(
    rf"(?:(?P<anywhere>(?:this \w+ was )?last (?:{_CHANGED}))|{_CHANGED}|published|issued"
    r"|revision date|(?P<vague>date))"
    rf"(?: on| at)?:? (?:\w+day,? )?(?P<date>{dates.NUMERIC}|\d{{4}}/\d\d/\d\d|{dates.IN_PROSE})"
    r"(?:,? (?:at )?\d\d?:\d\d.{0,12})?(?:,? by .{1,40})?\.?",
    re.I,
)


@dataclass(frozen=True)
class Page:
    title: str
    text: str
    """Blocks between empty lines; headings are marked as in Markdown."""
    date: dates.When | None = None
    """From its front matter or metadata."""
    touched: dates.When | None = None
    """A day on which it was changed, by its own text or its word processor; it may not be the last."""
    printed: datetime.date | None = None
    """The day on which the file was made from something older."""
    exported: datetime.date | None = None
    """The day of the wiki export that it is part of."""


class Outline:
    def __init__(self) -> None:
        self._blocks: list[tuple[int | None, str]] = []
        """Each with its level if it is a heading. A title's is 0."""
        self._datelines: list[re.Match[str]] = []
        self._size = 0

    def heading(self, level: int, text: str) -> None:
        text = one_line(text)
        if len(text) > _LABEL:
            self.paragraph(text)
        elif not self.dateline(text):
            self._add(text, level)

    def paragraph(self, text: str) -> None:
        text = one_line(text)
        if not self.dateline(text):
            # Without its full stop, "Owner: Ann Lee" would be taken for the heading of what follows.
            self._add(_closed(text) if ": " in text and not text.endswith(":") else text)

    def dateline(self, text: str, *, marginal: bool = False) -> bool:
        """Note a line such as "Last updated: 3 March 2021". Without "last" it must open the page."""
        match = _DATELINE.fullmatch(text)
        if not match or not (match["anywhere"] or (len(self._blocks) < _OPENING and not marginal)):
            return False
        self._datelines.append(match)
        return bool(match["anywhere"])

    def items(self, items: Sequence[str]) -> None:
        """A list. Short items stay together, as they answer "which"; others stand alone."""
        items = [text for text in map(one_line, items) if text and not self.dateline(text)]
        if all(len(item.split()) <= 4 and ": " not in item for item in items):
            items = ["; ".join(item.rstrip(";,.") for item in items)] if items else []
        self._led(items)

    def table(self, rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> None:
        """Each row with the headers of its cells. Without any, a row's first cell labels the others."""
        self._led(
            [line for row in rows if not self.dateline(line := table_row(list(map(one_line, row)), header))]
        )

    def unmarked_table(self, rows: Sequence[Sequence[str]]) -> None:
        """A table that does not say whether its first row is a header."""
        first, *others = rows
        if not others or first[0].rstrip().endswith(":") or any(map(_FIGURE.match, first[1:])):
            self.table(rows)
        elif len(first) > 2:
            self.table(others, first)
        else:  # "Grade | Days" or "Owner | Ann Lee": this wording is true of both
            self._led([table_row(first, ()), *(table_row(row, first) for row in others)])

    def _led(self, lines: Sequence[str]) -> None:
        """Lines that each repeat the sentence that introduces them."""
        lead = ""
        if any(lines) and self._blocks and self._blocks[-1][0] is None:
            *before, last = re.split(r"(?<=[.!?]) ", self._blocks[-1][1])
            if last[-1] not in ".!?" and len(last) <= (_LABEL if last[-1] == ":" else 60):
                lead = f"{last.removesuffix(':')}: "
                self._blocks.pop()
                self._add(" ".join(before))
        for line in filter(None, lines):
            self._add(_closed(lead + one_line(line)))

    def _add(self, text: str, level: int | None = None) -> None:
        if re.search(r"\w", text):
            self._blocks.append((level, re.sub("^(#+ )+", "", text)))
            self._size += len(text)
        if self._size > MAX_TEXT:
            raise FactspanError(f"it holds over {MAX_TEXT:,} characters; split it into several files.")

    def numeric_order(self) -> dates.Order | None:
        texts = [*(line[0] for line in self._datelines), *(text for _, text in self._blocks)]
        return dates.order_of(found for text in texts for found in re.findall(dates.NUMERIC, text))

    def page(
        self,
        order: dates.Order | None,
        title: str = "",
        stated: Iterable[dates.When | None] = (),
        *,
        fallback_title: str = "",
    ) -> Page:
        """The latest of the dates counts: the text may be as new as its last change."""
        blocks = self._blocks
        levels = [level for level, _ in blocks if level is not None]
        top, opening = blocks[0] if blocks else (None, "")
        if top is not None and (opening == title if title else all(level > top for level in levels[1:])):
            title = blocks.pop(0)[1] if len(blocks) > 1 else opening
        own, touched = max(filter(None, stated), default=None), []
        for line in self._datelines:
            try:
                if not (own and line["vague"]):  # it may be the date of a meeting to come
                    touched.append(settled_date(line["date"], order, self.numeric_order))
            except dates.Ambiguous:
                if not own:
                    raise
            except FactspanError:  # only like a date
                continue
        return Page(one_line(title or fallback_title)[:_LABEL], self.text, own, max(touched, default=None))

    @property
    def text(self) -> str:
        return "\n\n".join(
            text if level is None else f"{'#' * max(level, 1)} {text}" for level, text in self._blocks
        )


def _closed(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text.rstrip(';,:')}."


def table_row(cells: Sequence[str], header: Sequence[str]) -> str:
    if not any(header):
        label, *values = [cell for cell in cells if cell] or [""]
        return f"{label.rstrip(':')}: {'; '.join(values)}" if values else label
    pairs = dict.fromkeys(
        (one_line(name)[:_LABEL].rstrip(":"), cell)
        for name, cell in zip_longest(header, cells, fillvalue="")
        if cell
    )
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs)
