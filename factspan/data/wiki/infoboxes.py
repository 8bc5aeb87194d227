"""An infobox's fields as labelled facts."""

from __future__ import annotations

import re
from collections.abc import Iterator

from factspan.data.wiki.plain import BREAK, plain
from factspan.data.wiki.templates import Call

_LAYOUT = re.compile(
    r"(^| )(image|img|logo|photo|map|flag|seal|coat|signature|caption|alt|size|width|upright|style|class|"
    r"colou?r|bgcolou?r|pushpin|footnotes?|refs?|embed|child|module|link|align|border|display|"
    r"icon|sound|audio|file|latd|latm|lats|latns|longd|longm|longs|longew|coordinates (?:type|region)|"
    r"magnitude|status system|collapse|collapsed|symbol type|pattern)( |$)"
)
_FILE = re.compile(r"\.(?:jpe?g|png|svg|gif|tiff?|og[gav]|webm)$|^\d+ ?px$", re.IGNORECASE)
_UNITS = {
    "km2": "square kilometres", "sq mi": "square miles", "km": "kilometres", "mi": "miles",
    "m": "metres", "ft": "feet", "cm": "centimetres", "kg": "kilograms", "lb": "pounds",
}
_UNIT = re.compile(rf"(.+) ({'|'.join(_UNITS)})")
_NAMING = re.compile(r"(.*?) ?\b(?:title|type|label)")
_NAMED = ("name", "date", "info", "data", "")
_DATING = ("year", "as of", "date")
_TENURE = ("office", "order", "title")
_OF_TENURE = ("term start", "term end", "predecessor", "successor", "president", "vicepresident", "monarch")
_LABELS = {
    "birth date": "date of birth", "birth place": "place of birth",
    "death date": "date of death", "death place": "place of death",
    "regnum": "kingdom", "classis": "class", "ordo": "order", "familia": "family",
    "num employees": "number of employees", "hq location": "headquarters", "cctld": "internet domain",
}

Key = tuple[str, str]
"""A field's words, and the number that ties it to others: ("leader name", "2")."""


def attributes(box: Call) -> dict[str, str]:
    """The fields that hold facts, under the names that the editor gave them."""
    values = {
        name: plain(re.sub(r"(?:^|\n)[*#:;]*", BREAK, value))
        for name, value in box.fields.items()
        if not name.isdecimal() and not _LAYOUT.search(_key(name)[0]) and "{|" not in value
    }
    return {name: text for name, text in values.items() if text and not _FILE.search(text)}


def facts(box: Call) -> Iterator[tuple[str, str]]:
    """Labels and values. Fields that only label or date another are joined to it."""
    fields = {_key(name): value for name, value in attributes(box).items()}
    labels: dict[Key, str] = {}
    for (words, number), value in list(fields.items()):
        if naming := _NAMING.fullmatch(words):
            named = [(f"{naming[1]} {suffix}".strip(), number) for suffix in _NAMED]
            if key := next((key for key in named if key in fields and (naming[1] or number)), None):
                labels[key] = fields.pop((words, number))
        elif words.endswith("years") and (team := _team(words, number, fields)):
            fields[team] += f" ({value})"
            del fields[words, number]
    for words, number in list(fields):
        dating = [(f"{words} {suffix}", number) for suffix in _DATING[:2]]
        if (words, number) in fields and (key := next((key for key in dating if key in fields), None)):
            fields[words, number] += f" ({fields.pop(key)})"
    for (words, number), value in fields.items():
        label = labels.get((words, number)) or _LABELS.get(words, words)
        if (measured := _UNIT.fullmatch(label)) and value[-1].isdigit():
            label = measured[1]
            value += f" {'per ' * ('density' in label)}{_UNITS[measured[2]]}"
        if words in _OF_TENURE and (office := fields.get(("office", number))):
            label += f" as {office[:200]}"
        yield label, value


def _team(words: str, number: str, fields: dict[Key, str]) -> Key | None:
    """The field that `youthyears2` dates: `youthclubs2`."""
    keys = ((words.removesuffix("years") + kind, number) for kind in ("clubs", "team"))
    return next((key for key in keys if key in fields), None)


def _key(name: str) -> Key:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", name[:100])
    words = " ".join(word if word.isupper() else word.lower() for word in spaced.split())
    if numbered := re.fullmatch(r"(\D*?)(?<!km) ?(\d\d?)( \D+)?", words):
        return numbered[1] + (numbered[3] or ""), numbered[2]
    return words, ""
