"""Everything within a line of wikitext: tags, links and templates. Lines and tables are left as they are.

mwparserfromhell reads templates and links. It retries each unclosed bracket or tag to the end of the page,
which takes quadratic time, so it is given only balanced spans, and only those that can say something.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from datetime import date
from typing import Any

import mwparserfromhell
from mwparserfromhell.nodes import Template, Wikilink

from factspan.data.wiki import templates
from factspan.data.wiki.plain import BREAK, escaped
from factspan.data.wiki.templates import Call

BOX = "\x02"
"""Begins a line that holds the number of an infobox."""
_MAX_DEPTH = 16
_LITERAL = ("nowiki", "pre", "source", "syntaxhighlight")
_FORMULAS = ("math", "chem", "ce")
_UNREAD = """ref references gallery imagemap timeline score graph mapframe maplink hiero templatedata
    templatestyles includeonly inputbox categorytree indicator style script"""
_OPAQUE = re.compile(
    rf"<(?:!--|({'|'.join([*_LITERAL, *_FORMULAS, *_UNREAD.split()])})(?=[\s/>])[^<>]*+>)", re.IGNORECASE
)
_HTML = {
    **dict.fromkeys(("br", "/br"), BREAK),
    **dict.fromkeys(("p", "/p", "hr", "blockquote", "/blockquote", "/li", "/ul", "/ol"), "\n"),
    **dict.fromkeys(("div", "/div", "center", "/center", "dd", "dt", "h1", "h2", "h3", "h4", "h5"), " "),
    "li": "\n* ",
    "table": "\n{|\n",
    "/table": "\n|}\n",
    "caption": "\n|+ ",
    "tr": "\n|-\n",
    "td": "\n| {} | ",
    "th": "\n! {} | ",
    **dict.fromkeys(
        """a abbr b bdi bdo big cite code data del dfn dl em font i img ins kbd mark noinclude ol onlyinclude
        poem q rb rp rt ruby s samp section small span strike strong sub sup tbody tfoot thead time translate
        tt u ul var wbr""".split(),  # noqa: SIM905
        "",
    ),
}
_TAG = re.compile(r"<(/?[a-zA-Z][a-zA-Z\d]*+)((?:[\s/][^<>]*+)?)>")
_NOTE_MARK = re.compile(r"<sup>(?:(?<=[^\W\d]{2}<sup>)[a-z]|(?<=[%)\]]<sup>)[a-z]|\[\w{1,2}\])</sup>")
_POWER = re.compile(r"<sup>(?<=\d<sup>)(?=[-−+&\d])")  # noqa: RUF001
_POSSESSIVE = re.compile(r"''(?<!''')([^'\n]++)'''s\b")
_EXTERNAL = re.compile(
    r"\[(?:(?:https?:|ftp:)?//|mailto:)[^\s\[\]]*+ *+((?:[^\[\]\n]|\[\[[^\[\]\n]*+\]\])*+)\]"
)
_SIMPLE_LINK = re.compile(r"\[\[(?:[^\[\]{}|:\n]*+\|)?+([^\[\]{}|:=\n]++)\]\]")
_ARGUMENT = re.compile(r"\{\{\{[^{}|]*+\|?([^{}]*+)\}\}\}")
_BRACKETS = re.compile(r"(\{\{|\}\}|\[\[|\]\])")
_NAME = re.compile(r"\{\{([^|{}]*+)")
_UNSHOWN_LINK = re.compile(
    r"\s*(?:(?i:file|image|media|category)\s*:|(?!doi|mw|voy)(?:[a-z]{2,3}(?:-[a-z]+)*|simple):)"
    r"|[^:|]*+:[^|]*\.(?i:jpe?g|png|svg|gif)\s*(?:\||$)"
)
_SISTER = re.compile(r"^:?(?:(?:wikt|wiktionary|wikisource|commons|doi|[a-z]{1,2}):)*")
# What else the library would try to parse is hidden from it, and read later, when the templates are gone.
_HIDDEN = {"<": "\x03", "\n": "\x04", "&": "\x05", ":": "\x06", "//": "\x07"}


class Markup:
    """One revision, as it read on a day. `text` has a BOX line where each of `boxes` stood."""

    def __init__(self, wikitext: str, day: date) -> None:
        self._day = day
        self.boxes: list[Call] = []
        text = _POSSESSIVE.sub(r"\1's", wikitext).replace("'''''", "").replace("'''", "").replace("''", "")
        text = _ARGUMENT.sub(_first, _EXTERNAL.sub(_first, _SIMPLE_LINK.sub(_first, text)))
        self.text = _without_tags("".join(self._expanded(text)))

    def _expanded(self, text: str) -> Iterator[str]:
        for before, span in _spans(text):
            yield before
            in_sentence = before[-1:] == " " and before[-2:-1].isalpha()
            if name := _NAME.match(span):
                if not templates.reader(name[1], in_sentence):
                    continue
            elif not span or _UNSHOWN_LINK.match(span[2:-2]):
                continue
            known = len(self.boxes)
            for shown, hidden in _HIDDEN.items():
                span = span.replace(shown, hidden)
            yield self._code(mwparserfromhell.parse(span, skip_style_tags=True), in_sentence)
            yield from (f"\n{BOX}{number}\n" for number in range(known, len(self.boxes)))

    def _code(self, code: Any, in_sentence: bool = False) -> str:
        return "".join([self._node(node, in_sentence) for node in code.nodes])

    def _node(self, node: Any, in_sentence: bool) -> str:
        if isinstance(node, Template):
            return self._template(node, in_sentence)
        if isinstance(node, Wikilink):
            title = self._code(node.title)
            if _UNSHOWN_LINK.match(title):
                return ""
            return (node.text and self._code(node.text)) or _SISTER.sub("", title)
        text = str(node)
        for shown, hidden in _HIDDEN.items():
            text = text.replace(hidden, shown)
        return text

    def _template(self, node: Any, in_sentence: bool) -> str:
        name = self._code(node.name)
        if not (read := templates.reader(name, in_sentence)):
            return ""
        call = Call(name, self._day)
        if read is templates.box:
            self.boxes.append(call)
        for parameter in node.params:
            if value := self._code(parameter.value).strip():
                value = _without_tags(value) if read is templates.box else value
                call.fields[self._code(parameter.name).strip()] = value
        return read(call)


def without_notes(wikitext: str) -> str:
    """Without comments, footnotes and galleries, and with literal text safe from being read as markup."""
    parts: list[str] = []
    never_closed: set[str] = set()
    at = 0
    while opening := _OPAQUE.search(wikitext, at):
        parts.append(wikitext[at : opening.start()])
        at = opening.end()
        tag = (opening[1] or "").lower()
        if opening[0].endswith("/>") or tag in never_closed:
            continue
        if closing := re.compile(rf"</(?i:{tag})\s*>" if tag else r"-->|\Z").search(wikitext, at):
            inner, at = wikitext[at : closing.start()], closing.end()
            if tag in _LITERAL or (tag in _FORMULAS and not re.search(r"[\\{]", inner)):
                parts.append(escaped(inner))
        else:
            never_closed.add(tag)
    return "".join([*parts, wikitext[at:]])


def _first(match: re.Match[str]) -> str:
    return match[1]


def _spans(text: str) -> Iterator[tuple[str, str]]:
    """Each outermost template or link, after the text before it. Brackets without a partner are dropped."""
    parts = _BRACKETS.split(text)
    opened: list[int] = []
    ends: dict[int, int] = {}
    for at in range(1, len(parts), 2):
        if (bracket := parts[at]) in ("{{", "[["):
            opened.append(at)
            continue
        while bracket == "}}" and opened and parts[opened[-1]] == "[[":
            parts[opened.pop()] = ""
        if not opened or (bracket == "]]" and parts[opened[-1]] == "{{"):
            parts[at] = ""
        elif len(opened) > _MAX_DEPTH:
            parts[at] = parts[opened.pop()] = ""
        else:
            ends[opened.pop()] = at
    for at in opened:
        parts[at] = ""
    done = 0
    for start in sorted(ends):
        if start >= done:
            yield "".join(parts[done:start]), "".join(parts[start : ends[start] + 1])
            done = ends[start] + 1
    yield "".join(parts[done:]), ""


def _without_tags(text: str) -> str:
    def replacement(tag: re.Match[str]) -> str:
        name = tag[1].lower()
        if name in ("td", "th"):
            return _HTML[name].format(tag[2])
        if name in _HTML:
            return _HTML[name]
        return "" if name[0] == "/" or "=" in tag[2] or tag[2].endswith("/") else html.escape(tag[0])

    return _TAG.sub(replacement, _POWER.sub("^", _NOTE_MARK.sub("", text))) if "<" in text else text
