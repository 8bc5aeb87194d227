"""An infobox's fields as labelled facts."""

from __future__ import annotations

import re
from collections.abc import Iterator

from factspan.data.wiki.plain import BREAK, plain
from factspan.data.wiki.templates import Call, grouped, table
from factspan.text import capitalised

_LAYOUT = re.compile(
    r"(^| )(image\w*|img|logo|photo|map\w*|flag\w*|seal\w*|coat|coatlink|signature|caption|alt|\w*style|"
    r"(bg|background |border |line)colou?r|pushpin|footnotes?|refs?|embed|child|module|align|display|icon|"
    r"upright|sound|audio|file|lat[dms]|long[dms]|lat ?ns|long ?ew|coordinates (type|region)|magnitude|"
    r"status system|collapsed?|symbol type|pattern|size$(?<! size)|link$)( |$)",
    re.IGNORECASE,
)
_FILE = re.compile(r"\.(?:jpe?g|png|svg|gif|tiff?|og[gav]|webm)$|^\d+ ?px$|^#[\da-f]{6}$", re.IGNORECASE)
_MEASURED = re.compile(r"(.+?) (sq mi|km2|km|mi|m|ft|cm|kg|lb)")
_NAMING = re.compile(r"(.*?) ?\b(?:title|type|label|event)")
_NAMED = ("name", "date", "info", "data", "")
_DATING = ("year", "as of")
_OF_TENURE = re.compile(r"term (start|end)|(prede|suc)cessor|(vice)?president|monarch|primeminister|deputy")
_NO_NOUN = re.compile(
    r"(?:[^e]ed|born|\b(?:by|for|in|on|at|as|to|of|from|with|other|type))$|^\W|\d|^date$|^plays$",
    re.IGNORECASE,
)
_PLURAL = re.compile(r"^(?!.* of ).*(?:[^sui]s|people|children)$")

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


def statements(box: Call, subject: str) -> Iterator[str]:
    """A sentence that names its subject is found far more often than a label, so a noun becomes one."""
    for label, value in _facts(box):
        if subject and not _NO_NOUN.search(label):
            if value != subject:
                yield f"The {label} of {subject} {'are' if _PLURAL.search(label) else 'is'} {value}"
        else:
            yield f"{capitalised(label)}: {value}"


def _facts(box: Call) -> Iterator[tuple[str, str]]:
    """Labels and values. A field that only names or dates another is joined to it."""
    fields = {_key(name): value for name, value in attributes(box).items()}
    labels: dict[Key, str] = {}

    def first(keys: Iterator[Key]) -> Key | None:
        return next((key for key in keys if key in fields), None)

    for words, number in list(fields):
        if (words, number) not in fields:
            continue
        if (naming := _NAMING.fullmatch(words)) and (naming[1] or number):
            if named := first((f"{naming[1]} {suffix}".strip(), number) for suffix in _NAMED):
                labels[named] = fields.pop((words, number))
        elif words.endswith("years"):  # youthyears2 dates youthclubs2
            if team := first((words.removesuffix("years") + kind, number) for kind in ("clubs", "team")):
                fields[team] += f" ({fields.pop((words, number))})"
        elif dating := first((f"{words} {suffix}", number) for suffix in _DATING):
            fields[words, number] += f" ({fields.pop(dating)})"
    if fields.get(("largest city", "")) == "capital":
        fields["largest city", ""] = fields.get(("capital", ""), "")
    for (words, number), value in fields.items():
        label = labels.get((words, number)) or table("labels").get(words, words)
        if (measured := _MEASURED.fullmatch(label)) and value[-1:].isdigit():
            label, unit = measured[1], table("units")[measured[2].replace(" ", "")].split("|")
            value = f"{grouped(value)} per {unit[1]}" if "density" in label else f"{grouped(value)} {unit[0]}"
        elif words.startswith("population"):
            value = re.sub(r"^\d{5,}", lambda count: grouped(count[0]), value)
        if _OF_TENURE.fullmatch(words) and (office := fields.get(("office", number))):
            label += f" ({office[:200]})"
        yield label, value


def _key(name: str) -> Key:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", name[:100])
    words = " ".join(word if word.isupper() else word.lower() for word in spaced.split())
    if numbered := re.fullmatch(r"(\D*?)(?<!km) ?(\d\d?)( \D+)?", words):
        return numbered[1] + (numbered[3] or ""), numbered[2]
    return words, ""
