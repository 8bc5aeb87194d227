"""Questions with their statements, from patterns: filled at random, or matched to real questions."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from factspan import dates
from factspan.data.pack import packaged_table
from factspan.generation.english import ASKING, AUXILIARIES, GRAMMAR, classes, forms, has_form
from factspan.text import NUMBER_WORDS, capitalised, words

PATTERNS = packaged_table(Path(__file__).with_name("sentence_patterns.tsv"))
_WORDS = {
    slot: row.split(", ") for slot, row in packaged_table(Path(__file__).with_name("sentence_words.tsv"))
}
_TAGS = {"": "VB", "s": "VBZ", "d": "VBD", "n": "VBN", "ing": "VBG"}
_VERBS = {
    kind: [
        {kind + end: forms(verb, tag)[0] if end else verb for end, tag in _TAGS.items()}
        for verb in _WORDS[kind]
    ]
    for kind in "vi"
}
_THINGS = [re.sub(r"(?<![ae])y$", "ie", thing).removesuffix("s") + "s" for thing in _WORDS["thing"]]


@dataclass(frozen=True)
class Stated:
    question: str
    answer: str
    statement: str
    """In the question's tense, with a slot for the answer."""
    title: str = ""
    passage: str = ""


def invented(names: Sequence[str], per_pattern: int, rng: random.Random) -> Iterator[Stated]:
    for kind, question, statement in PATTERNS * per_pattern:
        slots = {slot: rng.choice(options) for slot, options in _WORDS.items()}
        slots |= rng.choice(_VERBS["v"]) | rng.choice(_VERBS["i"])
        year = rng.randrange(1900, 2040)
        slots |= {"things": rng.choice(_THINGS), "year": str(year), "later": str(year + rng.randrange(1, 9))}
        if rng.random() < 0.3:
            slots["place"] = rng.choice(names)
        for slot in "XY":
            phrase = _phrase(names, rng)
            # After "the" or "the last" comes no second article.
            bare = re.search(rf"(?:the|last|next|most) {{{slot}}}", question)
            slots[slot] = _noun(names, rng) if bare else phrase
        if "time {X}" in question:
            slots["X"] = f"{_phrase(names, rng)} {slots['vd']} {slots['Y']}"
        answer = _answer(kind, names, slots["things"], rng)
        slots["in"] = _in_or_on(answer)
        title = slots["X"] if slots["X"] in names and rng.random() < 0.6 else ""
        yield Stated(question.format_map(slots), answer, capitalised(statement.format_map(slots)), title)


def _noun(names: Sequence[str], rng: random.Random) -> str:
    thing, top, other = rng.choice(_WORDS["thing"]), rng.choice(_WORDS["top"]), rng.choice(names)
    link = rng.choice(["of", "in", "for"])
    return rng.choice([thing, f"{thing} {link} {other}", f"{top} {thing}", f"{other} {thing}"])


def _phrase(names: Sequence[str], rng: random.Random) -> str:
    options = [rng.choice(names), f"the {_noun(names, rng)}", rng.choice(_WORDS["place"] + _WORDS["event"])]
    return rng.choices(options, [6, 2, 2])[0]


def _answer(kind: str, names: Sequence[str], things: str, rng: random.Random) -> str:
    number = f"{int(10 ** rng.uniform(0.3, rng.choice([2, 7]))):,}"
    day, month, year = dates.When(date(1800, 1, 1) + timedelta(rng.randrange(240 * 365))).spelled().split()
    name = rng.choice(names)
    return rng.choice(
        {
            "name": [name, name, name, f"{name} and {rng.choice(names)}", f"the {_noun(names, rng)}"],
            "role": [f"the {rng.choice(_WORDS['role'])} of {name}", f"the {_noun(names, rng)}"],
            "number": [number, number, f"about {number}", rng.choice(list(NUMBER_WORDS))],
            "count": [f"{number} {things}"],
            "amount": [f"${number}", f"{number} euros"],
            "measure": [f"{number} {unit}" for unit in ("metres", "km", "feet", "miles")],
            "span": [f"{rng.randrange(2, 90)} {unit}" for unit in ("years", "months", "weeks", "days")],
            "date": [f"{day} {month} {year}", f"{month} {day}, {year}", f"{month} {year}", year, year],
        }[kind]
    )


def _in_or_on(answer: str) -> str:
    return "on" if len(answer.split()) == 3 else "in"


def _regex(question: str) -> re.Pattern[str]:
    choices = {slot: "|".join(options) for slot, options in _WORDS.items()} | {"things": r"\w+s"}
    choices |= {
        slot: "|".join(verb[slot] for verb in table) for table in _VERBS.values() for slot in table[0]
    }
    choices |= {"X": ".+?", "Y": ".+", "year": r"\d{4}", "later": r"\d{4}"}
    return re.compile(question.format_map({s: f"(?P<{s}>{text})" for s, text in choices.items()}), re.I)


def matched(examples: Sequence[Stated]) -> Iterator[Stated]:
    """The real questions that fit a pattern, with its statement. The most detailed pattern wins."""
    by_detail = sorted(PATTERNS, key=lambda row: -len(re.sub("{[XY]}", "", row[1]).split()))
    patterns = [(kind, _regex(question), statement) for kind, question, statement in by_detail]
    for example in examples:
        for kind, regex, statement in patterns:
            match = regex.fullmatch(example.question)
            if match and _fits(kind, example.answer, match):
                slots = {"in": _in_or_on(example.answer), **match.groupdict()}
                for verb in (*_VERBS["v"], *_VERBS["i"]):
                    if any(slots.get(slot, "").lower() == form for slot, form in verb.items()):
                        slots = verb | slots
                text = statement.format_map(slots)
                yield Stated(
                    example.question, example.answer, capitalised(text), example.title, example.passage
                )
                break


def _fits(kind: str, answer: str, match: re.Match[str]) -> bool:
    """A noun phrase that seems to hold a verb or to break off may have been matched wrongly."""
    if kind == "role" or (kind == "date" and not re.fullmatch(dates.IN_PROSE, answer)):
        return False
    if kind not in ("date", "name") and (kind == "number") != (len(answer.split()) == 1):
        return False
    for slot, phrase in match.groupdict().items():
        # What follows a verb may be anything: "who sings i will always love you".
        last = match.re.pattern.endswith(f"(?P<{slot}>.+?)")
        free = last and re.match(r"who (?!is|was|did|do)|when was the last time", match[0])
        if slot in "XY" and not free:
            own = words(phrase) or ["the"]
            verb = any("NOUN" not in classes(word) and has_form(word, "VB", "VBD", "VBN") for word in own)
            hanging = own[-1] in GRAMMAR or has_form(own[-1], "VBG") or "ADV" in classes(own[-1])
            if verb or hanging or (ASKING | AUXILIARIES) & set(own) or own[0] in ("in", "on", "to", "of"):
                return False
    return True
