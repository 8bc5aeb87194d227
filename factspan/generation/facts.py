"""What a sentence has to say; how a statement becomes one; and the check that every sentence must pass."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from factspan import dates
from factspan.dates import YEAR, Precision, When
from factspan.errors import FactspanError
from factspan.generation.casing import cased
from factspan.generation.english import (
    ARTICLES,
    GRAMMAR,
    PREPOSITIONS,
    classes,
    is_ordinary,
    tidied,
    word_set,
)
from factspan.generation.faithful import SLOT, in_present_tense
from factspan.generation.statements import by_rule
from factspan.text import NUMBER_WORDS, WORD, capitalised, words

_DATE = re.compile(rf"\b{dates.IN_PROSE}", re.I)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_COUNTS = frozenset(NUMBER_WORDS) | word_set(
    """zero thirteen fourteen sixteen seventeen eighteen nineteen sixty seventy eighty ninety hundred thousand
    million billion trillion hundreds thousands millions billions dozen half twice first second third fourth
    fifth sixth seventh eighth ninth tenth today yesterday tomorrow"""
)


@dataclass(frozen=True)
class Fact:
    question: str
    answer: str
    as_of: date
    known: When | None = None
    """The date of the evidence. A fact that does not change has none, nor one that its question dates."""
    title: str = ""
    passage: str = ""
    over: bool = False
    """The question names a time that has passed."""

    @property
    def age(self) -> int:
        return (self.as_of - self.known.day).days if self.known else 0

    @property
    def past(self) -> bool:
        """Told in the past tense. From this age on, the prompt counts in years."""
        return self.over or self.age >= 1.5 * YEAR


def filled(statement: str, answer: str) -> str:
    """The statement with the answer in its slot, less the words beside it that the answer has too."""
    before, _, after = statement.partition(SLOT)
    left, own, right = before.split(" "), words(answer), after.split(" ")
    if own and len(left) > 1 and not left[-1]:
        last, first = left[-2].lower(), answer.split()[0]
        if (
            last == own[0]
            or {last, own[0]} <= ARTICLES
            or (last in ("in", "on", "at") and first in PREPOSITIONS)
        ):
            del left[-2]  # "in during the war"
    if own and not right[0]:
        repeated = (
            n for n in (3, 2, 1) if n < len(own) and [w.lower() for w in right[1 : n + 1]] == own[-n:]
        )
        del right[1 : 1 + next(repeated, 0)]  # "25 days days"
    return f"{' '.join(left)}{answer}{' '.join(right)}"


def sentence(statement: str, fact: Fact) -> str:
    """With its date, its first capital and its full stop."""
    # "iPhone" and "ann@example.org" are spelled as they are, wherever they stand.
    plain = re.match(r"[^\W\d_]+(?![^ ,'-])", statement)
    opened = capitalised(statement) if plain and plain[0].islower() else statement
    if fact.known:
        when = fact.known.spelled(Precision.DAY if 0 < fact.age < 31 else Precision.MONTH)
        if fact.answer not in opened:  # the date goes first, so that the answer keeps its small letter
            opened = f"As of {when}, {statement}"
        else:
            opened += f"{'' if fact.past and in_present_tense(tidied(fact.question)) else ','} as of {when}"
    return opened if opened.endswith((".", "!", "?")) else f"{opened}."


def plain_sentence(fact: Fact) -> str:
    question = cased(tidied(fact.question), fact.title, fact.passage, {})
    return sentence(by_rule(question, fact.answer, past=fact.past), fact)


def is_grounded(text: str, fact: Fact) -> bool:
    """Whether a sentence holds the answer, and no name, number or date from anywhere else."""
    held = re.search(rf"(?<!\w){re.escape(fact.answer)}(?!\w)", text)
    if not held and not text.startswith(capitalised(fact.answer)):
        return False
    source = "\n".join([fact.question, fact.answer, fact.title, fact.passage])
    periods = [*_dates(source), *filter(None, [fact.known])]
    # A day that is known makes its month and its year known too.
    known = {period.isoformat()[:length] for period in periods for length in (4, 7, 10)}
    for match in _DATE.finditer(text):
        if match[0].lower() not in source.lower() and not known & {d.isoformat() for d in _dates(match[0])}:
            return False
    undated = _DATE.sub(lambda match: match[0] if match[0].isdigit() and match[0] not in known else " ", text)
    if not set(_NUMBER.findall(undated)) <= set(_NUMBER.findall(source)):
        return False
    if not fact.known and re.search(r"\bas of\b", text, re.I) and "as of" not in source.lower():
        return False
    given = set(words(source))
    return all(
        word.lower() in given or word.isdigit() or _is_no_name(word, opens=text.startswith(word))
        for word in WORD.findall(undated)
    )


def _dates(text: str) -> Iterator[When]:
    for match in _DATE.finditer(text):
        with suppress(FactspanError):
            yield dates.parse(match[0])


def _is_no_name(word: str, *, opens: bool) -> bool:
    lower = word.lower()
    if lower in _COUNTS or not is_ordinary(lower):
        return False
    # A first word has a capital anyway: "Currently" is no name, but "Turkey" may be.
    return word == lower or word == "I" or (opens and (lower in GRAMMAR or "NOUN" not in classes(lower)))
