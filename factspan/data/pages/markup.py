"""From HTML elements to an outline. Markdown and Word come this way too."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString

from factspan.data.pages.outline import MAX_TEXT, Outline
from factspan.errors import FactspanError
from factspan.text import clean

_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
_BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details div dt fieldset figcaption figure form
    header hr li main p pre section summary td th tr""".split()  # noqa: SIM905
) | {*_HEADINGS, "ul", "ol", "dl", "table"}
_UNREAD = frozenset("button del head iframe noscript s script select strike style svg template".split())  # noqa: SIM905
"""Struck-out text is among them: it is what a page used to say."""
_PAGE_LINK = re.compile(r"#.*|(?!\w+:)[^?#]*\.(?:html?|md)(?:#.*)?", re.I)
_MAX_COLUMNS = 1000
_RAISED = str.maketrans("0123456789-\u2212", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")


def parsed(markup: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore"):  # about markup that looks like XML or a file's name
        return BeautifulSoup(clean(markup), "lxml")


def outlined(root: Tag) -> Outline:
    outline = Outline()
    try:
        _write(root, outline)
    except RecursionError:
        raise FactspanError("its elements are nested too deeply; close its tags.") from None
    return outline


def _is_unread(tag: Tag) -> bool:
    return tag.name in _UNREAD or tag.has_attr("hidden") or "line-through" in str(tag.get("style"))


def _pieces(parent: Tag) -> Iterator[str | Tag]:
    """The text and the blocks directly inside an element, seen through inline elements."""
    for child in parent.children:
        if type(child) is NavigableString:
            yield re.sub(r"\s+", " ", child)
        elif not isinstance(child, Tag) or _is_unread(child):
            continue
        elif child.name == "br":
            yield "\n"
        elif child.name == "sup" and re.fullmatch(r"[-\u2212]?\d+", child.get_text()):
            yield child.get_text().translate(_RAISED)  # or 10 to the 6th would read as 106
        elif child.name in _BLOCKS:
            yield child
        else:
            yield from _pieces(child)


def _joined(text: str) -> str:
    """Lines as one, with a semicolon where a line ends without a mark."""
    lines = filter(None, map(str.strip, text.split("\n")))
    return " ".join(line if line[-1] in ".!?:;," else f"{line};" for line in lines).removesuffix(";")


def _flat(element: Tag, without: tuple[str, ...] = ()) -> str:
    pieces = (p for p in _pieces(element) if isinstance(p, str) or p.name not in without)
    return _joined("".join(p if isinstance(p, str) else f"\n{_flat(p)}\n" for p in pieces))


def _write(parent: Tag, outline: Outline) -> None:
    run: list[str] = []
    for piece in [*_pieces(parent), None]:
        if isinstance(piece, str):
            run.append(piece)
            continue
        for paragraph in re.split(r"\n ?\n", "".join(run)):
            lines = [line for line in paragraph.split("\n") if not outline.dateline(line.strip())]
            outline.paragraph(_joined("\n".join(lines)))
        run.clear()
        if piece is not None:
            _write_block(piece, outline)


def _write_block(block: Tag, outline: Outline) -> None:
    if block.name in _HEADINGS:
        outline.heading(0 if block.has_attr("data-title") else int(block.name[1]), _flat(block))
    elif block.name in ("ul", "ol"):
        if not _is_menu(block):
            outline.items(list(_items(block)))
    elif block.name == "table":
        _write_table(block, outline)
    elif block.name in ("dt", "summary") or (block.name == "p" and _is_bold_line(block)):
        outline.heading(6, _flat(block))
    else:
        _write(block, outline)


def _is_bold(element: Tag) -> bool:
    texts = [text for text in element.find_all(string=True) if text.strip(" :\n\xa0")]
    return bool(texts) and all(text.find_parent(["b", "strong"]) for text in texts)


def _is_bold_line(paragraph: Tag) -> bool:
    """A heading made with the bold button."""
    text = paragraph.get_text().strip()
    return len(text) <= 80 and not re.search(r"[.!]$|: ", text) and _is_bold(paragraph)


def _is_menu(listing: Tag) -> bool:
    """Nothing but links to other pages, as a table of contents is, and no sentence to introduce them."""
    lead = listing.find_previous_sibling()
    if lead and lead.get_text().rstrip().endswith(":"):
        return False
    links = (text.find_parent("a") for text in listing.find_all(string=True) if text.strip())
    return all(link and _PAGE_LINK.fullmatch(str(link.get("href"))) for link in links)


def _items(listing: Tag) -> Iterator[str]:
    """Each item; one of an inner list comes after its outer item's text."""
    for item in _pieces(listing):
        if isinstance(item, str):
            yield item
        elif item.name in ("ul", "ol"):
            yield from _items(item)
        else:
            own = _flat(item, without=("ul", "ol"))
            lists = [p for p in _pieces(item) if isinstance(p, Tag) and p.name in ("ul", "ol")]
            inner = [text for nested in lists for text in _items(nested) if text.strip()]
            if inner and 0 < len(own) <= 200 and own[-1] not in ".!?":
                yield from (f"{own.rstrip(':')}: {text}" for text in inner)
            else:
                yield from [own, *inner]


def _write_table(table: Tag, outline: Outline) -> None:
    groups = [table, *table.find_all(["thead", "tbody", "tfoot"], recursive=False)]
    rows = [row for group in groups for row in group.find_all("tr", recursive=False)]
    cells = [found for row in rows if (found := row.find_all(["th", "td"], recursive=False))]
    headings = any(cell.name == "td" and cell.find(_HEADINGS[:3]) for row in cells[1:] for cell in row)
    if len(cells) < 2 or headings or table.find("table") or _is_box(cells):
        _write(table, outline)  # it only lays the page out
        return
    if table.caption:
        outline.paragraph(_flat(table.caption).rstrip("."))
    grid = _grid(cells)
    marked = [
        [cell.name == "th" or _is_bold(cell) or not cell.get_text(strip=True) for cell in row]
        for row in cells
    ]
    depth = next((number for number, row in enumerate(marked) if not all(row)), 1)
    if depth and len(cells[0]) == 1 < len(grid[0]):  # a title across the table
        outline.paragraph(grid.pop(0)[0])
        depth -= 1
    if depth:
        outline.table(
            grid[depth:], [" ".join(dict.fromkeys(names)) for names in zip(*grid[:depth], strict=False)]
        )
    elif len(grid[0]) == 2 and all(row[0] for row in marked):
        outline.table(grid)
    else:
        outline.unmarked_table(grid)


def _is_box(rows: Sequence[Sequence[Tag]]) -> bool:
    """One column without a header."""
    return all(len(row) == 1 for row in rows) and rows[0][0].name == "td"


def _grid(rows: Sequence[Sequence[Tag]]) -> list[list[str]]:
    """The texts, with a merged cell's in every place that it covers."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    size = 0
    for number, cells in enumerate(rows):
        column = 0
        for cell in cells:
            while column in grid[number]:
                column += 1
            down, across = (_span(cell, name) for name in ("rowspan", "colspan"))
            text = _flat(cell)
            size += min(down, len(rows) - number) * across * (len(text) + 1)
            if size > MAX_TEXT or column + across > _MAX_COLUMNS:
                raise FactspanError("a table has too many cells; save it as CSV.")
            covered = dict.fromkeys(range(column, column + across), text)
            for row in grid[number : number + down]:
                row |= covered
    return [[row.get(column, "") for column in range(max(row) + 1)] for row in grid]


def _span(cell: Tag, name: str) -> int:
    found = re.fullmatch(r"[1-9]\d?\d?", str(cell.get(name)).strip())
    return int(found[0]) if found else 1
