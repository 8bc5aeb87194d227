"""What a question asks for: the time that it names, and whether a span can answer it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date

from dateutil.relativedelta import relativedelta

from factspan import dates
from factspan.data.questions import Question
from factspan.dates import Precision, When
from factspan.errors import FactspanError
from factspan.text import FUNCTION_WORDS, NUMBER_WORDS, WORD, words


@dataclass(frozen=True)
class Reading:
    question: Question
    plain: str
    """The question without its date."""
    dated: str
    """The question with its date written out, as "in 2020" for "last year"."""
    target: When | None = None
    open_ended: str | None = None
    """The kind of question, if it is one that no span answers."""

    @classmethod
    def literal(cls, question: Question) -> Reading:
        return cls(question, question.text, question.text)

    @property
    def period(self) -> When:
        """The time asked about."""
        return self.target or When(self.question.as_of)

    @property
    def in_present_tense(self) -> bool:
        return _in_present_tense(self.question.text)


# A date sets the clock only where its phrase ends: "in 2018" does, "in 2018 World Cup" does not.
_PHRASE_ENDS = (
    rf"(?!,? (?:and|or|to) (?:in )?\d)(?=\s*(?:$|[,?.!;]|(?:{'|'.join(sorted(FUNCTION_WORDS))})\b))"
)
_ABSOLUTE = re.compile(
    r"\b(?:as of|as at|back in|in|on|during|at the (?:start|end) of) (?:the year |early |late |mid[- ])?"
    rf"({dates.IN_PROSE}){_PHRASE_ENDS}",
    re.I,
)
_COUNTS = {"a": 1, "an": 1, "last": 1, "this": 0, "next": -1, **NUMBER_WORDS}
_RELATIVE = re.compile(
    r"\b(?:(as of|for|in|of|during|the|since|until|before|after|by|from|than) )?"
    r"(?:yesterday|(last|this|next) (year|month|week)"
    rf"|(\d{{1,3}}|{'|'.join(_COUNTS)}) (year|month|week|day)s? ago)"
    rf"(?:(['\u2019]s)\b|(?! of\b){_PHRASE_ENDS})",
    re.I,
)
_OPENS_A_RANGE = frozenset({"the", "since", "until", "before", "after", "by", "from", "than"})
_STEPS = {
    "year": relativedelta(years=1),
    "month": relativedelta(months=1),
    "week": relativedelta(weeks=1),
    "day": relativedelta(days=1),
}
_OF_A_WORK = frozenset(
    "antagonist character characters hero narrator novel plot protagonist theme themes villain".split()  # noqa: SIM905
)

_OPEN_ENDED = {
    "yes/no": r"(?:is|are|was|were|do|does|did|can|could|should|has|have"
    r"|(?:will|may|must) (?:the|i|we|it|there))"
    r"\b(?! you (?:please )?(?:tell|know|give|name|find|remind)\b"
    r"|.*\b(?:or|who|what|which|when|where|how)\b)",
    "how-to": r"how (?:to|(?:do|can|should|would) (?:i|we|you|one))\b",
    "why": r"(?:why|how come|explain)\b",
    "list": r"(?:list (?:all|every|the)|name (?:all|every)|(?:what|who|which) are all)\b",
}


@dataclass(frozen=True)
class _Phrase:
    match: re.Match[str]
    target: When
    dated: str
    plain: str = ""


def read(question: Question) -> Reading:
    text = question.text
    kind = next((kind for kind, start in _OPEN_ENDED.items() if re.match(start, text, re.I)), None)
    if phrase := _absolute(text) or _relative(text, question.as_of):
        before, after = text[: phrase.match.start()], text[phrase.match.end() :]
        plain = " ".join(filter(None, [before.rstrip(" ,"), phrase.plain, after.lstrip(" ,")]))
        if WORD.search(plain):
            # A year or month that is still going on means now.
            now = phrase.target.first <= question.as_of <= phrase.target.day
            target = When(question.as_of) if now else phrase.target
            return Reading(
                question, re.sub(r" (?=[?.!]+$)", "", plain), before + phrase.dated + after, target, kind
            )
    return Reading(question, text, text, None, kind)


def _in_present_tense(text: str) -> bool:
    return bool({"is", "are", "does", "has", "current", "currently", "now"} & set(words(text)))


def _absolute(text: str) -> _Phrase | None:
    matches = list(_ABSOLUTE.finditer(text))
    # "as of" always sets the clock; two other dates are a comparison or a range, not one time.
    matches = [match for match in matches if match[0].lower().startswith("as ")] or matches
    if len(matches) != 1:
        return None
    [match] = matches
    if not match[0].lower().startswith("as "):
        before = text[: match.start()].lower()
        names_a_work = re.fullmatch(r"in \d+", match[0], re.I) and _OF_A_WORK & set(words(text))
        describes = _in_present_tense(text) and re.search(r"(?:ed|born|built|made|written) $", before)
        # "the narrator in 1984", "who is head of the firm founded in 1998", "in 2015 or in 2016"
        if names_a_work or describes or re.search(r"\d,? (?:and|or) $", before):
            return None
    try:
        return _Phrase(match, dates.parse(match[1]), match[0])
    except FactspanError:
        return None


def _relative(text: str, as_of: date) -> _Phrase | None:
    if not (match := _RELATIVE.search(text)):
        return None
    preposition, which, period, count, step, possessive = ((group or "").lower() for group in match.groups())
    if preposition in _OPENS_A_RANGE:
        return None
    unit, back = period or step or "day", which or count or "1"
    try:
        day = as_of - int(_COUNTS.get(back, back)) * _STEPS[unit]
    except (ValueError, OverflowError):
        return None
    precision = {"year": Precision.YEAR, "month": Precision.MONTH}.get(unit, Precision.DAY)
    named = When.of(*(day.year, day.month, day.day)[:precision])
    target = named if which else When(day)  # "last year" is all of it; "two years ago" is this time of it
    if possessive:
        article = f"{preposition} the".strip()
        return _Phrase(match, target, f"{article} {named.spelled()}", article)
    return _Phrase(match, target, f"{'on' if precision == Precision.DAY else 'in'} {named.spelled()}")
