"""Markdown, with YAML or TOML front matter."""

from __future__ import annotations

import re
import tomllib
from typing import Any

import yaml
from markdown_it import MarkdownIt

from factspan import dates
from factspan.data.files import File
from factspan.data.pages import markup
from factspan.data.pages.outline import MAX_TEXT, Outline, Page
from factspan.data.rows import Row
from factspan.errors import FactspanError
from factspan.text import clean

_RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(\s*[\w\"#].*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_MAX_FRONT_MATTER = 100_000
_SITE_SYNTAX = re.compile(r"(?<= )\{#[\w-]+\}$|^:::.*|^(?:!!!|\?\?\?\+?) \w+|^import .* from ['\"].*", re.M)
"""Anchors, admonitions and imports of MkDocs and Docusaurus."""


def read(file: File, order: dates.Order | None) -> Page:
    fields, body = front_matter(file.string(MAX_TEXT))
    return described(outlined(body), fields, order)


def outlined(text: str) -> Outline:
    return markup.outlined(markup.parsed(_RENDERER.render(_SITE_SYNTAX.sub("", clean(text)))))


def front_matter(text: str) -> tuple[dict[str, Any], str]:
    if not (match := _FRONT_MATTER.match(text, endpos=_MAX_FRONT_MATTER)):
        return {}, text
    try:
        # The base loader makes only strings, lists and dictionaries, and leaves dates as they are written.
        fields = tomllib.loads(match[2]) if match[1] == "+++" else yaml.load(match[2], yaml.BaseLoader)
    except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError) as error:
        cause = getattr(error, "problem", None) or error
        raise FactspanError(
            f"its front matter is not sound ({cause}); quote values that hold a colon."
        ) from None
    return (fields, text[match.end() :]) if isinstance(fields, dict) else ({}, text)


def described(outline: Outline, fields: dict[str, Any], order: dates.Order | None) -> Page:
    # Docusaurus writes `last_update: {date: ...}`, and MkDocs `date: {created: ..., updated: ...}`.
    inner = [value for value in Row(fields).date_values() if isinstance(value, dict)]
    groups = [
        {k: v for k, v in group.items() if not isinstance(v, dict | list)} for group in [fields, *inner]
    ]

    def shown() -> dates.Order | None:
        return dates.order_of(v for group in groups for v in group.values()) or outline.numeric_order()

    rows = [Row(group, order, shown) for group in groups]
    return outline.page(order, rows[0].text("title"), [row.latest_date() for row in rows])
