"""Plain text, in which empty lines part paragraphs and a heading may be underlined."""

import re

from factspan.data.files import File
from factspan.data.pages.markdown import described, front_matter
from factspan.data.pages.outline import MAX_TEXT, Outline, Page
from factspan.dates import Order

_RULE = re.compile(r"([-=~^*#])\1{2,}")
_BULLET = re.compile(r"^(?:[-*\u2022]|\d\d?[.)]) ", re.M)


def read(file: File, order: Order | None) -> Page:
    fields, body = front_matter(file.string(MAX_TEXT))
    outline = Outline()
    rules: dict[str, int] = {}
    lines: list[str] = []
    for line in map(str.strip, [*body.splitlines(), ""]):
        rule = _RULE.fullmatch(line)
        if rule and len(lines) == 1:
            outline.heading(rules.setdefault(rule[1], len(rules) + 1), lines.pop())
        elif lines and (rule or not line):
            lead, *items = _BULLET.split("\n".join(lines))
            outline.paragraph(lead)
            outline.items(items)
            lines.clear()
        elif line and not rule and not outline.dateline(line):
            lines.append(line)
    return described(outline, fields, order)
