"""Plain text, in which empty lines part paragraphs and a heading may be underlined."""

import re

from factspan.data.files import File
from factspan.data.pages.markdown import described, front_matter
from factspan.data.pages.outline import MAX_TEXT, Outline, Page
from factspan.dates import Order

_RULE = re.compile(r"([-=~^*#+|])[-=~^*#+|: ]{2,}")
_BULLET = re.compile(r"^(?:[-*\u2022]|\d\d?[.)]) ", re.M)
_GUTTER = re.compile(r"(?<![.\s])(?: {2,}| ?\t+| \|)[ |]*")
_UNWRAPPED = 120
"""A longer line that ends a sentence is a paragraph."""


def read(file: File, order: Order | None) -> Page:
    fields, body = front_matter(file.string(MAX_TEXT))
    outline = Outline()
    levels: dict[str, int] = {}
    lines: list[str] = []
    for line in map(str.strip, [*body.splitlines(), ""]):
        if rule := _RULE.fullmatch(line):
            if len(lines) == 1 and not _GUTTER.search(lines[0]):
                outline.heading(levels.setdefault(rule[1], len(levels) + 1), lines.pop())
        elif line and not outline.dateline(line):
            lines.append(line)
        if lines and (not line or (len(line) > _UNWRAPPED and line[-1] in ".!?")):
            _write(lines, outline)
            lines = []
    return described(outline, fields, order)


def _write(lines: list[str], outline: Outline) -> None:
    rows = [_GUTTER.split(line.strip("| ")) for line in lines]
    if len(rows) > 1 and all(len(row) == len(rows[0]) > 1 for row in rows) and not _BULLET.match(lines[0]):
        outline.unmarked_table(rows)
    elif all(": " in line[:40] for line in lines):
        outline.items(lines)
    else:
        lead, *items = _BULLET.split("\n".join(lines))
        outline.paragraph(lead)
        outline.items(items)
