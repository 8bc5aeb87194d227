"""The last step from wikitext to text: entities, spaces, and the holes that dropped markup leaves."""

import html
import re

BREAK = "\x01"
"""Where a line was broken or a list's item ended. It becomes a comma, if one is needed."""

UNKNOWN = "\x08"
"""A figure that only the wiki can work out. An aside that holds one says nothing, and is dropped."""

_ASIDE = re.compile(r"\([^()]*+\)")
_SPECIAL = re.compile(r"[\[\]{}|<>'*#:;=!_]")
_LEFTOVER = re.compile(r"\{\{|\}\}|\[\[|\]\]|\{\||\|\}|__[A-Z]+__|\|")
_BREAKS = re.compile(rf"{BREAK}[{BREAK} ]*")
_AFTER_OPENING = re.compile(r"\([ ,;:]+")
_HOLE = re.compile(r" (?=[,;)]|[.:](?: |$))")
_DOUBLED = re.compile(r"[,;](?:[,;]*+(?=[)]|\.(?: |$))|(?<=[,;]{2})[,;]*+)")
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")


def escaped(text: str) -> str:
    """Text that no later step takes for markup."""
    return _SPECIAL.sub(lambda special: f"&#{ord(special[0])};", text)


def plain(text: str) -> str:
    if text.isalnum():
        return text
    if UNKNOWN in text:
        text = _ASIDE.sub(lambda aside: "" if UNKNOWN in aside[0] else aside[0], text).replace(UNKNOWN, "")
    text = spaced = " ".join(_LEFTOVER.sub(" ", text).split()).strip(f" {BREAK}")
    if BREAK in text:
        text = _BREAKS.sub(_comma, text)
    if "&" in text:
        # Only whole entities: a bare "&copy=1" in an address is not one.
        text = re.sub(r"&#?\w{1,12};", lambda entity: html.unescape(entity[0]), text)
    text = text if text.isascii() else _INVISIBLE.sub("", text)
    text = _HOLE.sub("", text if text == spaced else " ".join(text.split()))
    if "(" in text:
        text = _AFTER_OPENING.sub("(", text)
    return _DOUBLED.sub("", text).replace(" ()", "").removeprefix("()").lstrip(",; ").rstrip(",; ")


def _comma(gap: re.Match[str]) -> str:
    text, start, end = gap.string, gap.start(), gap.end()
    before = text[max(start - 5, 0) : start].rstrip()
    joined = before.endswith((*",;:(-–/&", " and", " of")) or text.startswith(("(", "and ", "of "), end)  # noqa: RUF001
    return " " if joined else ", "


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else text.rstrip(":") + "."
