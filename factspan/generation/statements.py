"""Statements from a question and its answer, by rule; and the check that any statement must pass."""

from __future__ import annotations

import re

from factspan.text import WORD, capitalised, content_words

_PAST = {"is": "was", "are": "were"}
# "Who is the mayor" can be turned around; "who is she married to" or "who is running" cannot.
_COPULA = re.compile(r"(?:who|what) (is|are|was|were) ((?:the|our|my) .+)", re.I)
_DANGLING = re.compile(r"\b(?:by|to|for|of|in|on|with|from|about|at|as|\w+ed|\w+ing)$", re.I)
_FILLERS = {"called", "current", "currently", "located", "name", "now", "s"}
_KIND_ASKED_FOR = re.compile(r"\b(?:what|which|how) (\w+)")  # "what year", "how long"


def by_rule(question: str, answer: str, *, past: bool = False) -> str:
    """Plain but always grammatical. There is no full stop, so that a date can follow."""
    question = question.rstrip(" ?.!")
    if (match := _COPULA.fullmatch(question)) and not _DANGLING.search(question):
        verb = match[1].lower()
        return f"{capitalised(match[2])} {_PAST.get(verb, verb) if past else verb} {answer}"
    return f'The answer to "{question}" {"was" if past else "is"} {answer}'


def is_faithful(statement: str, question: str) -> bool:
    """Whether a statement, its answer left out, says all that the question says and nothing more.

    One word may change its form, as a verb does when "did it come" becomes "it came".
    """
    said, asked = content_words(statement), content_words(question)
    added, dropped = said - asked - _FILLERS, asked - said
    if len(added) > 1:
        return False
    for word in added:
        forms = sorted(old for old in dropped if old[0] == word[0] and (old + word).isalpha())
        if not forms or (capitalised(word) in WORD.findall(statement)[1:]):
            return False
        dropped.remove(forms[0])
    return dropped <= _FILLERS | set(_KIND_ASKED_FOR.findall(question.lower()))
