"""PDF, which has only words and their places: paragraphs, headings and tables are found from those."""

from __future__ import annotations

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import Any

import pdfplumber
from pdfminer.pdfdocument import PDFEncryptionError

from factspan.data.files import File
from factspan.data.pages.outline import MAX_BINARY, Outline, Page
from factspan.dates import Order
from factspan.errors import FactspanError

MAX_PAGES = 5000

_BULLET = re.compile(r"(?:[-*\u2013\u2022\u25aa\u25cf\u25e6\x7f\ue000-\uf8ff]|\(cid:\d+\)|\d\d?[.)]) ")
_FOLIO = re.compile(r"\bpage \d+(?: (?:of|/) \d+)?|^\W*\d+(?: ?(?:of|/) ?\d+)?\W*$", re.I)
_MARGIN = 0.09
"""The share of a page's height, at either end, in which a repeated line is a running header or footer."""
_LIBRARY_STAMP = date(2000, 1, 1)
"""What ReportLab writes in a reproducible file. TeX writes 1970."""

logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of every odd font and colour


@dataclass(frozen=True)
class _Line:
    """A line of text, or a row of a ruled table."""

    words: list[tuple[float, str]]
    """Each with its left edge."""
    starts: list[int]
    """The words that begin a cell."""
    page: int
    top: float = 0
    right: float = 0
    size: float = 0
    bold: bool = False
    marginal: bool = False
    ruled: bool = False

    @cached_property
    def cells(self) -> list[str]:
        spans = pairwise([*self.starts, len(self.words)])
        return [" ".join(word for _, word in self.words[start:end]) for start, end in spans]

    @property
    def text(self) -> str:
        return " ".join(self.cells)

    @property
    def ends_sentence(self) -> bool:
        return self.text.rstrip("\"')\u201d").endswith((".", "!", "?", ":"))


def read(file: File, order: Order | None) -> Page:
    content = io.BytesIO(file.content(MAX_BINARY))
    try:
        with pdfplumber.open(content) as pdf:
            if len(pdf.pages) > MAX_PAGES:
                raise FactspanError(f"it has over {MAX_PAGES:,} pages; split it into several files.")
            lines = [line for page in pdf.pages for line in _lines(page)]
            printed = max(_stamps(pdf.metadata), default=None)
    except FactspanError:
        raise
    except Exception as error:  # a damaged file can fail anywhere in the parser
        if any(isinstance(cause, PDFEncryptionError) for cause in error.args):
            raise FactspanError("it is encrypted; save a copy without a password.") from None
        raise FactspanError(f"it is not a sound PDF ({error}); export it again.") from None
    if not any(re.search(r"[^\W\d]", re.sub(r"\(cid:\d+\)", "", line.text)) for line in lines):
        raise FactspanError(
            "it has no text, as a scan has none; run OCR on it first, for example with ocrmypdf."
        )
    outline = Outline()
    _write(_body(lines, outline), outline)
    return replace(outline.page(order), printed=printed)


def _stamps(metadata: dict[str, Any]) -> Iterator[date]:
    for key in ("CreationDate", "ModDate"):
        with suppress(ValueError):
            if (day := date.fromisoformat(str(metadata.get(key)).removeprefix("D:")[:8])) > _LIBRARY_STAMP:
                yield day


def _lines(page: Any) -> Iterator[_Line]:
    """In the order in which they are drawn, which keeps columns apart."""
    tables = [t for t in page.find_tables() if len(t.rows) > 1 and len(t.columns) > 1]

    def table_of(word: dict[str, Any]) -> Any:
        x, y = (word["x0"] + word["x1"]) / 2, (word["top"] + word["bottom"]) / 2
        return next((t for t in tables if t.bbox[0] <= x <= t.bbox[2] and t.bbox[1] <= y <= t.bbox[3]), None)

    written = []
    words = page.extract_words(use_text_flow=True, return_chars=True, x_tolerance_ratio=0.15)
    for table, some in groupby((word for word in words if word["upright"]), table_of):
        if table is None:
            lines = accumulate((_line(row, page) for row in _rows(list(some))), _aligned)
            yield from reversed(list(accumulate(reversed(list(lines)), _aligned)))
        elif table not in written:
            written.append(table)
            above: list[str] = []
            for row in table.extract(x_tolerance_ratio=0.15):
                # None stands where a merged cell reaches down from the row above.
                above = [
                    above[i] if cell is None and above and not i else cell or "" for i, cell in enumerate(row)
                ]
                yield _Line(
                    [(0, cell) for cell in above], list(range(len(above))), page.page_number, ruled=True
                )
    page.close()


def _rows(words: Sequence[dict[str, Any]]) -> Iterator[Sequence[dict[str, Any]]]:
    breaks = [
        i for i, (a, b) in enumerate(pairwise(words), 1) if abs(a["bottom"] - b["bottom"]) > 0.6 * a["height"]
    ]
    return (words[start:end] for start, end in pairwise([0, *breaks, len(words)]))


def _line(words: Sequence[dict[str, Any]], page: Any) -> _Line:
    characters = [character for word in words for character in word["chars"]]
    [(size, _)] = Counter(round(character["size"] * 2) / 2 for character in characters).most_common(1)
    gaps = [i for i, (a, b) in enumerate(pairwise(words), 1) if b["x0"] - a["x1"] > size]
    starts = [0, *(i for i in gaps if i > 1 or not _BULLET.fullmatch(f"{words[0]['text']} "))]
    top = words[0]["top"]
    bold = all("bold" in str(character["fontname"]).lower() for character in characters)
    marginal = not _MARGIN < top / page.height < 1 - _MARGIN
    placed = [(word["x0"], word["text"]) for word in words]
    return _Line(placed, starts, page.page_number, top, words[-1]["x1"], size, bold, marginal)


def _aligned(neighbour: _Line, line: _Line) -> _Line:
    """A cell that fills its column leaves no gap, but the next one begins where it does in the next row."""
    edges = [neighbour.words[start][0] for start in neighbour.starts]
    starts = [i for i, (left, _) in enumerate(line.words) if any(abs(left - edge) < 0.5 for edge in edges)]
    fits = len(starts) == len(edges) > len(line.starts) and starts[0] == 0
    return replace(line, starts=starts) if fits else line


def _body(lines: Sequence[_Line], outline: Outline) -> list[_Line]:
    """Without page numbers, running headers and the table of contents."""

    def running(line: _Line) -> str:
        return re.sub(rf"\b{line.page}$|^{line.page}\b", "", _FOLIO.sub("", line.text)).strip()

    pages = Counter(text for text, _ in {(running(line), line.page) for line in lines if line.marginal})
    often = max(2, lines[-1].page / 3)
    body = []
    for line in lines:
        if line.marginal and (not running(line) or pages[running(line)] >= often):
            for cell in line.cells:
                outline.dateline(cell, marginal=True)
        elif not re.search(r"(?:\. ?){6}\d+$", line.text):
            body.append(line)
    return body


def _write(lines: Sequence[_Line], outline: Outline) -> None:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += 0 if line.ruled else len(line.text)
    usual = max(sizes, key=sizes.__getitem__, default=0)
    larger = sorted((size for size in sizes if size > 1.1 * usual), reverse=True)
    vocabulary = {word.lower() for line in lines for word in re.findall(r"\w+", line.text)}
    items: list[str] = []
    for block in _blocks(lines):
        first, text = block[0], _unwrapped(block, vocabulary)
        heading = (first.size in larger or (first.bold and len(text) <= 80)) and not text.endswith(".")
        table = first.ruled or _is_table(block)
        if (bullet := _BULLET.match(text)) and not (heading or table):
            items.append(text[bullet.end() :])
            continue
        outline.items(items)
        items.clear()
        if table:
            header, *rows = [line.cells for line in block]
            rows = [row for row in rows if row != header]  # as it is repeated on each page
            outline.table(rows, header) if first.bold else outline.unmarked_table([header, *rows])
        elif heading:
            outline.heading(min(larger.index(first.size) + 1, 5) if first.size in larger else 6, text)
        else:
            outline.paragraph(text)
    outline.items(items)


def _is_table(lines: Sequence[_Line]) -> bool:
    """Lines with the same number of wide gaps."""
    return len(lines) > 1 and len(lines[0].cells) > 1 and len({len(line.cells) for line in lines}) == 1


def _blocks(lines: Sequence[_Line]) -> Iterator[list[_Line]]:
    steps = Counter(
        round((b.top - a.top) / a.size, 1)
        for a, b in pairwise(lines)
        if a.size == b.size > 0 and not a.ends_sentence and b.top > a.top
    )
    leading = min(max(steps, key=steps.__getitem__, default=1.2), 2.4)
    edge = {page: max(line.right for line in some) for page, some in groupby(lines, lambda line: line.page)}
    block: list[_Line] = []
    for line in lines:
        if block and not _continues(block, line, leading, edge[block[-1].page]):
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _continues(block: Sequence[_Line], line: _Line, leading: float, edge: float) -> bool:
    last = block[-1]
    if last.ruled or line.ruled:
        return last.ruled == line.ruled and len(last.cells) == len(line.cells)
    if len(block[0].cells) == len(last.cells) == len(line.cells) > 1:
        return True
    if (last.size, last.bold) != (line.size, line.bold) or _BULLET.match(line.text) or _is_table(block[-2:]):
        return False
    if line.page != last.page or line.top < last.top:  # the next page or column
        return not (last.ends_sentence or last.bold)
    # A line that had room for the next one's first word was ended on purpose.
    room = edge - last.right > (len(line.text.split()[0]) + 2) * line.size * 0.6
    ended = last.ends_sentence or not line.text[0].islower()
    return line.top - last.top <= (leading + 0.25) * line.size and not (
        room and ended and _is_narrow(block, edge)
    )


def _is_narrow(block: Sequence[_Line], edge: float) -> bool:
    """Whether the last line is short for its column, whose width a block of several lines shows."""
    return len(block) == 1 or block[-1].right < block[-2].right - 3 * block[-1].size


def _unwrapped(lines: Sequence[_Line], vocabulary: set[str]) -> str:
    """A hyphen at a line's end goes if the document has the word without it."""

    def mended(match: re.Match[str]) -> str:
        whole = match[1] + match[2]
        return whole if whole.lower() in vocabulary else f"{match[1]}-{match[2]}"

    return re.sub(r"\b(\w+)[-\xad]\n(\w+)", mended, "\n".join(line.text for line in lines))
