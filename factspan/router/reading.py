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


# A date sets the clock only where its phrase ends: "in 2018" does, "in 2018 World Cup" does not.
_PHRASE_ENDS = rf"(?=\s*(?:$|[,?.!;]|(?:{'|'.join(sorted(FUNCTION_WORDS))})\b))"
_ABSOLUTE = re.compile(
    rf"\b(?:as of|as at|back in|in|on|during) (?:the year )?({dates.IN_PROSE}){_PHRASE_ENDS}", re.I
)
_COUNTS = {"a": 1, "an": 1, **NUMBER_WORDS}
_RELATIVE = re.compile(
    r"(?<!the )\b(?:as of )?(?:(yesterday)|(last|this|next) (year|month|week)"
    rf"|(\d{{1,3}}|{'|'.join(_COUNTS)}) (year|month|week|day)s? ago)(?! of\b){_PHRASE_ENDS}",
    re.I,
)
_OF_A_WORK = frozenset(
    "antagonist character characters hero narrator novel plot protagonist theme themes villain".split()  # noqa: SIM905
)

_OPEN_ENDED = {
    "yes/no": r"(?:is|are|was|were|do|does|did|can|could|should|has|have"
    r"|(?:will|may|must) (?:the|i|we|it|there))"
    r"\b(?!.*\b(?:or|who|what|which|when|where|how)\b)",
    "how-to": r"how (?:to|(?:do|can|should|would) (?:i|we|you|one))\b",
    "why": r"(?:why|how come|explain)\b",
    "list": r"(?:list (?:all|every|the)|name (?:all|every)|(?:what|who|which) are all)\b",
}


def read(question: Question) -> Reading:
    text = question.text
    kind = next((kind for kind, start in _OPEN_ENDED.items() if re.match(start, text, re.I)), None)
    found = _absolute(text) or _relative(text, question.as_of)
    if found:
        match, target, phrase = found
        before, after = text[: match.start()], text[match.end() :]
        plain = re.sub(r" ?,? ?(?=[?.!]*$)", "", f"{before.rstrip(' ,')} {after.lstrip(' ,')}").strip()
        if WORD.search(plain):
            # A year or month that is still going on means now.
            now = target.first <= question.as_of <= target.day
            return Reading(
                question, plain, before + phrase + after, When(question.as_of) if now else target, kind
            )
    return Reading(question, text, text, None, kind)


def _absolute(text: str) -> tuple[re.Match[str], When, str] | None:
    matches = list(_ABSOLUTE.finditer(text))
    # "as of" always sets the clock; two other dates are a comparison or a range, not one time.
    matches = [match for match in matches if match[0].lower().startswith("as ")] or matches
    if len(matches) != 1:
        return None
    [match] = matches
    if re.fullmatch(r"in \d+", match[0], re.I) and _OF_A_WORK & set(words(text)):  # "the narrator in 1984"
        return None
    try:
        return match, dates.parse(match[1]), match[0]
    except FactspanError:
        return None


def _relative(text: str, as_of: date) -> tuple[re.Match[str], When, str] | None:
    if not (match := _RELATIVE.search(text)):
        return None
    yesterday, which, period, count, step = (group and group.lower() for group in match.groups())
    unit = "day" if yesterday else period or step
    back = (
        {"last": 1, "this": 0, "next": -1}[which]
        if which
        else 1
        if yesterday
        else int(_COUNTS.get(count, count))
    )
    try:
        day = as_of - back * _STEPS[unit]
    except (ValueError, OverflowError):
        return None
    precision = {"year": Precision.YEAR, "month": Precision.MONTH}.get(unit, Precision.DAY)
    named = When.of(*(day.year, day.month, day.day)[:precision])
    # "Last year" is the whole of it; "two years ago" is this time of that year.
    return (
        match,
        named if which else When(day),
        f"{'on' if precision == Precision.DAY else 'in'} {named.spelled()}",
    )


_STEPS = {
    "year": relativedelta(years=1),
    "month": relativedelta(months=1),
    "week": relativedelta(weeks=1),
    "day": relativedelta(days=1),
}
