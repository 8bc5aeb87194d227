"""What the English Wikipedia's templates say. A dump does not expand them, and most say nothing."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import cache, lru_cache
from pathlib import Path

from babel import Locale
from babel.core import get_global

from factspan.data.pack import packaged_table
from factspan.data.wiki.plain import BREAK, UNKNOWN
from factspan.dates import MONTHS, When

_NUMBER = re.compile(r"[-−+]?[\d.,]*\d[\d/+]*")  # noqa: RUF001
_RANGE = {"-": "–", "–": "–", "x": " by ", "×": " by ", "+/-": " ± ", ",": ", "} | {  # noqa: RUF001
    word + dash: f" {word} " for word in ("to", "and", "or", "by", "±") for dash in ("", "(-)")
}
_SCALES = {"e3": "thousand ", "e6": "million ", "e9": "billion ", "e12": "trillion "}


@dataclass
class Call:
    """A template with its parameters expanded. Unnamed ones are "1", "2" and so on; empty ones are absent."""

    title: str
    day: date
    fields: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return _name(self.title)

    @property
    def unnamed(self) -> list[str]:
        return [value for key, value in self.fields.items() if key.isdecimal()]

    def get(self, *keys: str) -> str:
        return next((self.fields[key] for key in keys if key in self.fields), "")


Reader = Callable[[Call], str]


def _name(title: str) -> str:
    return " ".join(title.lower().replace("_", " ").split()).removeprefix("template:")


@cache
def table(name: str) -> dict[str, str]:
    rows = packaged_table(Path(__file__).with_name(f"{name}.tsv"))
    return {key: value for keys, value in rows for key in keys.split("|")}


@lru_cache(maxsize=1 << 14)
def reader(title: str, in_sentence: bool) -> Reader | None:
    """What reads a template, if it says anything."""
    name = _name(title)
    if name in table("templates"):
        return _filled
    for names, read in _READERS:
        if names.fullmatch(name):
            return read
    if title.strip().isupper() and _country(title.strip()) != title.strip():
        return lambda call: _country(call.title.strip())
    if title.strip().isupper() and title.strip() in Locale("en").currencies:
        return lambda call: f"{call.title.strip()} {grouped(call.get('1'))}"
    return _unknown if in_sentence else None


def box(call: Call) -> str:
    """An infobox or another record. Its fields are told apart from the text around it."""
    return ""


def _unknown(call: Call) -> str:
    """Inside a sentence, a template with one unnamed parameter nearly always shows it: "OCLC 61658553"."""
    text = call.get("1") if len(call.fields) == 1 else ""
    return f"{call.title.strip()} {text}" if text.isdigit() else text


def _filled(call: Call) -> str:
    def optional(part: re.Match[str]) -> str:
        return part[1] if all(call.get(*keys.split("|")) for keys in re.findall(r"{(.+?)}", part[1])) else ""

    def value(slot: re.Match[str]) -> str:
        keys, _, default = slot[1].removesuffix(",").partition("|=")
        text = call.get(*keys.split("|")) or default
        return grouped(text) if slot[1].endswith(",") else text

    pattern = re.sub(r"\[(.+?)\]", optional, table("templates")[call.name])
    return re.sub(r"{(.+?)}", value, pattern.replace("\\n", "\n"))


def grouped(number: str) -> str:
    found = re.fullmatch(r"(-?[1-9]\d{3,20})(\.\d+)?", number)
    return f"{int(found[1]):,}{found[2] or ''}" if found else number


def _when(parts: list[str]) -> When | None:
    names = {name[:3].lower(): str(number) for number, name in enumerate(MONTHS, 1)}
    numbers = [names.get(part[:3].lower(), part) if at == 1 else part for at, part in enumerate(parts[:3])]
    if parts and re.fullmatch(r"\d{4}-\d\d(-\d\d)?", parts[0]):
        numbers = parts[0].split("-")
    for length in range(len(numbers), 0, -1):
        try:
            return When.of(*map(int, numbers[:length]))
        except (ValueError, OverflowError):
            continue
    return None


def _date(call: Call) -> str:
    """In the order that the page shows, since an answer is compared word for word."""
    parts = [call.get(*keys) for keys in (("1", "year"), ("2", "month"), ("3", "day"))]
    if not (when := _when(parts[:1] if "year" in call.name else parts)):
        return parts[0]
    order = call.get("df", "format").lower()
    if call.name == "date":
        order = call.get("2").lower() or "dmy"
    day_first = order != "us" if call.name.startswith("as") else order.startswith(("y", "d", "1", "t"))
    spelled = when.spelled()
    return spelled if day_first else re.sub(r"^(\d+) (\w+) ", r"\2 \1, ", spelled)


def _died(call: Call) -> str:
    died, born = _when(call.unnamed[:3]), _when(call.unnamed[3:6])
    exact = died and born and len(call.unnamed) >= 6
    return _date(call) + (f" (aged {_years(born.day, died.day)})" if exact and died and born else "")


def _years(start: date, end: date) -> int:
    return end.year - start.year - ((end.month, end.day) < (start.month, start.day))


def _age(call: Call) -> str:
    start, end = _when(call.unnamed[:3]), _when(call.unnamed[3:6])
    return str(_years(start.first, end.first if end else call.day)) if start else ""


def _as_of(call: Call) -> str:
    words = "Since" if call.get("since") else "As of"
    lead = "" if call.get("bare") else words.lower() if call.get("lc") else words
    return call.get("alt") or " ".join(filter(None, [lead, call.get("pre"), _date(call), call.get("post")]))


def _convert(call: Call) -> str:
    """The quantity as the editor gave it. The converted figure adds no fact."""
    rest = call.unnamed[::-1]
    quantities: list[str] = []
    while len(rest) > 1 and (not quantities or _NUMBER.fullmatch(rest[-1])):
        amount = grouped(rest.pop())
        while len(rest) > 2 and rest[-1] in _RANGE:
            amount += _RANGE[rest.pop()] + grouped(rest.pop())
        scale, unit = re.findall(r"(?s)^(e\d+)?(.*)", rest.pop())[0]
        plural, _, singular = table("units").get(unit, unit).partition("|")
        one = singular and not scale and (amount == "1" or call.get("adj") in ("on", "mid"))
        quantities.append(f"{amount} {_SCALES.get(scale, scale)}{singular if one else plural}")
    return " ".join(quantities) or call.get("1")


def _value(call: Call) -> str:
    error = call.get("2")
    spread = error if error.startswith("(") else f" ± {error}" if error and not call.get("3") else ""
    power = f"×10^{call.get('e')}" if call.get("e") else ""  # noqa: RUF001
    unit = "/".join(filter(None, [call.get("u", "ul"), call.get("up", "upl")]))
    return f"{grouped(call.get('1'))}{spread}{power} {unit}".rstrip()


def _fraction(call: Call) -> str:
    *whole, above, below = ["1", *call.unnamed] if len(call.unnamed) == 1 else call.unnamed or ["", ""]
    return " ".join([*whole, f"{above}/{below}"])


def _coordinates(call: Call) -> str:
    parts = [part for part in call.unnamed if ":" not in part]
    if call.get("display") in ("title", "t"):
        return ""
    if len(parts) == 2:
        return ", ".join(parts)
    marks = [*"°′″"[: len(parts) // 2 - 1], " "]  # noqa: RUF001
    return "".join(part + mark for part, mark in zip(parts, marks * 2, strict=False)).rstrip()


def _country(name: str) -> str:
    """By its ISO, Olympic or football code."""
    code = table("countries").get(name) or get_global("territory_aliases").get(name, [""])[0]
    return str(Locale("en").territories.get(code, code)) if code and name.isalpha() else name


def _language(call: Call) -> str:
    language = Locale("en").languages.get(call.name.split("-")[1])
    text = ", ".join(call.unnamed)
    return f"{language}: {text}" if language and text else text


def _money(call: Call) -> str:
    return f"{grouped(call.get('1', 'amount'))} {call.get('2', 'code') or 'USD'}"


def _series(call: Call) -> str:
    """Populations by year, given in pairs or named by their years."""
    pairs = [
        *zip(call.unnamed[::2], call.unnamed[1::2], strict=False),
        *((year, count) for year, count in call.fields.items() if re.fullmatch(r"1[5-9]\d0|20\d0", year)),
    ]
    if call.name.startswith("us"):
        pairs = [*pairs, (call.get("estyear"), call.get("estimate"))]
    return "".join(f"\n* Population in {year}: {grouped(count)}" for year, count in pairs if count) + "\n"


def _if(call: Call) -> str:
    return call.get("1" if call.title.partition(":")[2].strip() else "2")


def _after_colon(call: Call) -> str:
    text = call.title.partition(":")[2].strip()
    return grouped(text) if call.name.startswith("formatnum") else text


def _items(call: Call) -> str:
    return BREAK.join(call.unnamed)


_RULES: dict[str, Reader | None] = {
    r"(nav|[aiotfcm]?m|side|user|link|colou?r|bar|quote|weather|portal|library resources) ?box.*": None,
    r"campaignbox.*|.* weatherbox|election box (begin|end).*|(v?cite|harv|sfn|ipa|pronunc|audio).*": None,
    r"efn.*|ref.*|note.*|rp?|respell|anchor|flag ?(icon|deco).*|.*(needed|inline|icon)|cn|fact|clarify": None,
    r"(.* )?infobox.*|(automatic )?\w+box|chembox \w+|geobox.*|(election|succession|football) box.*": box,
    r"episode list.*|(nat )?fs (g )?player|s-ttl": box,
    r"as ?of": _as_of,
    r"death date and age|dda": _died,
    r"(birth|death|start|end|film|release|launch)[ -]?(date|year)( and age)?|bda|dob|dts|date": _date,
    r"date table sorting": _date,
    r"age|age in years": _age,
    r"current ?year": lambda call: str(call.day.year),
    r"convert|cvt": _convert,
    r"val": _value,
    r"s?frac|fraction": _fraction,
    r"coord": _coordinates,
    r"currency": _money,
    r"flag(u|country| country|athlete|ioc|iocteam|\+link)?|(fb|fbw|cr|ru|bk|ih|hb|vb)(-rt)?": lambda call: (
        call.get("name") or _country(call.get("2" if "+" in call.name else "1"))
    ),
    r"lang-[\w-]+": _language,
    r"transl|transliteration": lambda call: "".join(call.unnamed[-1:]),
    r"chem|linktext": lambda call: "".join(call.unnamed),
    r"h?list|ubl|ubil|unbulleted( list)?|v?unblist|(bulleted|ordered|collapsible) list|cslist": _items,
    r"columns-list|columns list|div col|plain ?list|flat ?list": lambda call: (
        f"\n{call.get('content') or ''.join(text for text in call.unnamed if '*' in text)}\n"
    ),
    r"historical populations?|us census population": _series,
    r"uss|hms|hmas|hmcs|rms|ss|mv|sms": lambda call: f"{call.name.upper()} {call.get('1')}",
    r"resize|font ?color|colou?r|longitem|script|sort|nts|abbrlink": lambda call: grouped(
        "".join(call.unnamed[-1:])
    ),
    r"!|!!|!-": lambda call: call.name.replace("!", "|"),
    r"\(!": lambda _: "{|",
    r"!\)": lambda _: "|}",
    r"inflation|to usd|un population": lambda _: UNKNOWN,
    r"#if:.*": _if,
    r"(formatnum|lc|uc|lcfirst|ucfirst):.*": _after_colon,
    r".*:.*": None,
}
_READERS = [(re.compile(names), read) for names, read in _RULES.items()]
