"""A page's wikitext as paragraphs of plain text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date
from itertools import groupby
from typing import Literal, NamedTuple

from factspan.data.documents import Document
from factspan.data.wiki import infoboxes
from factspan.data.wiki.markup import BOX, Markup, without_notes
from factspan.data.wiki.plain import BREAK, plain, sentence
from factspan.data.wiki.tables import Table
from factspan.data.wiki.templates import Call
from factspan.text import clean, packed

_FACT_CHARACTERS = 300
_ROW_CHARACTERS = 600
_HEADING_CHARACTERS = 120
_SECTION = re.compile(r"\n(?===[^=])")
_APPENDIX = re.compile(
    r"== *+(?:see also|references|notes|footnotes|citations|sources|further reading|external links?|"
    r"notes and references|references and notes|works cited) *+==",
    re.IGNORECASE,
)


class Block(NamedTuple):
    kind: Literal["prose", "item", "row", "fact"]
    heading: str
    text: str
    caption: str = ""


class Article:
    def __init__(self, wikitext: str, day: date, title: str = "") -> None:
        self._title = title
        sections = _SECTION.split(without_notes(clean(wikitext)))
        markup = Markup("\n".join(section for section in sections if not _APPENDIX.match(section)), day)
        self.boxes: list[Call] = markup.boxes
        self.blocks = [block for block in self._blocks(markup.text) if any(map(str.isalnum, block.text))]

    def paragraphs(self) -> Iterator[str]:
        """Prose as it stands; items, rows and facts a few at a time. Headings are marked as in Markdown."""
        for heading, section in groupby(self.blocks, lambda block: block.heading):
            if heading:
                yield f"# {heading}"
            for (kind, caption), blocks in groupby(section, lambda block: (block.kind, block.caption)):
                texts = (block.text for block in blocks)
                if kind == "prose":
                    yield from (text.lstrip("# ") for text in texts)
                    continue
                lead = f"{caption}: " if caption else ""
                size = (_FACT_CHARACTERS if kind == "fact" else _ROW_CHARACTERS) - len(lead)
                yield from ((lead + group).lstrip("# ") for group in packed(map(sentence, texts), size))

    def prose(self) -> list[str]:
        return [block.text for block in self.blocks if block.kind == "prose"]

    def _blocks(self, text: str) -> Iterator[Block]:
        headings: dict[int, str] = {}
        heading = ""
        tables: list[Table] = []
        paragraph: list[str] = []
        for line in [*map(str.strip, text.split("\n")), ""]:
            opens = line.lstrip(": ").startswith("{|") or (not tables and line.startswith("|-"))
            is_heading = line.startswith("=") and line.endswith("=")
            if not (tables or opens or is_heading) and line and line[0] not in f"*#:;|!{BOX}":
                paragraph.append(line.lstrip("-") if line.startswith("----") else line)
                continue
            if paragraph:
                yield Block("prose", heading, plain(" ".join(paragraph).replace(BREAK, " ")))
                paragraph = []
            if is_heading:
                # A table that is never closed must not swallow the rest of the page.
                yield from _rows(tables, heading, len(tables) if line[2:3] != "=" else 0)
                level = min(len(line) - len(line.lstrip("=")), 6)
                headings = {above: name for above, name in headings.items() if above < level}
                headings[level] = plain(line.strip("="))[:_HEADING_CHARACTERS]
                heading = ", ".join(filter(None, list(headings.values())[-2:]))
            elif line.startswith(BOX):
                # An infobox further down is often about something else, such as a film's soundtrack.
                told = infoboxes.statements(self.boxes[int(line[1:])], "" if headings else self._title)
                yield from (Block("fact", heading, text) for text in told)
            elif opens:
                tables.append(Table())
            elif line.startswith("|}"):
                yield from _rows(tables, heading, min(len(tables), 1))
            elif tables:
                tables[-1].read(line)
            elif line.startswith(("*", "#", ":", ";")):
                yield Block("item", heading, plain(line.lstrip("*#:; ")))
        yield from _rows(tables, heading, len(tables))


def _rows(tables: list[Table], heading: str, count: int) -> Iterator[Block]:
    """Close the innermost tables."""
    for _ in range(count):
        table = tables.pop()
        yield from (Block("row", heading, row, table.caption) for row in table.sentences())


def documents(title: str, wikitext: str, day: date, words: int) -> Iterator[Document]:
    """The page whole; or, as DPR cut Wikipedia, its prose alone in passages of so many words."""
    article = Article(wikitext, day, title)
    if not words:
        if text := "\n\n".join(article.paragraphs()):
            yield Document(title, title, text)
    elif not title.endswith("(disambiguation)"):
        prose = " ".join(article.prose()).split()
        for start in range(0, len(prose), words):
            yield Document(title, title, " ".join(prose[start : start + words]), precut=True)
